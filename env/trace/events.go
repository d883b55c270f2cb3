package trace

import (
	"strings"

	"github.com/vmsched/vmsched/internal/sheet"
)

// event is a row of an event trace.
type event struct {
	time    Time
	flavor  int32 // noFlavor if the row gives no size, as a deletion need not
	terms   int32
	creates bool
}

const noFlavor = -1

var eventWords = map[string]bool{
	"create": true, "creation": true, "created": true, "start": true, "add": true, "added": true, "arrival": true,
	"delete": false, "deletion": false, "deleted": false, "stop": false, "end": false, "remove": false, "release": false,
}

// hasEvents reports whether the file is an event trace, by its first row. An inventory may also have
// a column called type, which holds the kinds of its VMs.
func (r *reader) hasEvents() bool {
	if r.kind == sheet.Absent {
		return false
	}
	_, isWord := eventWords[strings.ToLower(r.Cell(r.kind))]
	_, isNumber := r.Number(r.kind, r.Cell(r.kind))
	if isWord || isNumber || !r.sized || r.opts.events() || sheet.Fold(r.Names()[r.kind]) != "type" {
		return true
	}
	r.uses[r.kind], r.keepUnsized = "", false
	return false
}

// readEvents reads a file with a row for each creation and each deletion, from the current row on.
func (r *reader) readEvents() {
	if len(r.ids) == 0 {
		r.lacks("id", vmNames)
	}
	var events []event
	coded := false // some type is a bare 0 or 1, whose meaning the options do not give
	for more := true; more; more = r.Next() {
		creates, known := r.creates(&coded)
		if !known {
			r.tally.add(otherEvent, r.Line())
			continue
		}
		at, ok := r.rowTime(creates)
		if !ok {
			continue
		}
		e := event{time: at, flavor: noFlavor, creates: creates}
		if r.sized {
			e.flavor, e.terms = r.flavor(), r.termSet.add(r.Terms())
		}
		if len(r.ids) > 0 && !r.Has(r.ids[0]) {
			r.Fail(r.ids[0], "the id is missing")
		}
		if r.Copies > 1 {
			r.Fail(r.count, "an event cannot have copies; give each VM its own rows, or set trace.count to none")
		}
		events = keep(r, events, e, 0)
	}
	if r.Err() != nil {
		return
	}
	origin := r.origin()
	for i := range events {
		events[i].time = max(events[i].time, origin) - origin
	}
	first := r.rowIDs.firstUses()
	if coded && deletionsComeFirst(events, first) {
		for i := range events {
			events[i].creates = !events[i].creates
		}
		r.notes = append(r.notes, "most VMs have type 1 before type 0, so 1 is read as a creation and 0 as a deletion; trace.create settles it")
	}
	r.pair(events, first)
}

// creates reports whether the current row is a creation, and whether it is that or a deletion.
// It sets *coded if that rests on convention.
func (r *reader) creates(coded *bool) (creates, known bool) {
	create, remove := r.opts.Create, r.opts.Delete
	word := r.Cell(r.kind)
	x, isNumber := r.Number(r.kind, word)
	isBit := isNumber && (x == 0 || x == 1)
	if isBit && len(create)+len(remove) == 0 {
		*coded = true
		return x == 0, true
	}
	if isNumber {
		word = formatAmount(x) // it may be written 1.0
	}
	switch creates, isWord := eventWords[strings.ToLower(word)]; {
	case lists(create, word):
		return true, true
	case lists(remove, word):
		return false, true
	case len(create) > 0 && len(remove) > 0:
		return false, false
	case isBit && (lists(create, "0") || lists(create, "1")), isWord && !creates && len(remove) == 0:
		return false, true
	case isBit && (lists(remove, "0") || lists(remove, "1")), isWord && creates && len(create) == 0:
		return true, true
	}
	r.Fail(r.kind, "%.40q is neither a creation nor a deletion; list those in trace.create and trace.delete, or set trace.type to none", word)
	return false, false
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
func (r *reader) pair(events []event, first []int32) {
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
			r.tally.add(missingSize, line)
		case running:
			r.tally.add(duplicateCreation, line)
		default:
			if last[id] > 0 {
				r.tally.add(reusedID, line)
			}
			r.checkRequest(e.flavor, line)
			t.VMs = append(t.VMs, VM{Arrival: now, Release: Never, Flavor: e.flavor, Terms: e.terms, Released: int32(len(t.Releases))})
			rows, last[id] = append(rows, row), int32(len(t.VMs))
			if deletion, early := unmatched[id]; early {
				r.tally.add(earlyDeletion, deletion)
				delete(unmatched, id)
				release(last[id]-1, now)
			}
		}
	}
	dropUnmatched()
	t.ids = r.rowIDs.pick(rows)
}
