package view

import (
	"encoding/json"
	"slices"
	"strconv"

	"github.com/vmsched/vmsched/env"
	"github.com/vmsched/vmsched/env/trace"
)

// recording is one episode under every policy, or one plan. Times are microseconds since its beginning,
// and PMs have the layout's numbers. web/types.js describes the same data for the page.
type recording struct {
	Start    int     `json:"start"`
	Requests int     `json:"requests"` // as env.Episode has them
	Began    float64 `json:"began"`    // in seconds of the trace
	Shapes   []shape `json:"shapes"`
	CardSets [][]int `json:"cardSets"`

	// By VM: first the requests in their order, and then the VMs that run from the beginning.
	Shape   packed `json:"shape"`
	Number  packed `json:"number"`  // in the trace, or -1
	Arrival packed `json:"arrival"` // for one that runs from the beginning, since when
	IDs     packed `json:"ids"`     // a JSON list, with "" for an id that is the number

	Plays []*play `json:"plays"`

	scored int // the scores that were worked out for it
}

// shape is what a VM asks for.
type shape struct {
	Size    []trace.Quantity `json:"size"`
	Split   bool             `json:"split"`
	Group   string           `json:"group,omitempty"`
	Limit   int              `json:"limit,omitempty"`
	Accepts []string         `json:"accepts,omitempty"`
	Pinned  bool             `json:"pinned,omitempty"`
}

// play is what one policy made of an episode. Its steps are the requests that it handled, or a plan's moves.
type play struct {
	Name      string `json:"name"`
	PMs       int    `json:"pms"`       // at the beginning
	MostPMs   int    `json:"mostPMs"`   // at the end
	Inherited int    `json:"inherited"` // the first events, which place the VMs that run from the beginning

	// By event.
	Kinds   packed `json:"kinds"` // bytes: env.EventKind
	VMs     packed `json:"vms"`
	Actions packed `json:"actions"` // for a release, that of the event before, since the page knows
	Cards   packed `json:"cards"`   // positions in CardSets
	Times   packed `json:"times"`

	// By step.
	Steps     packed `json:"steps"`     // the event
	Objective packed `json:"objective"` // floats
	Watts     packed `json:"watts"`     // floats, if there are power models, and one more for the end

	Scored bool       `json:"scored"` // the policy is an env.Scorer
	Scores *scores    `json:"scores"` // nil if it is not, or they would be too many
	Waste  *wastePlot `json:"waste"`  // nil but in a fleet
	Result *result    `json:"result"` // nil for a plan
}

// size returns the bytes that r adds to a page.
func (r *recording) size() int {
	text, _ := json.Marshal(r) // it holds nothing that JSON refuses
	return len(text)
}

// roster lists the VMs of a recording, and packs events that refer to them.
type roster struct {
	hardware *hardware
	began    trace.Time

	shapes   numbering[shapeKey]
	cardSets numbering[env.Cards]
	shape    []int
	numbers  []int
	arrivals []trace.Time
	ids      []string
}

type shapeKey struct {
	size  trace.Vector
	split bool
	terms trace.Terms
}

// add lists a VM, and returns its position. The number is env.Anonymous if it is not a trace's.
func (r *roster) add(request *env.Request, number int, id string, arrival trace.Time) int {
	if id == strconv.Itoa(number) {
		id = ""
	}
	r.shape = append(r.shape, r.shapes.of(shapeKey{request.Size, request.Split, request.Terms}))
	r.numbers = append(r.numbers, number)
	r.arrivals = append(r.arrivals, arrival-r.began)
	r.ids = append(r.ids, id)
	return len(r.ids) - 1
}

// packEvents gives p its events, whose VM is a position in the roster. The steps are positions in events.
func (r *roster) packEvents(p *play, events []env.Event, steps []int) {
	n := len(events)
	kinds, times := make([]byte, n), make([]trace.Time, n)
	vms, actions, cards := make([]int, n), make([]int, n), make([]int, n)
	action, noCards := 0, r.cardSets.of(0)
	for i, event := range events {
		cards[i] = noCards
		if event.Kind != env.Released {
			action = event.Action
			if event.Cards != 0 {
				cards[i] = r.cardSets.of(event.Cards)
			}
		}
		kinds[i], vms[i], actions[i], times[i] = byte(event.Kind), event.VM, action, event.Time-r.began
	}
	p.Kinds, p.VMs, p.Actions = packBytes(kinds), packInts(vms), packInts(actions)
	p.Cards, p.Times, p.Steps = packInts(cards), packInts(times), packInts(steps)
}

// recording returns that of some plays whose events have been packed.
func (r *roster) recording(plays []*play) *recording {
	ids, _ := json.Marshal(r.ids) // strings never fail
	recorded := &recording{
		Began: r.began.Seconds(), Plays: plays,
		Shape: packInts(r.shape), Number: packInts(r.numbers), Arrival: packInts(r.arrivals), IDs: packBytes(ids),
	}
	for _, key := range r.shapes.values {
		terms := &key.terms
		recorded.Shapes = append(recorded.Shapes, shape{r.hardware.vector(key.size), key.split, terms.Group, terms.Limit, terms.Accepts.List(), terms.Pinned})
	}
	for _, cards := range r.cardSets.values {
		recorded.CardSets = append(recorded.CardSets, slices.AppendSeq([]int{}, cards.All()))
	}
	return recorded
}
