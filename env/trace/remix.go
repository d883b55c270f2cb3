package trace

import (
	"errors"
	"math/rand/v2"
	"sort"
)

const (
	remixStreams = 32   // a trace with more flavours has several in a stream
	remixPeriod  = 2000 // requests, at the split's mean rate
)

// remixCopies holds equally likely numbers of times that a stream is copied into a period.
var remixCopies = [...]int{0, 0, 1, 1, 1, 2, 3, 5}

// Remix returns a trace of the given length, all of it a training split, made from t's training split
// alone. In each period, each flavour's requests are copied from a few random stretches of their own.
// So batches and lifetimes stay as they were, while the mix of flavours, and which bursts meet, are new.
func (t *Trace) Remix(seed uint64, vms int) (*Trace, error) {
	source := t.VMs[:t.Splits().Train.End]
	if len(source) == 0 || source[0].Arrival == source[len(source)-1].Arrival {
		return nil, errors.New("the training split takes no time, so it cannot be remixed")
	}
	first, last := source[0].Arrival, source[len(source)-1].Arrival
	span := last - first + 1
	period := max(span/Time(max(len(source)/remixPeriod, 2)), 1)
	var streams [remixStreams][]VM
	for _, vm := range source {
		if vm.Release > last { // when it ends is for later splits to know
			vm.Release = vm.Arrival + span
		}
		streams[vm.Flavor%remixStreams] = append(streams[vm.Flavor%remixStreams], vm)
	}

	out, random := &Trace{Name: t.Name, Synthetic: t.Synthetic, Flavors: t.Flavors, Terms: t.Terms, Extras: t.Extras}, rand.New(rand.NewPCG(seed, 1))
	for now := Time(0); len(out.VMs) < vms && now < Never/2; now += period {
		for _, stream := range streams {
			for range remixCopies[random.IntN(len(remixCopies))] {
				// A stretch wraps round the end of the split, so that every VM is as likely to be copied.
				from := first + Time(random.Int64N(int64(span)))
				out.VMs = appendStretch(out.VMs, stream, from, period, now)
				out.VMs = appendStretch(out.VMs, stream, from-span, period, now)
			}
		}
	}
	out.sortArrivals()
	out.VMs = out.VMs[:min(vms, len(out.VMs))]
	out.orderReleases()
	out.numberFlavors()
	n := len(out.VMs)
	out.splits = Splits{Span{0, n}, Span{n, n}, Span{n, n}}
	return out, nil
}

// appendStretch appends the VMs that arrive within length of from, moved so that from becomes to.
func appendStretch(dst, vms []VM, from, length, to Time) []VM {
	for i := sort.Search(len(vms), func(i int) bool { return vms[i].Arrival >= from }); i < len(vms) && vms[i].Arrival < from+length; i++ {
		dst = append(dst, VM{Arrival: vms[i].Arrival - from + to, Release: vms[i].Release - from + to, Flavor: vms[i].Flavor, Terms: vms[i].Terms})
	}
	return dst
}
