package energy

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/vmsched/vmsched/env"
	"github.com/vmsched/vmsched/env/trace"
)

// The limits on a Search.
const (
	MaxBatch      = 16
	MaxPlacements = 100_000_000
)

// ErrNoRoom is returned for a batch that does not fit.
var ErrNoRoom = errors.New("the cluster has no room for the batch")

// likeness joins the PMs that draw the same power with any VMs added.
var likeness = &env.Likeness{Key: (*env.Cluster).Fingerprint}

// Plan is a placement of a batch of VMs.
type Plan struct {
	Actions []int
	// WattsPerCore is the cluster's power with the batch in place, divided by its allocated cores,
	// each weighted by its PM's throughput: the watt-hours that a core-hour of work takes.
	WattsPerCore float64
}

// Search tries every placement of a batch and returns one with the least WattsPerCore. It leaves
// the cluster as it was. It refuses at once a batch of over MaxBatch VMs, or one that may have over
// MaxPlacements placements, where PMs of one type and state count as one.
func Search(c *env.Cluster, batch []trace.Vector) (Plan, error) {
	if err := checkSize(c, batch); err != nil {
		return Plan{}, err
	}
	s := searcher{cluster: c, actions: make([]int, len(batch)), kinds: make([][]env.Alike, len(batch))}
	for _, size := range batch {
		s.requests = append(s.requests, c.Observe(size).Request)
	}
	total, err := clusterLoad(c)
	if err != nil {
		return Plan{}, err
	}
	s.best.WattsPerCore = math.NaN()
	if s.place(0, total); math.IsNaN(s.best.WattsPerCore) {
		return Plan{}, ErrNoRoom
	}
	return s.best, nil
}

func checkSize(c *env.Cluster, batch []trace.Vector) error {
	if len(batch) > MaxBatch {
		return fmt.Errorf("the batch has %d VMs; the exhaustive search takes at most %d", len(batch), MaxBatch)
	}
	placements, kinds := 1.0, len(likeness.AppendDistinct(nil, c, nil))
	for i, size := range batch {
		// Each VM before this one may have set one PM apart from its kind.
		if placements *= float64(min(kinds+i, c.PMs())); !c.Observe(size).Request.Split {
			placements *= float64(c.Nodes())
		}
	}
	if placements > MaxPlacements {
		return fmt.Errorf("%d VMs on these %d PMs may have %.2g placements; the exhaustive search tries at most %d", len(batch), c.PMs(), placements, MaxPlacements)
	}
	return nil
}

// Follow returns the plan that a policy makes for a batch, one VM after the other. It leaves the
// cluster as it was.
func Follow(c *env.Cluster, batch []trace.Vector, policy env.Policy) (Plan, error) {
	if _, err := clusterLoad(c); err != nil {
		return Plan{}, err
	}
	var plan Plan
	for _, size := range batch {
		o := c.Observe(size)
		if o.FirstLegal() < 0 {
			return Plan{}, ErrNoRoom
		}
		action := policy.Place(o)
		slot, err := c.Start(action, o.Request, env.Anonymous)
		if err != nil {
			return Plan{}, err
		}
		defer c.Remove(slot)
		plan.Actions = append(plan.Actions, action)
	}
	total, err := clusterLoad(c)
	plan.WattsPerCore = total.watts / total.work
	return plan, err
}

type load struct{ watts, work float64 }

func clusterLoad(c *env.Cluster) (total load, err error) {
	for pm := range c.PMs() {
		if c.Machine(pm).Power == nil {
			return load{}, errNoPower
		}
		watts, work := c.Draw(pm)
		total = load{total.watts + watts, total.work + work}
	}
	return total, nil
}

type searcher struct {
	cluster  *env.Cluster
	requests []*env.Request
	actions  []int
	kinds    [][]env.Alike // for each VM, to reuse
	best     Plan
}

// place tries every placement of the VMs from vm on.
func (s *searcher) place(vm int, total load) {
	if vm == len(s.requests) {
		if perCore := total.watts / total.work; s.best.Actions == nil || perCore < s.best.WattsPerCore {
			s.best = Plan{slices.Clone(s.actions), perCore}
		}
		return
	}
	c, request := s.cluster, s.requests[vm]
	s.kinds[vm] = likeness.AppendDistinct(s.kinds[vm][:0], c, request)
	for _, kind := range s.kinds[vm] {
		pm := int(kind.PM)
		wattsBefore, workBefore := c.Draw(pm)
		for action := pm * c.Nodes(); action < (pm+1)*c.Nodes(); action++ {
			// A PM's second node adds nothing if it is like the first, nor for the last VM if the first fits it.
			if first := c.Sibling(action); first < action && (c.NodesAlike(action) || vm == len(s.requests)-1 && c.Fits(first, request)) {
				continue
			}
			if !c.Fits(action, request) {
				continue
			}
			slot, _ := c.Start(action, request, env.Anonymous) // it fits
			watts, work := c.Draw(pm)
			s.actions[vm] = action
			s.place(vm+1, load{total.watts - wattsBefore + watts, total.work - workBefore + work})
			c.Remove(slot)
		}
	}
}
