package tasks_test

import (
	"fmt"
	"log"

	"github.com/vmsched/vmsched/baselines"
	"github.com/vmsched/vmsched/tasks"
)

// Two tasks share a VM of one core, and the shorter goes first.
func Example() {
	model := &tasks.Model{
		Hosts:   []tasks.Machine{{MIPS: 1000, Cores: 4, Mem: 8192}},
		VMs:     []tasks.Machine{{MIPS: 1000, Cores: 1, Mem: 1024}},
		Tasks:   []tasks.Task{{Name: "long", Length: 5000, Cores: 1}, {Name: "short", Length: 2000, Cores: 1}},
		Broker:  tasks.ShortestFirst,
		Sharing: tasks.SpaceShared,
	}
	result, err := tasks.Run(model, baselines.Fixed("first-fit", baselines.FirstFit).New)
	if err != nil {
		log.Fatal(err)
	}
	for i, task := range result.Tasks {
		fmt.Printf("%s runs from %.0f s to %.0f s\n", model.Tasks[i].Name, task.Start, task.Finish)
	}
	// Output:
	// long runs from 2 s to 7 s
	// short runs from 0 s to 2 s
}
