package trace

import (
	"slices"
	"testing"
)

func TestThePlainSyntheticTraceIsTheOneThatCheckpointsHold(t *testing.T) {
	if got := (Recipe{}).Synthesize(1, 5000).Digest(); got != "1f9ddbd0df00fb87564c94715fb8caca7746994e0002d6846d7554bb515d00ac" {
		t.Errorf("its digest is now %s", got)
	}
}

func TestAGroupsPastTellsOfItsFuture(t *testing.T) {
	tr := Recipe{Groups: 60, Running: 100}.Synthesize(1, 20_000)
	long := func(vm VM) bool { return vm.Release-vm.Arrival > day }
	votes, limited := map[string]int{}, 0
	for _, vm := range tr.VMs[100:10_000] {
		terms := tr.Terms[vm.Terms]
		votes[terms.Group] += map[bool]int{true: 1, false: -1}[long(vm)]
		limited += min(terms.Limit, 1)
	}
	var longLived, foreseen int
	for _, vm := range tr.VMs[10_000:] {
		if long(vm) {
			longLived++
			foreseen += min(max(votes[tr.Terms[vm.Terms].Group], 0), 1)
		}
	}
	if len(votes) != 60 || limited < 200 || foreseen < longLived/2 || foreseen == longLived {
		t.Errorf("%d groups, %d VMs with limits; %d of %d long-lived VMs are foreseen", len(votes), limited, foreseen, longLived)
	}
	running := slices.IndexFunc(tr.VMs, func(vm VM) bool { return vm.Arrival > 0 })
	if len(tr.VMs) != 20_000 || running < 100 || running > 120 || !tr.consistent() {
		t.Errorf("%d VMs, of which %d at time 0", len(tr.VMs), running)
	}
}

func TestSyntheticPodsShareCardsTakeSeveralAndAskForModels(t *testing.T) {
	tr := Recipe{Pods: true}.Synthesize(1, 2000)
	var shared, several, choosy int
	for _, vm := range tr.VMs {
		gpus := tr.Flavors[vm.Flavor][GPU]
		shared += int(min(gpus%Unit, 1))
		several += int(min(gpus/(2*Unit), 1))
		choosy += min(len(tr.Terms[vm.Terms].Accepts), 1)
	}
	if shared < 650 || shared > 850 || several < 10 || choosy < 300 || !tr.Synthetic {
		t.Errorf("%d share a card, %d take several, %d ask for models", shared, several, choosy)
	}
}

func TestTermsAndExtrasSurviveWritingOverlayingAndRemixing(t *testing.T) {
	var requests []Request
	kinds := []Terms{{}, {Group: "=web", Limit: 2}, {Accepts: "T4|V100", Split: SplitAlways}, {Group: "db", Split: SplitNever, Pinned: true}}
	for i := range 400 {
		size := Vector{CPU: Unit, Mem: Unit, Extra + 1: Quantity(i%len(kinds)) * Unit}
		requests = append(requests, Request{size, Time(i) * Second, 9 * Second, kinds[i%len(kinds)]})
	}
	tr := New("terms", requests)
	tr.Extras = []string{"idle", "kind"}
	overlaid, _ := tr.Overlay(2)
	remixed, _ := tr.Remix(1, 300)
	derived := []*Trace{overlaid, remixed}
	for _, form := range []Form{RowForm, EventForm} {
		back := parse(t, written(t, tr, form), mapped("extra: {idle: , kind: }"))
		derived = append(derived, back)
		if back.Digest() != tr.Digest() {
			t.Errorf("%s: the digest changed", form)
		}
	}
	for _, d := range derived {
		for _, vm := range d.VMs {
			if want := kinds[d.Flavors[vm.Flavor][Extra+1]/Unit]; d.Terms[vm.Terms] != want || !slices.Equal(d.Extras, tr.Extras) {
				t.Fatalf("%s: terms %+v and extras %q, want %+v", d.Name, d.Terms[vm.Terms], d.Extras, want)
			}
		}
	}
}
