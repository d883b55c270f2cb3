package tasks

import (
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/vmsched/vmsched/internal/table"
)

// Table returns a row for each task, with the summary in its notes.
func (r *Result) Table() *table.Table {
	t := &table.Table{Title: r.title(), Columns: []table.Column{
		{Key: "task", Header: "task"}, {Key: "status", Header: "status"}, {Key: "vm", Header: "VM"}, {Key: "host", Header: "host"},
		{Key: "arrival", Header: "arrival (s)", Digits: 2}, {Key: "run_time", Header: "run time (s)", Digits: 2},
		{Key: "start", Header: "start (s)", Digits: 2}, {Key: "finish", Header: "finish (s)", Digits: 2},
	}}
	vms, hosts := make([]any, len(r.Hosts)), make([]any, len(r.Hosts))
	for vm, host := range r.Hosts {
		if vms[vm] = label(r.Model.VMs[vm].Name, vm); host != None {
			hosts[vm] = label(r.Model.Hosts[host].Name, host)
		}
	}
	t.Source = table.Source{Len: len(r.Tasks), Row: func(dst []any, i int) []any {
		task, run := &r.Model.Tasks[i], r.Tasks[i]
		dst = append(dst, label(task.Name, i))
		if run.VM == None {
			return append(dst, "failed", nil, nil, task.Arrival, nil, nil, nil)
		}
		return append(dst, "finished", vms[run.VM], hosts[run.VM], task.Arrival, rounded(run.Finish-run.Start), rounded(run.Start), rounded(run.Finish))
	}}
	if s := r.Summary(); s.Finished > 0 {
		t.Notes = []string{fmt.Sprintf("Mean wait %s s, mean turnaround %s s, makespan %s s, cost %s.",
			table.Number(s.MeanWait, 2), table.Number(s.MeanTurnaround, 2), table.Number(s.Makespan, 2), table.Number(s.Cost, 2))}
	}
	t.Notes = append(t.Notes, r.failures()...)
	return t
}

// SummaryTable returns the summary as one row.
func (r *Result) SummaryTable() *table.Table {
	t := &table.Table{Title: r.title(), Notes: r.failures(), Columns: []table.Column{
		{Key: "finished", Header: "finished"}, {Key: "failed", Header: "failed"}, {Key: "failed_vms", Header: "failed VMs"},
		{Key: "mean_wait", Header: "mean wait (s)", Digits: 2}, {Key: "mean_turnaround", Header: "mean turnaround (s)", Digits: 2},
		{Key: "makespan", Header: "makespan (s)", Digits: 2}, {Key: "cost", Header: "cost", Digits: 2},
	}}
	s := r.Summary()
	t.Add(s.Finished, s.Failed, s.FailedVMs, rounded(s.MeanWait), rounded(s.MeanTurnaround), rounded(s.Makespan), rounded(s.Cost))
	return t
}

func (r *Result) title() string {
	broker := "First-come-first-served"
	if r.Model.Broker == ShortestFirst {
		broker = "Shortest-job-first"
	}
	return fmt.Sprintf("%s, %s-shared", broker, r.Model.Sharing)
}

// failures names the VMs and tasks that can never run.
func (r *Result) failures() (notes []string) {
	note := func(why string, count int, failed func(int) bool, name func(int) string) {
		const shown = 10
		var names []string
		total := 0
		for i := range count {
			if failed(i) {
				if total++; total <= shown {
					names = append(names, label(name(i), i))
				}
			}
		}
		if total > shown {
			names = append(names, fmt.Sprintf("and %s more", table.Number(float64(total-shown), 0)))
		}
		if total > 0 {
			notes = append(notes, fmt.Sprintf("%s: %s.", why, strings.Join(names, ", ")))
		}
	}
	note("Failed VMs, for which no host has room or fast enough cores", len(r.Hosts),
		func(i int) bool { return r.Hosts[i] == None }, func(i int) string { return r.Model.VMs[i].Name })
	note("Failed tasks, for which no running VM has enough cores", len(r.Tasks),
		func(i int) bool { return r.Tasks[i].VM == None }, func(i int) string { return r.Model.Tasks[i].Name })
	return notes
}

func label(name string, number int) string {
	if name == "" {
		return strconv.Itoa(number)
	}
	return name
}

// rounded keeps six decimals, so that 0.1 + 40 + 80 reads 120.1.
func rounded(x float64) float64 { return math.Round(x*1e6) / 1e6 }
