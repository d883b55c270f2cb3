package trace

import (
	"fmt"
	"strconv"
)

// Overlay returns a trace with load times the requests of t in the same time. Each split is overlaid
// with copies of itself, shifted by equal parts of its length and wrapped round, so no request
// crosses into another split. Copy k of a VM has "+k" after its id. A load of 1 returns t.
func (t *Trace) Overlay(load int) (*Trace, error) {
	const suffixBytes = 10
	n := len(t.VMs)
	if limit := min(MaxVMs/max(n, 1), int(maxLabelBytes/uint64(len(t.ids.text)+2*suffixBytes*n+1))); load < 1 || load > max(limit, 1) {
		return nil, fmt.Errorf("the load is %d; for a trace of %d VMs it must be from 1 to %d", load, n, max(limit, 1))
	}
	if load == 1 {
		return t, nil
	}
	out := &Trace{
		Name: fmt.Sprintf("%s ×%d", t.Name, load), Synthetic: t.Synthetic, Notes: t.Notes, Columns: t.Columns,
		Flavors: t.Flavors, Terms: t.Terms, Extras: t.Extras, VMs: make([]VM, 0, n*load),
	}
	idBytes := max(len(t.ids.text), n*len(strconv.Itoa(n))) + n*len("+"+strconv.Itoa(load))
	out.ids = labels{make([]byte, 0, idBytes*load), make([]uint32, 0, n*load)}
	s := t.Splits()
	out.splits = Splits{out.addCopies(t, s.Train, load), out.addCopies(t, s.Validation, load), out.addCopies(t, s.Test, load)}
	out.orderReleases()
	out.numberFlavors()
	return out, nil
}

// addCopies appends shifted copies of a span of source in order of arrival, and returns where they are.
func (t *Trace) addCopies(source *Trace, span Span, copies int) Span {
	start := len(t.VMs)
	if span.Len() == 0 {
		return Span{start, start}
	}
	last := source.VMs[span.End-1].Arrival
	period := last - source.VMs[span.Start].Arrival
	// The copies are numbered one after another, and sorted before they are made, which halves the memory.
	length, step := int32(span.Len()), period/Time(copies)
	copyOf := func(number int32) VM {
		vm, shift := source.VMs[span.Start+int(number%length)], step*Time(number/length)
		if vm.Arrival+shift > last {
			shift -= period
		}
		vm.Arrival += shift
		if vm.Release != Never {
			vm.Release += shift
		}
		return vm
	}
	order := timeOrder(copies*span.Len(), func(number int32) Time { return copyOf(number).Arrival })
	for number := range int32(copies) * length {
		if order != nil {
			number = order[number]
		}
		t.VMs, t.ids.text = append(t.VMs, copyOf(number)), source.appendID(t.ids.text, span.Start+int(number%length))
		if k := number / length; k > 0 {
			t.ids.text = strconv.AppendInt(append(t.ids.text, '+'), int64(k), 10)
		}
		t.ids.end()
	}
	return Span{start, len(t.VMs)}
}
