package planner

import (
	"cmp"
	"errors"
	"slices"

	"github.com/vmsched/vmsched/env"
	"github.com/vmsched/vmsched/env/trace"
)

// problem is a cluster with an aim and a budget. It does not change, so searches share it.
type problem struct {
	aim    aim
	budget int
	start  *env.Cluster
	vms    []vm
	// The VMs whose home is a PM are those from firstVM[pm] up to firstVM[pm+1].
	firstVM    []int
	startWorth []int // by PM
	startValue int
	bound      int // on the value

	classes   int
	bulk      []float64 // by class
	resources []int     // those that some VM takes or some PM has
	scale     [trace.Resources]float64
	nodeMask  int
}

// newProblem copies a cluster, as one that has a fixed number of PMs. The closed ones take no VM.
func newProblem(c *env.Cluster, aim aim, budget int, closed []int) (*problem, error) {
	layout := env.Layout{Nodes: c.Nodes(), SplitAbove: c.Layout().SplitAbove}
	for pm := range c.PMs() {
		layout.Machines = append(layout.Machines, *c.Machine(pm))
	}
	for _, pm := range closed {
		layout.Machines[pm].Closed = true
	}
	start, err := env.NewCluster(layout)
	if err != nil {
		return nil, err
	}
	p := &problem{aim: aim, start: start, firstVM: []int{0}, nodeMask: c.Nodes() - 1}
	for pm := range c.PMs() {
		for _, slot := range slices.Sorted(c.Slots(pm)) {
			running := c.VM(slot)
			p.vms = append(p.vms, vm{request: running.Request, home: place{running.Action, running.Cards}, given: slot})
		}
		p.firstVM = append(p.firstVM, len(p.vms))
	}
	p.budget = min(budget, len(p.vms))
	for resource, capacity := range layout.LargestNode() {
		if capacity > 0 || c.TotalFree()[resource] < 0 {
			p.resources = append(p.resources, resource)
			p.scale[resource] = 1 / float64(max(capacity, 1))
		}
	}
	p.classify()
	for pm := range c.PMs() {
		p.inhabit(pm)
	}
	if *start.TotalFree() != *c.TotalFree() {
		return nil, errors.New("the cluster holds a load whose VMs are not known")
	}
	p.bound = aim.bound(p)
	return p, nil
}

// inhabit numbers the VMs of a PM so that those that are alike follow each other, and starts them.
func (p *problem) inhabit(pm int) {
	first, end := p.firstVM[pm], p.firstVM[pm+1]
	slices.SortStableFunc(p.vms[first:end], func(a, b vm) int { return cmp.Or(a.class-b.class, a.home.action-b.home.action) })
	for v := first; v < end; v++ {
		vm := &p.vms[v]
		vm.slot = p.start.Restore(env.VM{Request: vm.request, ID: v, Action: vm.home.action, Cards: vm.home.cards})
	}
	for v, alikeEnd := end-1, end; v >= first; v-- {
		if last := &p.vms[alikeEnd-1]; last.class != p.vms[v].class || last.home != p.vms[v].home {
			alikeEnd = v + 1
		}
		p.vms[v].alikeEnd = alikeEnd
	}
	p.startWorth = append(p.startWorth, p.aim.worth(p.start, pm))
	p.startValue += p.startWorth[pm]
}

// classify gives one class, and one request, to the VMs that fit in the same places and keep the same others out.
func (p *problem) classify() {
	type key struct {
		kind   any
		group  string
		pinned bool
	}
	limited := map[string]bool{}
	for _, vm := range p.vms {
		if vm.request.Terms.Limit > 0 {
			limited[vm.request.Terms.Group] = true
		}
	}
	firstOf := map[key]*vm{}
	for v := range p.vms {
		vm := &p.vms[v]
		k := key{kind: vm.request.Kind(), pinned: vm.request.Terms.Pinned}
		if limited[vm.request.Terms.Group] {
			k.group = vm.request.Terms.Group
		}
		if first := firstOf[k]; first != nil {
			vm.class, vm.request = first.class, first.request
			continue
		}
		firstOf[k], vm.class = vm, p.classes
		p.classes++
		p.bulk = append(p.bulk, p.bulkOf(&vm.request.Size))
	}
}

// bulkOf sums some resources, each as a share of the largest node.
func (p *problem) bulkOf(v *trace.Vector) (sum float64) {
	for _, resource := range p.resources {
		sum += float64(v[resource]) * p.scale[resource]
	}
	return sum
}

// couldHold reports whether a PM would take a VM if it were empty.
func (p *problem) couldHold(pm int, r *env.Request) bool {
	m, need := p.start.Machine(pm), r.PerNode
	if r.Split && r.Size[trace.GPU] <= trace.Unit {
		need[trace.GPU] = r.Size[trace.GPU]
	}
	return !m.Closed && m.Capacity.Holds(&need) && (r.Terms.Accepts == "" || m.Labels.Satisfy(r.Terms.Accepts))
}

func (p *problem) pmsWhere(test func(pm int) bool) (pms []int) {
	for pm := range p.start.PMs() {
		if test(pm) {
			pms = append(pms, pm)
		}
	}
	return pms
}

// startSlots returns the slot of each VM in a new copy of p.start.
func (p *problem) startSlots() []env.Slot {
	slots := make([]env.Slot, len(p.vms))
	for v := range slots {
		slots[v] = p.vms[v].slot
	}
	return slots
}
