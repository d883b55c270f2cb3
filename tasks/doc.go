// Package tasks simulates tasks that run on VMs, which in turn run on hosts: the model of CloudSim.
//
// [Run] has three stages. A placement policy puts each VM on a host. A broker deals the tasks out to
// the VMs that found one. Each VM then works through its own tasks, from event to event.
package tasks
