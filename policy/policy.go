// Package policy holds a trained scheduler: it loads one, saves one, and asks it for placements.
package policy

import (
	"errors"
	"fmt"
	"sync"

	"github.com/vmsched/vmsched/env"
	"github.com/vmsched/vmsched/env/trace"
	"github.com/vmsched/vmsched/policy/features"
	"github.com/vmsched/vmsched/policy/mlp"
	"github.com/vmsched/vmsched/policy/moves"
)

// ErrNoRoom is returned for a VM that fits nowhere.
var ErrNoRoom = errors.New("the VM fits on no PM")

// Info says where a policy comes from.
type Info struct {
	Agent     string `json:"agent"`
	Scenario  string `json:"scenario"`
	Trace     string `json:"trace"`
	Synthetic bool   `json:"synthetic"`
}

// Policy is a network and its features. It takes the legal action with the highest score, and the
// lowest such action in a tie. Its methods are safe for concurrent use.
type Policy struct {
	Info    Info
	Schema  *features.Schema
	Network *mlp.Network
	Moves   *moves.Weights // nil unless it has learned which VMs to move

	actors sync.Pool
}

// New returns the policy of a network, which it keeps.
func New(schema *features.Schema, network *mlp.Network) *Policy {
	p := &Policy{Schema: schema, Network: network}
	p.actors.New = func() any { return NewActor(schema, network) }
	return p
}

// Check reports why the policy cannot play a scenario.
func (p *Policy) Check(s *env.Scenario) error {
	if p.Schema.Flat && s.Traits().Grows {
		return errors.New("a flat network cannot follow a cluster that grows; use a shared one")
	}
	return p.Schema.Suits(len(s.Machines), s.Nodes)
}

// Placement is where a VM goes. A split VM takes half of each resource from both nodes of the PM.
type Placement struct {
	PM, Node int
	Split    bool
	Cards    env.Cards // the PM's GPUs that it uses
}

// Choose returns the place for a VM of the given size on a cluster, which it leaves as it is.
func (p *Policy) Choose(c *env.Cluster, size trace.Vector) (Placement, error) {
	return p.ChooseFor(c, new(c.Layout().Request(size)))
}

// ChooseFor is Choose for a VM with terms, such as a limit on its group: see env.Layout.RequestWith.
func (p *Policy) ChooseFor(c *env.Cluster, r *env.Request) (Placement, error) {
	if err := p.Schema.Suits(c.PMs(), c.Nodes()); err != nil {
		return Placement{}, fmt.Errorf("the policy does not suit the cluster: %w", err)
	}
	if !r.Size.Holds(&trace.Vector{}) {
		return Placement{}, errors.New("a VM cannot have a negative size")
	}
	o := c.ObserveRequest(r)
	if o.FirstLegal() < 0 {
		return Placement{}, ErrNoRoom
	}
	choice := p.Place(o)
	action, _ := env.SplitChoice(choice)
	return Placement{c.PM(action), action % c.Nodes(), r.Split, c.CardsFor(choice, r)}, nil
}

// Place implements env.Policy, for a cluster that passes Check.
func (p *Policy) Place(o *env.Observation) int {
	actor := p.actors.Get().(*Actor)
	defer p.actors.Put(actor)
	return actor.Place(o)
}

// PlaceAll implements env.BatchPolicy.
func (p *Policy) PlaceAll(actions []int, observations []*env.Observation) {
	actor := p.actors.Get().(*Actor)
	defer p.actors.Put(actor)
	actor.PlaceAll(actions, observations)
}

// Scores implements env.Scorer.
func (p *Policy) Scores(dst []float64, o *env.Observation) {
	actor := p.actors.Get().(*Actor)
	defer p.actors.Put(actor)
	actor.Scores(dst, o)
}
