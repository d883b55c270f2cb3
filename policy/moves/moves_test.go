package moves_test

import (
	"slices"
	"testing"

	"github.com/vmsched/vmsched/baselines"
	"github.com/vmsched/vmsched/env"
	"github.com/vmsched/vmsched/env/trace"
	"github.com/vmsched/vmsched/internal/envtest"
	"github.com/vmsched/vmsched/policy/lifetime"
	"github.com/vmsched/vmsched/policy/moves"
)

// firstFit sends a VM to the first PM that has room.
type firstFit struct{ env.Policy }

func (firstFit) Destination(c *env.Cluster, slot env.Slot, pms []int32) (int, float32) {
	for _, pm := range pms {
		if c.Fits(int(pm), c.VM(slot).Request) {
			return int(pm), 0
		}
	}
	return -1, 0
}

const hour = 3600 * trace.Second

// lives is a model in which nearly all VMs leave within half an hour, and the others stay for good.
func lives() *lifetime.Model {
	requests := make([]trace.Request, 4000)
	for i := range requests {
		requests[i] = trace.Request{Size: trace.Size(1, 1), Arrival: trace.Time(i) * hour / 10, Lifetime: hour / 2}
		if i*i%211 < 2 {
			requests[i].Lifetime = trace.Never
		}
	}
	return lifetime.Fit(trace.New("lives", requests), len(requests))
}

// turn gives a mover its turn on one-node PMs of 12 cores, and returns the residents that it moves.
func turn(t *testing.T, weights moves.Weights, credits int, cores float64, residents ...env.Resident) (moved []int) {
	layout := env.Uniform(4, 12, 100, 0)
	layout.Nodes = 1
	c := envtest.Must(env.NewCluster(layout))(t)
	c.Now = 100 * hour
	for i := range residents {
		envtest.Must(c.Adopt(&residents[i], i))(t)
	}
	d, mover := env.NewDraft(c, credits), moves.Mover{Weights: &weights, Placer: firstFit{baselines.BestFit}}
	mover.Move(c.Observe(trace.Size(cores, 1)), d, lives().Watch(c))
	for _, m := range d.Moves() {
		moved = append(moved, c.VM(m.Slot).ID)
	}
	return moved
}

func old(pm int, cores float64) env.Resident {
	return env.Resident{PM: pm, Size: trace.Size(cores, 1), Age: 50 * hour}
}

func TestVMsThatAreAboutToLeaveAreNotMoved(t *testing.T) {
	pinned, young := old(0, 1), env.Resident{PM: 1, Size: trace.Size(1, 1), Age: hour / 4}
	pinned.Terms.Pinned = true
	if got := turn(t, moves.Starts()[0], 100, 1, pinned, young, old(1, 1), young, young); !slices.Equal(got, []int{2}) {
		t.Errorf("it moves the VMs %v, and not just the one that is likely to stay", got)
	}
}

func TestAnEmptiedPMsVMsPassOverAPMWithFewThatStay(t *testing.T) {
	pinned := func(pm int) env.Resident {
		vm := old(pm, 1)
		vm.Terms.Pinned = true
		return vm
	}
	residents := append(slices.Repeat([]env.Resident{pinned(2)}, 12), old(0, 1), pinned(1)) // only PM 1 has room
	for tenths, want := range map[float32]int{1: 1, 2: 0} {                                 // PM 1 has 1 VM, and the mean is 6.5
		weights := moves.Starts()[0]
		weights[moves.Count-1] = tenths
		if got := turn(t, weights, 190, 1, residents...); len(got) != want {
			t.Errorf("at %g tenths it moves the VMs %v", tenths, got)
		}
	}
}

func TestScarceCreditsAreKeptForBetterChances(t *testing.T) {
	residents := []env.Resident{old(0, 6), old(0, 4), old(1, 1), old(1, 1), old(2, 12), old(3, 12)}
	for credits, want := range map[int]int{2: 0, 190: 2} {
		if got := turn(t, moves.Starts()[0], credits, 1, residents...); len(got) != want {
			t.Errorf("with %d credits it moves the VMs %v", credits, got)
		}
	}
}

func TestRoomIsMadeOnlyForARequestThatWouldSwitchAPMOn(t *testing.T) {
	residents := []env.Resident{old(0, 6), old(0, 4), old(1, 8)}
	for cores, want := range map[float64][]int{4: nil, 6: {1}, 9: nil} {
		if got := turn(t, moves.Starts()[1], 100, cores, residents...); !slices.Equal(got, want) {
			t.Errorf("for %g cores it moves the VMs %v, want %v", cores, got, want)
		}
	}
}
