// Package env simulates the placement of virtual machines (VMs) on physical machines (PMs).
//
// A [Simulator] joins a [Scenario] to a trace. It hands out any number of [Env] values, each with a
// Gym-like Reset and Step, and plays whole episodes with a [Policy]. A policy sees an [Observation],
// from which neither the trace nor the bound can be reached.
package env
