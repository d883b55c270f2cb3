package env_test

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/vmsched/vmsched/env"
	"github.com/vmsched/vmsched/env/trace"
	"github.com/vmsched/vmsched/internal/envtest"
)

func TestAMirrorThatChangesEqualsOneBuiltAnew(t *testing.T) {
	rng := rand.New(rand.NewPCG(5, 5))
	machine := func() env.Machine {
		return env.Machine{Capacity: trace.Vector{trace.Amount(float64(4 * (1 + rng.IntN(3)))), trace.Amount(32), trace.Amount(float64(rng.IntN(3)))}}
	}
	c := envtest.Must(env.NewMirror(env.Layout{Machines: []env.Machine{machine()}, Nodes: 2}))(t)
	for range 400 {
		c.SetMachine(rng.IntN(min(c.PMs()+1, 40)), machine())
		size := trace.Vector{trace.Amount(2), trace.Amount(2), trace.Amount(float64(rng.IntN(2)))}
		_, _ = c.Adopt(&env.Resident{PM: rng.IntN(c.PMs()), Node: rng.IntN(2), Size: size, Terms: trace.Terms{Split: trace.SplitNever}}, 0) // it may lack a card
	}
	anew := envtest.Must(env.NewMirror(*c.Layout()))(t)
	for pm := range c.PMs() {
		for slot := range c.Slots(pm) {
			vm := c.VM(slot)
			resident := env.Resident{PM: pm, Node: vm.Action % 2, Size: vm.Request.Size, Terms: vm.Request.Terms, Cards: slices.Collect(vm.Cards.All())}
			envtest.Must(anew.Adopt(&resident, 0))(t)
		}
	}
	for action := range c.Actions() {
		if *c.Free(action) != *anew.Free(action) || !slices.Equal(c.NodeCards(action), anew.NodeCards(action)) || c.NodesAlike(action) != anew.NodesAlike(action) {
			t.Fatalf("action %d has %v free, want %v", action, c.Free(action), anew.Free(action))
		}
	}
	if c.PMs() < 25 || *c.TotalFree() != *anew.TotalFree() || *c.TotalCapacity() != *anew.TotalCapacity() || c.PMsOn() != anew.PMsOn() {
		t.Errorf("the totals differ on %d PMs", c.PMs())
	}
}

func TestAnOfferOpensThePMsThatAreOnAndOneThatIsOffOfEachType(t *testing.T) {
	small, large := env.Machine{Capacity: trace.Size(8, 8)}, env.Machine{Capacity: trace.Size(16, 16)}
	c := envtest.Must(env.NewMirror(env.Layout{Machines: []env.Machine{small, small, small, small, small, large}, Nodes: 1}))(t)
	for _, pm := range []int{3, 4} {
		envtest.Must(c.Adopt(&env.Resident{PM: pm, Size: trace.Size(1, 1)}, 0))(t)
	}
	o := c.Observe(trace.Size(1, 1))
	c.Offer(o.Request, []bool{false, true, true, true, false, true})
	if got := o.AppendMask(nil); !slices.Equal(got, []bool{false, true, false, true, false, true}) {
		t.Errorf("got %v", got)
	}
}
