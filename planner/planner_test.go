package planner_test

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"math/rand/v2"
	"reflect"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/vmsched/vmsched/env"
	"github.com/vmsched/vmsched/env/trace"
	"github.com/vmsched/vmsched/internal/envtest"
	"github.com/vmsched/vmsched/planner"
)

// randomCluster returns mixed PMs with VMs of every kind at random places. A broken one has VMs that do not fit.
func randomCluster(t *testing.T, rng *rand.Rand, pms, vms int, broken bool) *env.Cluster {
	c := envtest.Must(env.NewCluster(envtest.RandomLayout(rng, pms)))(t)
	for id := range vms {
		size, terms := envtest.RandomRequest(rng)
		size[trace.CPU] *= trace.Quantity(1 + rng.IntN(2))
		terms.Pinned = rng.IntN(25) == 0
		r := new(c.Layout().RequestWith(size, terms))
		if broken && rng.IntN(6) == 0 {
			_, _ = c.Adopt(&env.Resident{PM: rng.IntN(pms), Size: size, Terms: terms}, id) // refused only if the PM lacks the cards
			continue
		}
		for range 5 {
			if _, err := c.Start(rng.IntN(c.Actions()), r, id); err == nil {
				break
			}
		}
	}
	return c
}

func randomGoal(rng *rand.Rand, c *env.Cluster, moves int) planner.Goal {
	goal := planner.Goal{Moves: moves}
	switch rng.IntN(3) {
	case 0:
		goal.For = trace.Size(float64(3+rng.IntN(6)), float64(1+rng.IntN(12)))
		goal.For[trace.GPU] = trace.Amount([]float64{0, 0, 0, 0.5, 1, 3}[rng.IntN(6)])
	case 1:
		goal.Drain = rng.Perm(c.PMs())[:1+c.PMs()/6]
	}
	return goal
}

// figure works out a goal's figure through the cluster alone. For a drain it is less the VMs at the start.
func figure(c *env.Cluster, goal planner.Goal) (n int) {
	for _, pm := range goal.Drain {
		n -= c.Count(pm)
	}
	if len(goal.Drain) > 0 {
		return n
	}
	if goal.For == (trace.Vector{}) {
		return c.PMs() - c.PMsOn()
	}
	full, r := c.Clone(), new(c.Layout().Request(goal.For))
	for action := range c.Actions() {
		for ; full.Fits(action, r); n++ {
			_, _ = full.Start(action, r, env.Anonymous) // it fits
		}
	}
	return n
}

// replay makes moves on a copy of a cluster, and returns the gain after each.
func replay(c *env.Cluster, goal planner.Goal, moves []planner.Move) (gains []int, err error) {
	c, before, gains := c.Clone(), figure(c, goal), []int{0}
	for i, m := range moves {
		if c.VM(m.Slot).Action != m.From || slices.Contains(goal.Drain, c.PM(m.To)) {
			return nil, fmt.Errorf("move %d, %+v, starts or ends at a wrong place", i, m)
		}
		if err := c.Move(m.Slot, m.Choice); err != nil {
			return nil, fmt.Errorf("move %d: %w", i, err)
		}
		gains = append(gains, figure(c, goal)-before)
	}
	return gains, nil
}

// audit fails the test unless a plan is legal, is within its budget, tells the truth and has no idle move.
func audit(t *testing.T, c *env.Cluster, plan *planner.Plan) {
	t.Helper()
	gains := envtest.Must(replay(c, plan.Goal, plan.Moves))(t)
	gain := gains[len(gains)-1]
	if len(plan.Moves) > plan.Goal.Moves || plan.After != plan.Before+gain || plan.After > plan.Bound ||
		len(plan.Goal.Drain) == 0 && plan.Before != figure(c, plan.Goal) || len(plan.Goal.Drain) > 0 && len(plan.Stuck) != -figure(c, plan.Goal)-gain {
		t.Fatalf("the moves gain %d, but the plan is %+v", gain, plan)
	}
	for i, m := range plan.Moves {
		if m.Figure != plan.Before+gains[i+1] {
			t.Fatalf("move %d leaves a gain of %d, but it is %+v", i, gains[i+1], m)
		}
		if fewer, err := replay(c, plan.Goal, slices.Concat(plan.Moves[:i], plan.Moves[i+1:])); err == nil && fewer[len(fewer)-1] >= gain {
			t.Fatalf("move %d of %+v gains nothing", i, plan)
		}
	}
}

// exhaust returns the highest figure that any order of moves reaches, if no VM moves twice.
func exhaust(c *env.Cluster, d *env.Draft, goal planner.Goal, unmoved []env.Slot, seen map[string]bool) int {
	best, key := figure(c, goal), fmt.Sprint(unmoved)
	for _, m := range slices.SortedFunc(slices.Values(d.Moves()), func(a, b env.Move) int { return int(a.Slot - b.Slot) }) {
		key += fmt.Sprint(" ", c.VM(m.Slot).Action, c.VM(m.Slot).Cards)
	}
	if seen[key] || d.Left() == 0 {
		return best
	}
	seen[key] = true
	for i, slot := range unmoved {
		for action := range c.Actions() {
			made := len(d.Moves())
			if c.Fits(action, c.VM(slot).Request) && !slices.Contains(goal.Drain, c.PM(action)) && d.Move(slot, action) == nil {
				best = max(best, exhaust(c, d, goal, slices.Concat(unmoved[:i], unmoved[i+1:]), seen))
				d.Undo(made)
			}
		}
	}
	return best
}

var rounds = flag.Int("rounds", 200, "the number of tiny clusters to compare with exhaustive search")

