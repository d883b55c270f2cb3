package trace

import (
	"cmp"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"
)

func TestTimeOrderIsAStableSort(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 1))
	for _, n := range []int{10, 49, 1000, 30_000} {
		for _, width := range []int{2, 20, 62} {
			times, want := make([]Time, n), make([]int32, n)
			for i := range times {
				times[i], want[i] = Time(rng.Int64N(1<<rng.IntN(width))-rng.Int64N(1<<rng.IntN(width))), int32(i)
			}
			slices.SortStableFunc(want, func(a, b int32) int { return cmp.Compare(times[a], times[b]) })
			if got := timeOrder(n, func(i int32) Time { return times[i] }); !slices.Equal(got, want) && (got != nil || !slices.IsSorted(times)) {
				t.Errorf("%d times of up to %d bits are out of order", n, width)
			}
		}
	}
}

func TestEndIsTheLastFiniteTime(t *testing.T) {
	for want, requests := range map[Time][]Request{
		0: nil,
		7: {{Arrival: 7, Lifetime: Never}, {Arrival: 1, Lifetime: 2}},
		9: {{Arrival: 7, Lifetime: Never}, {Arrival: 1, Lifetime: 8}},
	} {
		if got := New("", requests).End(); got != want {
			t.Errorf("got %d, want %d", got, want)
		}
	}
}

func TestOverlayKeepsEveryCopyInsideItsSplit(t *testing.T) {
	lifetime := func(vm VM) Time { return min(vm.Release-vm.Arrival, maxTime) }
	for _, n := range []int{1, 7, 1003} {
		const load = 7
		base := Synthesize(2, n)
		tr, err := base.Overlay(load)
		if err != nil || !tr.consistent() || !tr.Synthetic {
			t.Fatalf("%d VMs: bad overlay: %v", n, err)
		}
		from, to, ids := base.Splits(), tr.Splits(), map[string]bool{}
		for _, spans := range [][2]Span{{from.Train, to.Train}, {from.Validation, to.Validation}, {from.Test, to.Test}} {
			from, to := spans[0], spans[1]
			if to.Len() != load*from.Len() {
				t.Fatalf("%v became %v", from, to)
			}
			for i := to.Start; i < to.End; i++ {
				ids[tr.ID(i)] = true
				number, _, isCopy := strings.Cut(tr.ID(i), "+")
				original, _ := strconv.Atoi(number)
				vm, source := tr.VMs[i], base.VMs[original]
				if original < from.Start || original >= from.End || vm.Arrival < base.VMs[from.Start].Arrival || vm.Arrival > base.VMs[from.End-1].Arrival {
					t.Fatalf("%s left its split", tr.ID(i))
				}
				if tr.Flavors[vm.Flavor] != base.Flavors[source.Flavor] || lifetime(vm) != lifetime(source) || n > 1000 && isCopy == (vm.Arrival == source.Arrival) {
					t.Fatalf("%s is %v, from %v", tr.ID(i), vm, source)
				}
			}
		}
		if len(ids) != n*load {
			t.Errorf("%d distinct copies of %d VMs", len(ids), n)
		}
	}
}

func TestOverlayRefusesImpossibleLoads(t *testing.T) {
	for _, load := range []int{-1, 0, MaxVMs/10 + 1} {
		if _, err := Synthesize(1, 10).Overlay(load); err == nil {
			t.Errorf("a load of %d passed", load)
		}
	}
}

func TestDescribeCountsFlavoursLifetimesAndLoad(t *testing.T) {
	d := parse(t, rowHeader+"a,8,1,100,15\nb,1,4,101,30\nc,1,4,139,2\nd,1,4,139,\n", Options{}).Describe(4)
	if g := d.Flavors[0]; g.Size != Size(1, 4) || g.VMs != 3 || g.Lifetime(50) != 2*Second || g.Lifetime(51) != 30*Second || d.All.Lifetime(50) != 15*Second {
		t.Errorf("got flavours %v and all %v", d.Flavors, d.All)
	}
	for i, want := range []Period{{2, Size(9, 5)}, {0, Size(9, 5)}, {0, Size(1, 4)}, {2, Size(2, 8)}} {
		if got := d.Load[i]; got != want {
			t.Errorf("period %d is %v, want %v", i, got, want)
		}
	}
	if d.Peak != Size(9, 8) {
		t.Errorf("the peak is %v", d.Peak)
	}
}
