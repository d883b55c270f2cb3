package gym

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"math/bits"
	"slices"

	"github.com/vmsched/vmsched/agents"
	"github.com/vmsched/vmsched/baselines"
	"github.com/vmsched/vmsched/env"
	"github.com/vmsched/vmsched/experiment/config"
	"github.com/vmsched/vmsched/experiment/evaluation"
	"github.com/vmsched/vmsched/internal/kernel"
	"github.com/vmsched/vmsched/internal/settings"
	"github.com/vmsched/vmsched/policy/features"
)

// Options says how a client sees a simulator and acts on it.
type Options struct {
	Observation string // raw or features
	Illegal     string // what an illegal action does: raise an error, or take the nearest legal one
	MaxPMs      int    // the PMs that the spaces have room for; 0 chooses
	Cards       bool   // an action also names a GPU card
}

// View gives a simulator the spaces of fixed size that Gymnasium needs. Where a cluster grows, they have
// room for a set number of PMs. Those not there yet are zeros, and any beyond cannot be chosen.
type View struct {
	sim      *env.Simulator
	pms      int
	cards    int // the client's actions for each of the cluster's
	actions  int // the client's
	size     int // of an observation
	nearest  bool
	parts    []part           // of a raw observation
	features *features.Schema // nil if observations are raw
}

// NewView returns a view of the config's simulator. Its features are those of the config's learner.
func NewView(sim *env.Simulator, c *config.Config, o Options) (v *View, err error) {
	if err := cmp.Or(oneOf("observation", o.Observation, "raw", "features"), oneOf("choice for illegal", o.Illegal, "raise", "nearest")); err != nil {
		return nil, err
	}
	v = &View{sim: sim, cards: 1, nearest: o.Illegal == "nearest"}
	if v.pms, err = roomForPMs(sim, o.MaxPMs); err != nil {
		return nil, err
	}
	if o.Cards {
		v.cards = max(mostCards(sim), 1)
	}
	v.actions = v.pms * sim.Scenario.Nodes * v.cards
	if o.Observation == "raw" {
		v.parts = v.rawParts()
		for _, p := range v.parts {
			v.size += p.size
		}
		return v, nil
	}
	if v.features, err = learnersFeatures(sim, c); err != nil {
		return nil, err
	}
	v.size = v.actions * v.features.Inputs
	return v, nil
}

func oneOf(name, value string, choices ...string) error {
	if slices.Contains(choices, value) {
		return nil
	}
	return settings.Unknown(name, value, choices)
}

// roomForPMs returns the PMs that the spaces hold. By default, a cluster that grows gets twice the most
// that first-fit needs anywhere in the trace, so that one network suits every split.
func roomForPMs(sim *env.Simulator, wanted int) (int, error) {
	const most = 1_000_000
	listed := len(sim.Scenario.Machines)
	switch {
	case wanted != 0 && !sim.Traits.Grows:
		return 0, fmt.Errorf("max_pms is for a cluster that grows, and in %s it does not", sim.Traits.Name)
	case wanted < 0 || wanted > most:
		return 0, fmt.Errorf("max_pms must be from 1 to %d, not %d", most, wanted)
	case wanted > 0 || !sim.Traits.Grows:
		return cmp.Or(wanted, listed), nil
	}
	vms := len(sim.Trace.VMs)
	length := vms
	if !sim.Traits.Continuous {
		length = cmp.Or(sim.Scenario.Requests, vms)
	}
	e, needed := sim.NewEnv(nil), listed
	for start := 0; start < vms; start += length {
		if err := e.Play(baselines.FirstFit, env.Episode{Start: start, Requests: length}); err != nil {
			return 0, err
		}
		needed = max(needed, e.Observation().Cluster.PMs())
	}
	return 2 * needed, nil
}

func learnersFeatures(sim *env.Simulator, c *config.Config) (*features.Schema, error) {
	learner, err := c.Agent.Settings.NewLearner(agents.Task{Sim: sim, Seed: c.Train.Seed, Steps: c.Train.Steps})
	if err != nil {
		return nil, err
	}
	schema := learner.Policy().Schema
	if schema.Flat || schema.Afterstate {
		return nil, errors.New("the config's agent reads no features by action; choose one that does, such as ppo with a shared network")
	}
	return schema, nil
}

// spaces describes a view to the client.
type spaces struct {
	Actions  int       `json:"actions"`
	Shape    []int     `json:"shape"` // of an observation
	Low      float32   `json:"low"`
	High     []float32 `json:"high"` // one for all the entries, or one for each
	Parts    []part    `json:"parts"`
	Warnings []string  `json:"warnings"`

	// Only environments have these: the name and NumPy type of each figure in the record of an episode,
	// and the texts that are the same for all episodes.
	Figures   [][2]string       `json:"figures,omitempty"`
	Constants map[string]string `json:"constants,omitempty"`
}

