package env_test

import (
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/vmsched/vmsched/baselines"
	"github.com/vmsched/vmsched/env"
	"github.com/vmsched/vmsched/env/trace"
	"github.com/vmsched/vmsched/internal/envtest"
)

// randomSimulator returns any scenario on a random layout, with a trace that crowds it.
func randomSimulator(t *testing.T, rng *rand.Rand, pms int) *env.Simulator {
	expansion := env.Expansion{By: 1 + rng.IntN(2), Above: 0.9 * float64(rng.IntN(2))}
	s := env.Scenario{Layout: envtest.RandomLayout(rng, pms)}
	s.Rules = []env.Rules{env.Filling{}, expansion, env.Rejecting{Warmup: 5}, env.Waiting{}, env.Fleet{}, env.Packing{Inflate: 1.3}}[rng.IntN(6)]
	s.Release = rng.IntN(3) > 0
	if s.Validate() != nil {
		s.Release = !s.Release
	}
	return envtest.Simulator(t, s, envtest.RandomTrace(rng, 40, pms))
}

// audit works out from its VMs alone what a cluster must say, and returns the first thing that is wrong.
func audit(c *env.Cluster) error {
	var free trace.Vector
	on := 0
	for pm := range c.PMs() {
		if err := auditPM(c, pm); err != nil {
			return fmt.Errorf("PM %d: %w", pm, err)
		}
		for node := range c.Nodes() {
			free.Add(c.Free(pm*c.Nodes() + node))
		}
		on += min(c.Count(pm), 1)
	}
	if free != *c.TotalFree() || on != c.PMsOn() {
		return fmt.Errorf("%v is free and %d PMs are on, but the totals are %v and %d", free, on, *c.TotalFree(), c.PMsOn())
	}
	return nil
}

func auditPM(c *env.Cluster, pm int) error {
	held, cards := make([]trace.Vector, c.Nodes()), slices.Repeat([]trace.Quantity{trace.Unit}, len(c.PMCards(pm)))
	for slot := range c.Slots(pm) {
		vm := c.VM(slot)
		r, node := vm.Request, vm.Action%c.Nodes()
		if held[node].Add(&r.PerNode); r.Split {
			held[1].Add(&r.PerNode)
		}
		var gpus trace.Quantity
		for card := range vm.Cards.All() {
			cards[card] -= min(r.Size[trace.GPU], trace.Unit)
			gpus += min(r.Size[trace.GPU], trace.Unit)
			if !r.Split && card*c.Nodes()/len(cards) != node {
				return errors.New("a VM has a card of another node")
			}
		}
		inGroup := 0
		for other := range c.Slots(pm) {
			if c.VM(other).Request.Terms.Group == r.Terms.Group {
				inGroup++
			}
		}
		if got := c.InGroup(pm, r.Terms.Group); got != inGroup {
			return fmt.Errorf("it counts %d VMs of the group %q, and holds %d", got, r.Terms.Group, inGroup)
		}
		overLimit := r.Terms.Limit > 0 && inGroup > r.Terms.Limit
		if gpus != r.Size[trace.GPU] || overLimit || c.Machine(pm).Closed || !c.Machine(pm).Labels.Satisfy(r.Terms.Accepts) {
			return fmt.Errorf("%+v may not be there with the cards %b", r, vm.Cards)
		}
	}
	if !slices.Equal(cards, c.PMCards(pm)) || len(cards) > 0 && slices.Min(cards) < 0 {
		return fmt.Errorf("its cards have %v free, and should have %v", c.PMCards(pm), cards)
	}
	for node := range held {
		want, action := *c.Capacity(pm), pm*c.Nodes()+node
		want.Sub(&held[node])
		want[trace.GPU] = 0
		for _, free := range c.NodeCards(action) {
			want[trace.GPU] += free
		}
		if *c.Free(action) != want || !want.Holds(&trace.Vector{}) {
			return fmt.Errorf("node %d has %v free, and should have %v", node, *c.Free(action), want)
		}
	}
	return nil
}

func TestResourcesAndLimitsHoldAfterAnyMixOfPlacementsReleasesAndMoves(t *testing.T) {
	rng, done := rand.New(rand.NewPCG(1, 1)), map[string]int{}
	for range 100 {
		c := envtest.Must(env.NewCluster(envtest.RandomLayout(rng, 1+rng.IntN(4))))(t)
		var slots []env.Slot
		for range 200 {
			choice, pick := env.OnCard(rng.IntN(c.Actions()), rng.IntN(12)/6*rng.IntN(4)-1), rng.IntN(max(len(slots), 1))
			switch kind := rng.IntN(5); {
			case kind < 3 || len(slots) == 0:
				if slot, err := c.Start(choice, new(c.Layout().RequestWith(envtest.RandomRequest(rng))), 0); err == nil {
					slots = append(slots, slot)
					done["placed"]++
				}
			case kind == 3:
				c.Remove(slots[pick])
				slots = slices.Delete(slots, pick, pick+1)
			case c.Move(slots[pick], choice) == nil:
				done["moved"]++
				c = c.Clone()
			}
			if err := audit(c); err != nil {
				t.Fatal(err)
			}
		}
	}
	if done["placed"] < 1000 || done["moved"] < 200 {
		t.Errorf("too little was legal: %v", done)
	}
}

