// Package env simulates the placement of virtual machines (VMs) on physical machines (PMs).
//
// It has four parts, of which each knows only those before it:
//
//   - A [Cluster] holds PMs, their GPU cards and the VMs on them, and enforces every constraint. It knows
//     nothing of traces, so a live scheduler can use it too.
//   - A [Simulator] joins a cluster's layout to a trace. It hands out any number of [Env] values, each
//     with a Gym-like Reset and Step, and plays whole episodes with a [Policy]. An [Episode] begins with
//     an empty cluster or a [Snapshot].
//   - The [Rules] of a [Scenario] say what becomes of a VM that fits nowhere, and what the objective is.
//   - A [Vector] steps many episodes at once, for learners.
//
// A policy sees an [Observation], from which neither the trace nor the bound can be reached.
package env
