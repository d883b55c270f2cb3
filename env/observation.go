package env

import (
	"github.com/vmsched/vmsched/env/trace"
)

// Policy chooses where a VM goes. Place returns a legal action of an observation that has one, or what
// OnCard makes of one. It depends on nothing but the observation, changes nothing in it, and is safe
// for concurrent use.
type Policy interface {
	Place(o *Observation) int
}

// PolicyFunc makes a Policy of a function.
type PolicyFunc func(o *Observation) int

// Place calls f.
func (f PolicyFunc) Place(o *Observation) int { return f(o) }

// BatchPolicy is a Policy that is quicker when it makes many decisions at once.
type BatchPolicy interface {
	Policy
	// PlaceAll sets each action to what Place returns for the matching observation.
	PlaceAll(actions []int, observations []*Observation)
}

// Scorer is a Policy that can show its preferences.
type Scorer interface {
	Policy
	// Scores sets one score for each action: higher is better, and an illegal action gets -Inf.
	Scores(dst []float64, o *Observation)
}

// Observation is all that a policy knows when it places a VM. The cluster has the running VMs and the time.
type Observation struct {
	Cluster *Cluster
	Request *Request
	Placed  int // VMs placed so far in the episode
	first   int
}

// notSought stands for a first legal action that nobody has looked for.
const notSought = -2

// Observe returns the observation for a VM of the given size. It holds until c changes.
func (c *Cluster) Observe(size trace.Vector) *Observation {
	return c.ObserveRequest(new(c.Layout().Request(size)))
}

// ObserveRequest is Observe for any request.
func (c *Cluster) ObserveRequest(r *Request) *Observation {
	return &Observation{Cluster: c, Request: r, first: notSought}
}

// FirstLegal returns the lowest legal action, or -1 if the VM fits nowhere.
func (o *Observation) FirstLegal() int {
	if o.first == notSought {
		return o.Cluster.firstFit(o.Request)
	}
	return o.first
}

// NextLegal returns the lowest legal action on a PM after that of the given action, or -1.
func (o *Observation) NextLegal(action int) int {
	return o.Cluster.nextFit(o.Cluster.PM(action)+1, o.Request)
}

// Legal reports whether the VM fits at action.
func (o *Observation) Legal(action int) bool { return o.Cluster.Fits(action, o.Request) }

// AppendMask appends, for each action, whether it is legal.
func (o *Observation) AppendMask(dst []bool) []bool {
	c, r := o.Cluster, o.Request
	if !r.Split && !r.constrained && !c.restricted {
		for action := range c.free {
			dst = append(dst, r.coveredBy(&c.free[action]))
		}
		return dst
	}
	for action := range c.Actions() {
		dst = append(dst, o.Legal(action))
	}
	return dst
}