func TestEveryRuleKeepsEveryConstraintInEveryScenario(t *testing.T) {
	rng := rand.New(rand.NewPCG(4, 4))
	for range 60 {
		sim := randomSimulator(t, rng, 1+rng.IntN(4))
		for _, h := range baselines.All() {
			e, running := sim.NewEnv(nil), 0
			e.Watch = func(event env.Event) { running += map[env.EventKind]int{env.Placed: 1, env.Released: -1}[event.Kind] }
			if err := e.Play(envtest.Must(h.New(sim))(t), env.Episode{Start: rng.IntN(10)}); err != nil {
				t.Fatal(err)
			}
			c := e.Observation().Cluster
			for pm := range c.PMs() {
				running -= c.Count(pm)
			}
			if err := audit(c); err != nil || running != 0 {
				t.Fatalf("%s, %s: %v, with %d VMs unaccounted for", sim.Traits.Name, h.Name, err, running)
			}
		}
	}
}

func TestNoPolicyBeatsTheBound(t *testing.T) {
	rng, short := rand.New(rand.NewPCG(2, 2)), map[string]int{}
	for range 150 {
		sim := randomSimulator(t, rng, 1+rng.IntN(4))
		objective := sim.Traits.Objective
		for _, h := range baselines.All() {
			for _, o := range envtest.Run(t, sim, envtest.Must(h.New(sim))(t), env.Episodes(trace.Span{End: len(sim.Trace.VMs)}, 3)...) {
				gap := o.Value - o.Bound
				if objective.Maximize {
					gap = -gap
				}
				if objective.Bounded && (gap < 0 || gap != o.Shortfall) || !objective.Bounded && !math.IsNaN(o.Bound) || o.PMsPeak < o.FewestPeak {
					t.Fatalf("%s, %s: %+v", sim.Traits.Name, h.Name, o)
				}
				if gap > 0 {
					short[sim.Traits.Name]++
				}
			}
		}
	}
	if len(short) != 6 {
		t.Errorf("the bound was put to the test only in %v", short)
	}
}

func TestARestoredSnapshotPlaysOnIdentically(t *testing.T) {
	rng := rand.New(rand.NewPCG(5, 5))
	for range 150 {
		sim := randomSimulator(t, rng, 1+rng.IntN(2)*rng.IntN(30))
		e, other := sim.NewEnv(nil), sim.NewEnv(nil)
		o := envtest.Must(e.Reset(env.Episode{Start: rng.IntN(10), Requests: rng.IntN(2) * 25}))(t)
		var snapshot *env.Snapshot
		var want, got []env.Event
		for steps := rng.IntN(25); !e.Done(); steps-- {
			if steps == 0 {
				snapshot, e.Watch = e.Snapshot(), func(event env.Event) { want = append(want, event) }
			}
			envtest.Must(e.Step(baselines.Random.Place(o)))(t)
		}
		for repeat := 0; snapshot != nil && repeat < 2; repeat++ {
			got, other.Watch = nil, func(event env.Event) { got = append(got, event) }
			if err := other.Play(baselines.Random, snapshot.Rest()); err != nil || !slices.Equal(got, want) {
				t.Fatalf("%s: %v; the events are\n%v, and were\n%v", sim.Traits.Name, err, got, want)
			}
			if rest := other.Outcome(); rest.Used != e.Outcome().Used || rest.Shortfall < 0 {
				t.Fatalf("%s: %+v", sim.Traits.Name, rest)
			}
		}
	}
}

func TestIndexesAgreeWithAFullScan(t *testing.T) {
	rng, likeness := rand.New(rand.NewPCG(3, 3)), &env.Likeness{Key: (*env.Cluster).Fingerprint}
	cost := baselines.Cost(func(o *env.Observation, action int) (float64, float64) {
		return o.Cluster.Free(action)[trace.CPU].Float(), float64(o.Cluster.Count(o.Cluster.PM(action)))
	})
	ranked := baselines.LocalCost(cost)
	for range 18 {
		e := randomSimulator(t, rng, 20+rng.IntN(70)).NewEnv(nil)
		for o := envtest.Must(e.Reset(env.Episode{Requests: 600}))(t); !e.Done(); {
			c := o.Cluster
			if want := slices.Index(o.AppendMask(nil), true); o.FirstLegal() != want || ranked.Place(o) != cost.Place(o) {
				t.Fatalf("VM %d: an index differs from a full scan", e.VM())
			}
			from, want := rng.IntN(c.Actions()), -1
			later := (c.PM(from) + 1) * c.Nodes()
			if at := slices.Index(o.AppendMask(nil)[later:], true); at >= 0 {
				want = later + at
			}
			if got := o.NextLegal(from); got != want {
				t.Fatalf("VM %d: the next legal action after %d is %d, want %d", e.VM(), from, got, want)
			}
			pms, fitting := 0, map[uint64]bool{}
			fits := func(pm int) bool { return o.Legal(pm*c.Nodes()) || o.Legal(c.Sibling(pm*c.Nodes())) }
			for _, alike := range likeness.AppendDistinct(nil, c, o.Request) {
				pms += int(alike.Count)
				fitting[c.Fingerprint(int(alike.PM))] = fits(int(alike.PM))
			}
			for pm := range c.PMs() {
				if fits(pm) && !fitting[c.Fingerprint(pm)] || pms != c.PMs() {
					t.Fatalf("VM %d: nothing stands for PM %d", e.VM(), pm)
				}
			}
			envtest.Must(e.Step([]int{cost.Place(o), baselines.Random.Place(o)}[rng.IntN(2)]))(t)
		}
	}
}
