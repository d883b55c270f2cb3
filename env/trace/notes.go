package trace

import "fmt"

// oddity is something in a file that reading it skips, reinterprets or finds worth a warning.
type oddity int

const (
	missingTime oddity = iota
	missingSize
	runningAtStart
	totalRow
	unplaced
	noCopies
	otherEvent
	negativeTime
	unsorted
	shortRow
	wordForNever
	lifetimeSoFar
	zeroRequest
	roundedRequest
	reusedID
	sharedID
	duplicateCreation
	orphanDeletion
	earlyDeletion
	oddities
)

var oddityNotes = [oddities]string{
	missingTime:       "rows without a time, skipped",
	totalRow:          "rows of totals, skipped",
	negativeTime:      "negative times, kept by moving the whole trace to start at 0",
	unsorted:          "rows earlier than the row above, sorted by time",
	shortRow:          "rows that end before their lifetime, read as never deleted",
	wordForNever:      "lifetimes or deletion times that are placeholders, read as never deleted",
	zeroRequest:       "requests with no CPU or no memory, kept",
	roundedRequest:    "amounts rounded to 1/128,000 of a unit",
	missingSize:       "rows without a size, skipped",
	runningAtStart:    "VMs without a creation time, read as already running at time 0",
	unplaced:          "VMs that are on no PM, skipped",
	noCopies:          "rows with a count of 0, skipped",
	otherEvent:        "events that neither create nor delete, ignored",
	lifetimeSoFar:     "VMs with a lifetime but no deletion time, read as never deleted",
	reusedID:          "ids used again after their deletion, read as new VMs",
	sharedID:          "rows with the id of a VM that is still running, kept as VMs of their own",
	duplicateCreation: "creations of a VM that is already running, skipped (trace.id may list several columns)",
	orphanDeletion:    "deletions of a VM that is not running, skipped",
	earlyDeletion:     "deletions listed before their creation at the same instant, moved after it",
}

const noDeletionsNote = "no VM is ever deleted"

// tally counts each oddity and remembers the first line that has it.
type tally [oddities]struct{ count, line int }

func (t *tally) add(o oddity, line int) {
	if t[o].count++; t[o].count == 1 || line < t[o].line {
		t[o].line = line
	}
}

func (t *tally) notes() (notes []string) {
	for o, seen := range t {
		if seen.count > 0 {
			notes = append(notes, fmt.Sprintf("%s: %d (first on line %d)", oddityNotes[o], seen.count, seen.line))
		}
	}
	return notes
}
