package tasks

import (
	"context"
	"math"

	"github.com/vmsched/vmsched/internal/parallel"
	"github.com/vmsched/vmsched/internal/progress"
)

// None is the host of a VM, or the VM of a task, that can never run.
const None = -1

// Result is the course of a simulation.
type Result struct {
	Model *Model
	Hosts []int // of each VM
	Tasks []TaskResult
}

// TaskResult is what became of a task. Its times are in seconds, and zero if it has no VM.
type TaskResult struct {
	VM            int
	Start, Finish float64
}

// Run simulates the model, on all cores. A VM or task that can never run is no error: see None.
func Run(m *Model, newPolicy NewPolicy) (*Result, error) {
	return RunContext(context.Background(), m, newPolicy)
}

// RunContext is Run, but shows its progress where ctx says, and stops when ctx does.
func RunContext(ctx context.Context, m *Model, newPolicy NewPolicy) (*Result, error) {
	if err := m.Validate(); err != nil {
		return nil, err
	}
	hosts, err := m.place(ctx, newPolicy)
	if err != nil {
		return nil, err
	}
	r := &Result{Model: m, Hosts: hosts, Tasks: make([]TaskResult, len(m.Tasks))}
	bar := progress.Start(ctx, "running the tasks", float64(len(m.Tasks)))
	defer bar.Close()
	dealt := m.deal(hosts, r.Tasks)
	parallel.For(len(dealt), func(vm int) {
		if ctx.Err() != nil {
			return
		}
		defer bar.Add(float64(len(dealt[vm])))
		if m.Sharing == TimeShared {
			shareTime(r.Tasks, &m.VMs[vm], dealt[vm])
		} else {
			shareSpace(r.Tasks, &m.VMs[vm], dealt[vm], m.Broker)
		}
	})
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	return r, nil
}

// Summary sums up a Result. Its times cover the finished tasks, and are NaN if there are none.
type Summary struct {
	Finished, Failed, FailedVMs int
	MeanWait                    float64 // from arrival to start
	MeanTurnaround              float64 // from arrival to finish
	Makespan                    float64 // from the first arrival to the last finish
	Cost                        float64
}

// Summary sums up r.
func (r *Result) Summary() Summary {
	var s Summary
	prices := r.Model.Prices
	for i, vm := range r.Model.VMs {
		if r.Hosts[i] == None {
			s.FailedVMs++
		} else {
			s.Cost += prices.Mem*vm.Mem + prices.Bandwidth*vm.Bandwidth + prices.Storage*vm.Storage
		}
	}
	first, last := math.Inf(1), 0.0
	for i, run := range r.Tasks {
		if run.VM == None {
			s.Failed++
			continue
		}
		task := &r.Model.Tasks[i]
		s.Finished++
		s.MeanWait += run.Start - task.Arrival
		s.MeanTurnaround += run.Finish - task.Arrival
		s.Cost += prices.CPU * float64(task.Cores) * (run.Finish - run.Start)
		first, last = min(first, task.Arrival), max(last, run.Finish)
	}
	s.MeanWait /= float64(s.Finished)
	s.MeanTurnaround /= float64(s.Finished)
	if s.Makespan = last - first; s.Finished == 0 {
		s.Makespan = math.NaN()
	}
	return s
}