func (v *View) spaces(warnings []string) spaces {
	s := spaces{Actions: v.actions, Shape: []int{v.size}, Parts: v.parts, Warnings: warnings}
	if v.features != nil {
		s.Shape, s.Low, s.High = []int{v.actions, v.features.Inputs}, -math.MaxFloat32, []float32{math.MaxFloat32}
	}
	for _, p := range v.parts {
		for i := range p.size {
			s.High = append(s.High, p.high[i%len(p.high)])
		}
	}
	return s
}

// legal returns the simulator's choice for a client's action, and whether it may be made. A VM that has
// no card to choose goes by card 0.
func (v *View) legal(o *env.Observation, action int) (choice int, legal bool) {
	if uint(action) >= uint(v.actions) {
		return 0, false
	}
	if v.cards == 1 {
		return action, o.Legal(action)
	}
	node, card := action/v.cards, action%v.cards
	if !o.Request.SharesCard() {
		return node, card == 0 && o.Legal(node)
	}
	choice = env.OnCard(node, card)
	return choice, o.Legal(node) && o.Cluster.CardsFor(choice, o.Request) != 0
}

// choose returns the simulator's choice for a client's action, or for the legal one nearest to it if
// lenient is set.
func (v *View) choose(o *env.Observation, action int, lenient bool) (int, error) {
	if choice, legal := v.legal(o, action); legal {
		return choice, nil
	}
	if uint(action) >= uint(v.actions) {
		return 0, fmt.Errorf("%w %d: the actions are numbered from 0 to %d", env.ErrIllegalAction, action, v.actions-1)
	}
	for distance := range v.actions {
		choice, legal := v.legal(o, action-distance)
		if !legal {
			choice, legal = v.legal(o, action+distance)
		}
		if legal && lenient {
			return choice, nil
		} else if legal {
			return 0, fmt.Errorf(`%w %d for a VM of %s: choose where the action mask is true, or pass illegal="nearest" for a learner that reads no mask`,
				env.ErrIllegalAction, action, sizeOf(o))
		}
	}
	return 0, fmt.Errorf("a VM of %s fits on none of the first %d PMs, and the spaces have room for no more; raise max_pms", sizeOf(o), v.pms)
}

// observer writes observations and masks. It belongs to one goroutine.
type observer struct {
	*View
	encoder *features.Encoder
	records []float32
}

func (v *View) newObserver() *observer {
	if v.features == nil {
		return &observer{View: v}
	}
	return &observer{View: v, encoder: v.features.NewEncoder()}
}

// observe fills a row of dst, and one of masks, for each observation.
func (w *observer) observe(dst []float32, masks []bool, observations []*env.Observation) {
	clear(dst[:len(observations)*w.size])
	clear(masks[:len(observations)*w.actions])
	if w.encoder != nil {
		w.encode(dst, masks, observations)
		return
	}
	for i, o := range observations {
		row := dst[i*w.size:][:w.size]
		for p := range w.parts {
			part := &w.parts[p]
			part.fill(row[:part.size], o)
			row = row[part.size:]
		}
		mask := masks[i*w.actions:][:min(w.actions, o.Cluster.Actions()*w.cards)]
		if w.cards == 1 {
			for action := range mask {
				mask[action] = o.Legal(action)
			}
			continue
		}
		for action := range mask {
			_, mask[action] = w.legal(o, action)
		}
	}
}

// encode offers the actions that vmsched's own learners choose from: of those that come to the same,
// only the lowest.
func (w *observer) encode(dst []float32, masks []bool, observations []*env.Observation) {
	batch, width := w.encoder.Encode(observations), w.features.Inputs
	if n := len(batch.Actions) * width; n > len(w.records) {
		w.records = make([]float32, 2*n)
	}
	kernel.Records(w.records, new(w.features.Features(&batch.Records)))
	for i, o := range observations {
		for j := batch.Offsets[i]; j < batch.Offsets[i+1]; j++ {
			if action, offered := w.actionOf(o, int(batch.Actions[j])); offered {
				row := i*w.actions + action
				masks[row] = true
				copy(dst[row*width:][:width], w.records[int(j)*width:])
			}
		}
	}
}

// actionOf is the reverse of legal. Unless actions name cards, only the usual card of a node has one.
func (v *View) actionOf(o *env.Observation, choice int) (action int, exists bool) {
	node, _ := env.SplitChoice(choice)
	if action = node * v.cards; action < 0 || action >= v.actions {
		return 0, false
	}
	if !o.Request.SharesCard() {
		return action, true
	}
	cards := o.Cluster.CardsFor(choice, o.Request)
	if v.cards == 1 {
		return action, cards == o.Cluster.CardsFor(node, o.Request)
	}
	return action + bits.TrailingZeros64(uint64(cards)), true
}

func sizeOf(o *env.Observation) string { return evaluation.SizeLabel(o.Request.Size) }
