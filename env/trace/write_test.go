package trace

import (
	"reflect"
	"strings"
	"testing"
)

func written(t *testing.T, tr *Trace, form Form) string {
	t.Helper()
	var out strings.Builder
	if err := tr.Write(&out, form); err != nil {
		t.Fatal(err)
	}
	return out.String()
}

func rewritten(t *testing.T, tr *Trace, form Form) *Trace {
	t.Helper()
	return parse(t, written(t, tr, form), mapped("{cpu: {per: 1}, mem: {per: 1}, time_unit: 1}"))
}

func TestBothFormsGiveBackTheSameTrace(t *testing.T) {
	fine := New("fine", []Request{
		{Vector{2, Unit / 1024, Unit * 46 / 100, 999_999*Unit + 2}, 1, maxTime - 2, Terms{}},
		{Size(1, 1.234), 4e9*Second + 1, Never, Terms{}},
	})
	for _, tr := range []*Trace{Synthesize(1, 5000), fine} {
		for _, form := range []Form{RowForm, EventForm} {
			back := rewritten(t, tr, form)
			if back.Digest() != tr.Digest() || story(back) != story(tr) || back.Synthetic != tr.Synthetic || back.Notes != nil || tr.Losses(form) != nil {
				t.Errorf("%s changed as %s; notes %q, losses %q", tr.Name, form, back.Notes, tr.Losses(form))
			}
		}
	}
}

func TestIDsNeverBecomeFormulas(t *testing.T) {
	tr := parse(t, rowHeader+"\"=SUM(1,2)\",1,2,0,\n", Options{})
	if got := written(t, tr, RowForm); got != rowHeader+"\"'=SUM(1,2)\",1,2,0,\n" {
		t.Errorf("wrote %q", got)
	}
	if got := rewritten(t, tr, EventForm).ID(0); got != "=SUM(1,2)" {
		t.Errorf("the id came back as %q", got)
	}
}

func TestWhatAFormCannotKeepIsTold(t *testing.T) {
	ordered := parse(t, eventHeader+"a,1,1,0,0\nb,1,1,5,0\na,1,1,5,1\n", Options{})
	if len(ordered.Losses(RowForm)) != 1 || ordered.Losses(EventForm) != nil {
		t.Errorf("order within an instant: %q, %q", ordered.Losses(RowForm), ordered.Losses(EventForm))
	}
	shared := parse(t, rowHeader+"a,1,1,0,5\na,1,1,1,1\n", Options{})
	if len(shared.Losses(EventForm)) != 1 || rewritten(t, shared, EventForm).Digest() != shared.Digest() {
		t.Errorf("shared ids: %q", shared.Losses(EventForm))
	}
}

func TestTheBinaryFormKeepsEverything(t *testing.T) {
	tr, _ := Synthesize(1, 333).Overlay(3)
	tr.Notes = []string{"a note"}
	data, err := tr.MarshalBinary()
	if err != nil {
		t.Fatal(err)
	}
	var back Trace
	if err := back.UnmarshalBinary(data); err != nil || !reflect.DeepEqual(&back, tr) {
		t.Errorf("the trace changed: %v", err)
	}
	if back.UnmarshalBinary(data[:len(data)/2]) == nil {
		t.Error("half of the data was accepted")
	}
}

func TestAnInconsistentBinaryTraceIsRefused(t *testing.T) {
	for name, damage := range map[string]func(*Trace){
		"flavour":  func(tr *Trace) { tr.VMs[3].Flavor = 99 },
		"release":  func(tr *Trace) { tr.Releases[0] = -1 },
		"twice":    func(tr *Trace) { tr.Releases[1] = tr.Releases[0] },
		"released": func(tr *Trace) { tr.VMs[99].Released = 1000 },
		"arrival":  func(tr *Trace) { tr.VMs[50].Arrival = -1 },
		"splits":   func(tr *Trace) { tr.splits.Test.End = 1000 },
		"ids":      func(tr *Trace) { tr.ids.ends = []uint32{7} },
	} {
		tr := Synthesize(1, 100)
		damage(tr)
		if data, err := tr.MarshalBinary(); err != nil || new(Trace).UnmarshalBinary(data) == nil {
			t.Errorf("%s: the damage passed (%v)", name, err)
		}
	}
}