func TestPlansForTinyClustersMatchExhaustiveSearch(t *testing.T) {
	rng, gained, missed := rand.New(rand.NewPCG(1, 1)), 0, 0
	for round := range *rounds {
		c := randomCluster(t, rng, 2+rng.IntN(3), 5+rng.IntN(6), round%4 == 0)
		goal := randomGoal(rng, c, 1+rng.IntN(4))
		goal.Effort = 0.1
		plan := envtest.Must(planner.Search(t.Context(), c, goal))(t)
		audit(t, c, plan)
		var slots []env.Slot
		for pm := range c.PMs() {
			slots = slices.AppendSeq(slots, c.Slots(pm))
		}
		best := exhaust(c, env.NewDraft(c, goal.Moves), goal, slots, map[string]bool{}) - figure(c, goal)
		if plan.After-plan.Before < best-2 || plan.Bound-plan.Before < best {
			t.Errorf("round %d: a gain of %d is possible, but the plan is %+v", round, best, plan)
		}
		if gained += min(best, 1); plan.After-plan.Before < best {
			missed++
		}
	}
	t.Logf("of %d clusters, %d had something to gain, and the plan fell short in %d", *rounds, gained, missed)
	if gained < *rounds/3 || missed > *rounds/100 {
		t.Fail()
	}
}

func TestPlansForCrowdedAndBrokenClustersPassTheAudit(t *testing.T) {
	rng, moves := rand.New(rand.NewPCG(2, 2)), 0
	for round := range 40 {
		c := randomCluster(t, rng, 30, 50+rng.IntN(100), round%2 == 0)
		goal := randomGoal(rng, c, rng.IntN(40))
		goal.Effort = 0.02
		before := c.Clone()
		plan := envtest.Must(planner.Search(t.Context(), c, goal))(t)
		audit(t, c, plan)
		if moves += len(plan.Moves); figure(c, goal) != figure(before, goal) {
			t.Fatal("the search has changed the cluster")
		}
	}
	if moves < 300 {
		t.Errorf("only %d moves were put to the test", moves)
	}
}

func TestAPlanIsTheSameOnAnyNumberOfCores(t *testing.T) {
	c := randomCluster(t, rand.New(rand.NewPCG(3, 3)), 40, 120, false)
	goal := planner.Goal{Moves: 30, Effort: 0.05}
	first := envtest.Must(planner.Search(t.Context(), c, goal))(t)
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	if second := envtest.Must(planner.Search(t.Context(), c, goal))(t); len(first.Moves) == 0 || !reflect.DeepEqual(first, second) {
		t.Errorf("%+v, and then %+v", first, second)
	}
}

// clusterOf returns one-node PMs of 8 cores. Each list gives the cores of one PM's VMs.
func clusterOf(t *testing.T, pms ...[]float64) *env.Cluster {
	layout := env.Uniform(len(pms), 8, 100, 0)
	layout.Nodes = 1
	c := envtest.Must(env.NewCluster(layout))(t)
	for pm, vms := range pms {
		for _, cores := range vms {
			envtest.Must(c.Adopt(&env.Resident{PM: pm, Size: trace.Size(cores, 1)}, pm))(t)
		}
	}
	return c
}

func TestTheCheapestGainsComeFirst(t *testing.T) {
	c := clusterOf(t, []float64{1, 1, 1}, []float64{1, 1}, []float64{1}, []float64{0.5, 0.5, 0.5, 0.5})
	var figures []int
	for _, m := range envtest.Must(planner.Search(t.Context(), c, planner.Goal{Moves: 9, Effort: 0.1}))(t).Moves {
		figures = append(figures, m.Figure)
	}
	if !slices.Equal(figures, []int{1, 1, 2, 2, 2, 3}) {
		t.Errorf("the empty PMs after each move are %v", figures)
	}
}

func TestADrainSaysWhyEachVMStays(t *testing.T) {
	c := clusterOf(t, nil, []float64{3})
	for id, vm := range []env.Resident{
		{PM: 1, Size: trace.Size(1, 1), Terms: trace.Terms{Group: "g"}},
		{Size: trace.Size(1, 1), Terms: trace.Terms{Pinned: true}},
		{Size: trace.Size(9, 1)},
		{Size: trace.Size(1, 1), Terms: trace.Terms{Accepts: "ssd"}},
		{Size: trace.Size(1, 1), Terms: trace.Terms{Group: "g", Limit: 1}},
		{Size: trace.Size(5, 1)},
		{Size: trace.Size(2, 1)},
	} {
		envtest.Must(c.Adopt(&vm, id))(t)
	}
	want := map[int]string{1: "pinned", 2: "large enough", 3: "label", 4: "limit", 5: "no PM has room", 6: "used up"}
	for moves, stuck := range []int{6, 5} {
		plan := envtest.Must(planner.Search(t.Context(), c, planner.Goal{Moves: moves, Drain: []int{0}, Effort: 0.1}))(t)
		for _, s := range plan.Stuck {
			if id := c.VM(s.Slot).ID; !strings.Contains(s.Reason, want[id]) || len(plan.Stuck) != stuck {
				t.Errorf("with %d moves, VM %d is one of %d that stay, since %s", moves, id, len(plan.Stuck), s.Reason)
			}
		}
	}
	if got := strings.Join(planner.Faults(c, 0), "; "); got != `it lacks the label "ssd", which a VM on it asks for; node 0 is overfull by 11 cores` {
		t.Errorf("the faults are: %s", got)
	}
}

func TestASearchStopsWithItsContext(t *testing.T) {
	ctx, stop := context.WithCancel(t.Context())
	stop()
	if _, err := planner.Search(ctx, clusterOf(t, []float64{1}, []float64{1}), planner.Goal{Moves: 1, Effort: 1e6}); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}
