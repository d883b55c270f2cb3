// Service places VMs on a cluster of its own with a trained policy. It needs no trace and no trainer.
//
//	go run ./service policy.safetensors
package main

import (
	"errors"
	"fmt"
	"log"
	"os"
	"sync"

	"github.com/vmsched/vmsched/env"
	"github.com/vmsched/vmsched/env/trace"
	"github.com/vmsched/vmsched/policy"
)

// host is a PM in the service's own inventory.
type host struct {
	name     string
	capacity trace.Vector    // of one NUMA node
	free     [2]trace.Vector // on each
}

var inventory = []host{
	{"rack1-a", trace.Size(40, 90), [2]trace.Vector{trace.Size(4, 10), trace.Size(12, 20)}},
	{"rack1-b", trace.Size(40, 90), [2]trace.Vector{trace.Size(2, 30), trace.Size(0, 16)}},
	{"rack2-a", trace.Size(64, 128), [2]trace.Vector{trace.Size(20, 40), trace.Size(16, 36)}},
}

// scheduler mirrors the inventory in a cluster.
type scheduler struct {
	policy *policy.Policy
	layout env.Layout

	mu      sync.Mutex // keeps two requests from being promised the same room
	cluster *env.Cluster
}

func newScheduler(p *policy.Policy, hosts []host) (*scheduler, error) {
	layout := env.Layout{Nodes: 2, SplitAbove: trace.Amount(10)}
	for _, h := range hosts {
		layout.Machines = append(layout.Machines, env.Machine{Capacity: h.capacity})
	}
	cluster, err := env.NewCluster(layout)
	if err != nil {
		return nil, err
	}
	for pm, h := range hosts {
		for node, free := range h.free {
			if err := cluster.SetFree(pm, node, free); err != nil {
				return nil, err
			}
		}
	}
	return &scheduler{policy: p, layout: layout, cluster: cluster}, nil
}

// place chooses where a VM goes, and reserves the room.
func (s *scheduler) place(size trace.Vector) (policy.Placement, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	at, err := s.policy.Choose(s.cluster, size)
	if err != nil {
		return at, err
	}
	request := s.layout.Request(size)
	return at, s.cluster.Place(at.PM*s.layout.Nodes+at.Node, &request)
}

func main() {
	if len(os.Args) != 2 {
		log.Fatal("usage: service POLICY_FILE")
	}
	p, err := policy.Load(os.Args[1])
	if err != nil {
		log.Fatal(err)
	}
	s, err := newScheduler(p, inventory)
	if err != nil {
		log.Fatal(err)
	}
	for _, vm := range []struct{ cpu, mem float64 }{{32, 64}, {12, 8}, {32, 64}, {2, 4}} {
		fmt.Printf("%g cores, %g GB: ", vm.cpu, vm.mem)
		switch at, err := s.place(trace.Size(vm.cpu, vm.mem)); {
		case errors.Is(err, policy.ErrNoRoom):
			fmt.Println("no room")
		case err != nil:
			log.Fatal(err)
		case at.Split:
			fmt.Printf("%s, both nodes\n", inventory[at.PM].name)
		default:
			fmt.Printf("%s, node %d\n", inventory[at.PM].name, at.Node)
		}
	}
}
