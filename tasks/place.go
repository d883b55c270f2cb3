package tasks

import (
	"cmp"
	"context"
	"fmt"

	"github.com/vmsched/vmsched/env"
	"github.com/vmsched/vmsched/env/trace"
	"github.com/vmsched/vmsched/internal/progress"
)

// NewPolicy returns the placement policy for a simulator whose PMs are the hosts and whose trace
// is the VMs. The New of a baselines.Heuristic is one.
type NewPolicy func(*env.Simulator) (env.Policy, error)

// size is a machine as a policy sees it, with 1,000 MIPS for a core. Its image counts only if some
// host has a limit on storage.
func (m *Machine) size(storage bool) trace.Vector {
	size := trace.Size(m.MIPS*float64(m.Cores)/1000, m.Mem/1024)
	if storage {
		size[trace.Disk] = trace.Amount(m.Storage / 1024)
	}
	return size
}

// placer keeps a cluster in which the hosts that cannot take the current VM look full. That covers
// what a vector of resources cannot say: the speed and number of cores, and bandwidth.
type placer struct {
	cluster *env.Cluster
	hosts   []hostState
}

type hostState struct {
	*Machine
	free   trace.Vector
	taken  float64 // bandwidth
	hidden bool
}

// place returns the host of each VM, or None.
func (m *Model) place(ctx context.Context, newPolicy NewPolicy) ([]int, error) {
	bar := progress.Start(ctx, "placing the VMs", float64(len(m.VMs)))
	defer bar.Close()
	sim, err := m.simulator()
	if err != nil {
		return nil, err
	}
	policy, err := newPolicy(sim)
	if err != nil {
		return nil, err
	}
	p := placer{hosts: make([]hostState, len(m.Hosts))}
	if p.cluster, err = env.NewCluster(sim.Scenario.Layout); err != nil {
		return nil, err
	}
	for h := range p.hosts {
		p.hosts[h] = hostState{Machine: &m.Hosts[h], free: *p.cluster.Free(h)}
	}
	hosts, placed := make([]int, len(m.VMs)), 0
	for i := range m.VMs {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		bar.Set(int64(i))
		vm := &m.VMs[i]
		if before := &m.VMs[max(i-1, 0)]; i == 0 || vm.MIPS != before.MIPS || vm.Cores != before.Cores || vm.Bandwidth != before.Bandwidth {
			for h := range p.hosts {
				p.show(h, vm)
			}
		}
		o := p.cluster.Observe(sim.Trace.Flavors[sim.Trace.VMs[i].Flavor])
		if hosts[i] = None; o.FirstLegal() < 0 {
			continue
		}
		o.Placed = placed
		h := policy.Place(o)
		if err := p.cluster.Place(h, o.Request); err != nil {
			return nil, fmt.Errorf("VM %d: %w", i, err)
		}
		hosts[i], placed = h, placed+1
		p.hosts[h].free = *p.cluster.Free(h)
		p.hosts[h].taken += vm.Bandwidth
		p.show(h, vm)
	}
	return hosts, nil
}

// show makes host h look full if it does not suit vm, and as it is otherwise.
func (p *placer) show(h int, vm *Machine) {
	const rounding = 1 + 1e-12
	host := &p.hosts[h]
	hide := vm.MIPS > host.MIPS || vm.Cores > host.Cores || host.Bandwidth > 0 && host.taken+vm.Bandwidth > host.Bandwidth*rounding
	if hide == host.hidden {
		return
	}
	free := host.free
	if host.hidden = hide; hide {
		free = trace.Vector{}
	}
	if err := p.cluster.SetFree(h, 0, free); err != nil {
		panic(err) // the cluster has held this very value
	}
}

func (m *Model) simulator() (*env.Simulator, error) {
	limited := false
	for _, host := range m.Hosts {
		limited = limited || host.Storage > 0
	}
	var images trace.Quantity
	requests := make([]trace.Request, len(m.VMs))
	for i := range m.VMs {
		requests[i] = trace.Request{Size: m.VMs[i].size(limited), Lifetime: trace.Never}
		images += requests[i].Size[trace.Disk]
	}
	layout := env.Layout{Nodes: 1, Machines: make([]env.Machine, len(m.Hosts))}
	for h := range m.Hosts {
		capacity := m.Hosts[h].size(limited)
		capacity[trace.Disk] = cmp.Or(capacity[trace.Disk], images)
		layout.Machines[h].Capacity = capacity
	}
	return env.NewSimulator(env.Scenario{Layout: layout, SkipOversized: true}, trace.New("VMs", requests))
}
