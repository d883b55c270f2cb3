package features

import (
	"slices"

	"github.com/vmsched/vmsched/env"
	"github.com/vmsched/vmsched/env/trace"
	"github.com/vmsched/vmsched/policy/lifetime"
)

// Subject is a VM for which local features are wanted.
type Subject struct {
	Cluster *env.Cluster
	Request *env.Request
	Watcher *lifetime.Watcher // nil unless the features are a fleet's
	lifetime.Prospects
}

// Newcomer returns the subject of an observation.
func (l *Local) Newcomer(o *env.Observation) Subject {
	s := Subject{Cluster: o.Cluster, Request: o.Request, MatePM: -1}
	if l.Fleet {
		s.Watcher = l.Lifetimes.Watch(o.Cluster)
		s.Prospects = s.Watcher.Newcomer(o.Cluster, o.Request)
	}
	return s
}

// Resident returns the subject that a running VM is, when it may move.
func (l *Local) Resident(c *env.Cluster, slot env.Slot) Subject {
	s := Subject{Cluster: c, Request: c.VM(slot).Request, MatePM: -1}
	if l.Fleet {
		s.Watcher = l.Lifetimes.Watch(c)
		s.Prospects = s.Watcher.Resident(slot)
	}
	return s
}

// Review counts the times that the features of PMs have changed while the PMs did not.
func (s *Subject) Review() int {
	if s.Watcher == nil {
		return 0
	}
	return s.Watcher.Review().Number
}

// EncodeOn returns one decision, with the subject's distinct legal choices on some PMs, in their order.
// The features must be local. The result holds until the next call.
func (e *Encoder) EncodeOn(s *Subject, pms []int32) *Batch {
	e.begin()
	e.addLocal(0, s, pms)
	e.batch.Offsets = append(e.batch.Offsets, int32(len(e.batch.Actions)))
	return e.finish()
}

// RawInputs returns what the last batch of local features was made from: a record for each choice, and one
// for each request, laid out as Spec.LocalInputs says.
func (e *Encoder) RawInputs() (ofChoices, ofRequests []float32) { return e.nodes, e.decisions }

// addEveryPM adds the decision of an observation.
func (e *Encoder) addEveryPM(decision int32, o *env.Observation) {
	for len(e.everyPM) < o.Cluster.PMs() {
		e.everyPM = append(e.everyPM, int32(len(e.everyPM)))
	}
	subject := e.schema.Local.Newcomer(o)
	e.addLocal(decision, &subject, e.everyPM[:o.Cluster.PMs()])
}

func (e *Encoder) addLocal(decision int32, s *Subject, pms []int32) {
	c, local := s.Cluster, e.schema.Local
	var known *contentions
	if len(local.Wanted) > 0 {
		known = local.contentionsOf(c)
		defer known.mu.Unlock()
	}
	e.addSubject(s)
	nodes := c.Nodes()
	for _, pm := range pms {
		first := int(pm) * nodes
		if c.Fits(first, s.Request) {
			e.addChoices(decision, s, known, first)
		}
		if nodes == 2 && c.Fits(first+1, s.Request) && !c.NodesAlike(first) {
			e.addChoices(decision, s, known, first+1)
		}
	}
}

// addSubject writes the raw inputs that the choices share, in the order of Spec.LocalInputs.
func (e *Encoder) addSubject(s *Subject) {
	record := extend(&e.decisions, e.schema.decisionWidth)[:0]
	for _, r := range e.schema.Resources {
		record = append(record, amount(s.Request.PerNode[r]))
	}
	var split float32
	if s.Request.Split {
		split = 1
	}
	record = append(record, split)
	if s.Watcher == nil {
		return
	}
	review := s.Watcher.Review()
	record = append(record, s.Lasts[:]...)
	for _, r := range e.schema.Resources {
		record = append(record, review.Busy[r], review.Ebb[r])
	}
	_ = append(record, review.Shelter, float32(review.PMsOn))
}

// addChoices adds a column for a legal action, or one for each distinct card that the request may share there.
func (e *Encoder) addChoices(decision int32, s *Subject, known *contentions, action int) {
	c, r := s.Cluster, s.Request
	if len(e.schema.Local.Leftovers) == 0 || !r.SharesCard() {
		e.addChoice(decision, s, known, action, 0)
		return
	}
	from, to := c.UsableCards(action, r)
	cards := c.PMCards(c.PM(action))[from:to]
	for i, free := range cards {
		if free >= r.Size[trace.GPU] && !slices.Contains(cards[:i], free) {
			e.addChoice(decision, s, known, env.OnCard(action, from+i), free)
		}
	}
}

// addChoice writes the raw inputs of one choice, in the order of Spec.LocalInputs.
func (e *Encoder) addChoice(decision int32, s *Subject, known *contentions, choice int, cardFree trace.Quantity) {
	c, local := s.Cluster, e.schema.Local
	action, _ := env.SplitChoice(choice)
	pm := c.PM(action)
	e.addColumn(decision, int32(len(e.nodePicks)), choice)
	record := extend(&e.nodes, e.schema.nodeWidth)[:0]
	own, sibling, machine := c.Free(action), c.Free(c.Sibling(action)), c.Machine(pm)
	for _, r := range e.schema.Resources {
		record = append(record, amount(own[r]), amount(sibling[r]), amount(machine.Capacity[r]))
	}
	if local.Fleet {
		for h := range lifetime.Horizons {
			vms, cores := s.Watcher.Staying(pm, h)
			record = append(record, vms, cores)
		}
		var mates, kin float32
		if latest := s.Watcher.Latest(pm); latest != nil && (latest == s.Request || latest.Size == s.Request.Size) {
			kin = 1
		}
		if pm == s.MatePM {
			mates = float32(s.Mates)
		}
		record = append(record, float32(pm), mates, kin)
	}
	if local.Limits {
		var crowding float32
		if terms := &s.Request.Terms; terms.Limit > 0 {
			crowding = float32(c.InGroup(pm, terms.Group)) / float32(terms.Limit)
		}
		record = append(record, crowding)
	}
	if len(local.Wanted) > 0 {
		record = append(record, known.of(machine, local))
	}
	if local.hasCards() {
		var whole float32
		for _, free := range c.PMCards(pm) {
			if free == trace.Unit {
				whole++
			}
		}
		record = append(record, whole, amount(cardFree))
	}
	for _, table := range local.Leftovers {
		record = append(record, table[cardStep(cardFree-s.Request.Size[trace.GPU])]-table[cardStep(cardFree)])
	}
}
