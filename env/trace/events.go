package trace

import (
	"fmt"
	"strings"
)

// event is a row of an event trace.
type event struct {
	time    Time
	flavor  int32 // noFlavor if the row gives no size, as a deletion need not
	creates bool
}

const noFlavor = -1

var eventWords = map[string]bool{
	"create": true, "creation": true, "created": true, "start": true, "add": true, "arrival": true,
	"delete": false, "deletion": false, "deleted": false, "stop": false, "end": false, "remove": false, "release": false,
}

// readEvents reads a file with a row for each creation and each deletion.
func (r *reader) readEvents() error {
	var events []event
	coded := false // some type is a bare 0 or 1, whose meaning the options do not give
	for r.Next() {
		at, ok := r.rowTime()
		if !ok {
			continue
		}
		e := event{time: at, flavor: noFlavor, creates: r.creates(&coded)}
		if !r.isMissing(r.resources[CPU].amount) || !r.isMissing(r.resources[Mem].amount) {
			e.flavor = r.flavor()
		}
		if !r.Has(r.id) {
			r.Fail(r.id, "the id is missing")
		}
		events = keep(r, events, e)
	}
	if r.Err() != nil {
		return r.Err()
	}
	first := r.ids.firstUses()
	if coded && deletionsComeFirst(events, first) {
		for i := range events {
			events[i].creates = !events[i].creates
		}
		r.trace.Notes = append(r.trace.Notes, "most VMs have type 1 before type 0, so 1 is read as a creation and 0 as a deletion; trace.create settles it")
	}
	return r.pair(events, first)
}

// creates reports whether the current row is a creation. It sets *coded if that rests on convention.
func (r *reader) creates(coded *bool) bool {
	o := &r.opts
	x, isNumber := r.Number(r.kind)
	isBit := isNumber && (x == 0 || x == 1)
	if isBit && o.Create == "" && o.Delete == "" {
		*coded = true
		return x == 0
	}
	word := strings.ToLower(string(r.Bytes(r.kind)))
	if isBit {
		word = "01"[int(x):][:1] // it may be written 1.0
	}
	switch creates, isWord := eventWords[word]; {
	case o.Create != "" && strings.EqualFold(word, o.Create):
		return true
	case o.Delete != "" && strings.EqualFold(word, o.Delete):
		return false
	case isBit && o.Delete == "" && (o.Create == "0" || o.Create == "1"), isWord && !creates && o.Delete == "":
		return false
	case isBit && o.Create == "" && (o.Delete == "0" || o.Delete == "1"), isWord && creates && o.Create == "":
		return true
	}
	r.Fail(r.kind, "%.40q is neither a creation nor a deletion; trace.create and trace.delete name them", r.Bytes(r.kind))
	return false
}

// deletionsComeFirst reports whether the types seem coded the other way round: among the ids with
// both types, more start with a deletion than with a creation.
func deletionsComeFirst(events []event, first []int32) bool {
	// For each id and type, the earliest row, counted from 1.
	created, deleted := make([]int32, len(events)), make([]int32, len(events))
	for i, e := range events {
		earliest := &deleted[first[i]]
		if e.creates {
			earliest = &created[first[i]]
		}
		if *earliest == 0 || e.time < events[*earliest-1].time {
			*earliest = int32(i + 1)
		}
	}
	balance := 0
	for id, c := range created {
		if d := deleted[id]; c != 0 && d != 0 {
			if lifetime := events[d-1].time - events[c-1].time; lifetime < 0 {
				balance++
			} else if lifetime > 0 {
				balance--
			}
		}
	}
	return balance > 0
}

// pair builds the trace by matching each deletion with the running VM of its id.
func (r *reader) pair(events []event, first []int32) error {
	t, creations := r.trace, 0
	for _, e := range events {
		if e.creates {
			creations++
		}
	}
	t.VMs, t.Releases = make([]VM, 0, creations), make([]int32, 0, len(events)-creations)
	rows := make([]int32, 0, creations) // of each VM
	last := make([]int32, len(events))  // the last VM of each id, counted from 1
	release := func(vm int32, at Time) {
		t.VMs[vm].Release, t.Releases = at, append(t.Releases, vm)
	}
	// Deletions that matched nothing, by id. A creation at the same instant may still claim one.
	unmatched, now := map[int32]int{}, -Never
	dropUnmatched := func() {
		for id, line := range unmatched {
			r.tally.add(orphanDeletion, line)
			delete(unmatched, id)
		}
	}
	order := timeOrder(len(events), func(i int32) Time { return events[i].time })
	for row := range int32(len(events)) {
		if order != nil {
			row = order[row]
		}
		e, id, line := events[row], first[row], int(r.lines[row])
		if e.time != now && len(unmatched) > 0 {
			dropUnmatched()
			unmatched = map[int32]int{} // a map that has grown stays slow to walk
		}
		now = e.time
		switch running := last[id] > 0 && t.VMs[last[id]-1].Release == Never; {
		case !e.creates && running:
			release(last[id]-1, now)
		case !e.creates && (unmatched[id] > 0 || last[id] > 0 && t.VMs[last[id]-1].Release == now):
			r.tally.add(orphanDeletion, line) // a repeated row, which no creation may claim
		case !e.creates:
			unmatched[id] = line
		case e.flavor == noFlavor:
			return fmt.Errorf("%s:%d: the creation has no CPU and no memory", r.path, line)
		case running:
			r.tally.add(duplicateCreation, line)
		default:
			if last[id] > 0 {
				r.tally.add(reusedID, line)
			}
			r.checkRequest(e.flavor, line)
			t.VMs = append(t.VMs, VM{Arrival: now, Release: Never, Flavor: e.flavor, Released: int32(len(t.Releases))})
			rows, last[id] = append(rows, row), int32(len(t.VMs))
			if deletion, early := unmatched[id]; early {
				r.tally.add(earlyDeletion, deletion)
				delete(unmatched, id)
				release(last[id]-1, now)
			}
		}
	}
	dropUnmatched()
	t.ids = r.ids.pick(rows)
	return nil
}
