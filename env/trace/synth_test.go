package trace

import (
	"math"
	"slices"
	"testing"
)

// The digest was taken on amd64. Other platforms must agree, or their published results would not.
func TestASeedGivesTheSameSyntheticTraceEverywhere(t *testing.T) {
	tr := Synthesize(1, 20_000)
	if got := tr.Digest()[:16]; got != "37829abe6ea3efed" || len(tr.VMs) != 20_000 || !tr.consistent() || !tr.Synthetic {
		t.Errorf("got digest %s and %d VMs", got, len(tr.VMs))
	}
	if Synthesize(2, 20_000).Digest() == tr.Digest() {
		t.Error("two seeds gave one trace")
	}
}

// figures describes the VMs of a trace that are deleted, since the real file has no others.
func figures(tr *Trace) map[string]float64 {
	vms := slices.DeleteFunc(slices.Clone(tr.VMs), func(vm VM) bool { return vm.Release == Never })
	n, span := float64(len(vms)), vms[len(vms)-1].Arrival
	f := map[string]float64{"mean gap": span.Seconds() / n}
	lifetimes, hourly := map[Vector][]float64{}, make([]float64, int(span.Hours())+1)
	for i, vm := range vms {
		size, lifetime, before := tr.Flavors[vm.Flavor], (vm.Release - vm.Arrival).Seconds(), vms[max(i-1, 0)]
		lifetimes[size], lifetimes[Vector{}] = append(lifetimes[size], lifetime), append(lifetimes[Vector{}], lifetime)
		hourly[int(vm.Arrival.Hours())]++
		for name, holds := range map[string]bool{
			"zero gaps":       vm.Arrival == before.Arrival,
			"repeats":         vm.Flavor == before.Flavor,
			"alike lifetimes": math.Abs((before.Release-before.Arrival).Seconds()/lifetime-1) < 0.1,
		} {
			if holds {
				f[name] += 1 / n
			}
		}
	}
	for name, size := range map[string]Vector{"all": {}, "1x1": Size(1, 1), "1x2": Size(1, 2), "2x4": Size(2, 4), "8x16": Size(8, 16)} {
		l := lifetimes[size]
		slices.Sort(l)
		f[name+" share"], f[name+" median"] = float64(len(l))/n, l[len(l)/2]
	}
	all, mean := lifetimes[Vector{}], n/float64(len(hourly))
	f["p25"], f["p75"], f["p90"], f["p99"] = all[len(all)/4], all[len(all)*3/4], all[len(all)*9/10], all[len(all)*99/100]
	for _, count := range hourly {
		f["hourly variation"] += math.Abs(count-mean) / n
	}
	return f
}

// huaweiFigures is figures of Huawei-East-1-lt.csv.
var huaweiFigures = map[string]float64{
	"mean gap": 23.0, "zero gaps": 0.453, "repeats": 0.644, "alike lifetimes": 0.377, "hourly variation": 0.563,
	"all median": 2592, "p25": 194, "p75": 6651, "p90": 20501, "p99": 489992,
	"1x1 share": 0.219, "1x2 share": 0.464, "2x4 share": 0.128, "8x16 share": 0.0174,
	"1x1 median": 216, "1x2 median": 4969, "2x4 median": 1231, "8x16 median": 58,
}

func checkFigures(t *testing.T, tr *Trace, tolerance float64) {
	t.Helper()
	got := figures(tr)
	for name, want := range huaweiFigures {
		t.Logf("%s: %.4g", name, got[name])
		if math.Abs(got[name]/want-1) > tolerance {
			t.Errorf("%s is %.4g, want %g within %g%%", name, got[name], want, 100*tolerance)
		}
	}
}

func TestTheSyntheticTraceHasHuaweisShape(t *testing.T) {
	tr := Synthesize(1, 4*SyntheticVMs)
	checkFigures(t, tr, 0.2)
	if never := 1 - float64(len(tr.Releases))/float64(len(tr.VMs)); math.Abs(never-0.073) > 0.005 {
		t.Errorf("%.3f of the VMs are never deleted, want 0.073", never)
	}
}
