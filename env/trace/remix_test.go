package trace

import (
	"math"
	"slices"
	"testing"
)

func remixed(t *testing.T, source *Trace, seed uint64, vms int) *Trace {
	t.Helper()
	out, err := source.Remix(seed, vms)
	if err != nil || len(out.VMs) != vms || out.Splits().Train.Len() != vms || !out.consistent() {
		t.Fatalf("no consistent training split of %d VMs: %v", vms, err)
	}
	return out
}

func TestARemixKeepsBatchesAndLifetimesButVariesTheMix(t *testing.T) {
	source := Synthesize(1, 100_000)
	out := remixed(t, source, 1, 500_000)
	source.VMs = source.VMs[:source.Splits().Train.End]
	got, want := figures(out), figures(source)
	for _, name := range []string{"1x2 median", "1x2 share", "repeats", "alike lifetimes"} {
		if math.Abs(got[name]/want[name]-1) > 0.2 {
			t.Errorf("%s is %.4g, and %.4g in the source", name, got[name], want[name])
		}
	}
	var shares []float64
	for start := 0; start < len(out.VMs); start += 5000 {
		shares = append(shares, out.Shares(Span{start, start + 5000})[slices.Index(out.Flavors, Size(1, 2))])
	}
	if slices.Min(shares) > 0.1 || slices.Max(shares) < 0.75 {
		t.Errorf("the commonest flavour's share stays between %.2f and %.2f", slices.Min(shares), slices.Max(shares))
	}
}

func TestARemixDependsOnItsSeedAndTheTrainingSplitAlone(t *testing.T) {
	source, changed := Synthesize(1, 10_000), make([]Request, 10_000)
	end := source.Splits().Train.End
	for i, vm := range source.VMs {
		changed[i] = Request{source.Flavors[vm.Flavor], vm.Arrival, vm.Release - vm.Arrival, Terms{}}
		if i >= end {
			changed[i].Size = Size(7, 3)
		}
		if vm.Release > source.VMs[end-1].Arrival {
			changed[i].Lifetime = Never
		}
	}
	want := remixed(t, source, 1, 20_000).Digest()
	if remixed(t, New("changed", changed), 1, 20_000).Digest() != want || remixed(t, source, 2, 20_000).Digest() == want {
		t.Error("the remix follows later splits, or ignores its seed")
	}
}

func TestOnlyATraceThatTakesTimeIsRemixed(t *testing.T) {
	requests := slices.Repeat([]Request{{Size: Size(1, 1)}}, 100)
	if _, err := New("instant", requests).Remix(1, 10); err == nil {
		t.Error("one instant was remixed")
	}
	for i := range requests[10:] {
		requests[10+i].Arrival = 1e6 * Second
	}
	remixed(t, New("two instants", requests), 1, 1000)
}
