package features

import (
	"slices"

	"github.com/vmsched/vmsched/env"
	"github.com/vmsched/vmsched/env/trace"
	"github.com/vmsched/vmsched/internal/kernel"
)

// NoAction marks a choice that cannot be made: an illegal action, or a PM as it stands.
const NoAction = -1

// likeness joins the PMs that no feature tells apart.
var likeness = &env.Likeness{Key: (*env.Cluster).Fingerprint}

// Batch holds encoded decisions.
type Batch struct {
	Records kernel.Matrix
	Offsets []int32 // decision d has the choices from Offsets[d] up to Offsets[d+1]
	Actions []int32 // by choice: the cluster's action, or NoAction
}

// Encoder encodes observations. It belongs to one goroutine and reuses its memory.
type Encoder struct {
	schema             *Schema
	batch              Batch
	features, measures machine

	nodes, decisions         []float32 // records of raw inputs
	nodePicks, decisionPicks []int32   // by column
	weights, bases           []float32 // by column of an afterstate

	distinct    []env.Alike
	pmOffsets   []int32 // by decision, into distinct
	pmPicks     []int32 // by distinct PM
	sorted      env.Sorted
	legal       []bool // by action
	shortlisted struct{ free, capacity trace.Vector }
	everyPM     []int32 // 0, 1, 2 and so on
}

// NewEncoder returns an encoder.
func (s *Schema) NewEncoder() *Encoder {
	return &Encoder{schema: s, features: machine{program: s.features}, measures: machine{program: s.measures}}
}

// Encode returns the decisions for observations that suit the spec. They hold until the next call.
func (e *Encoder) Encode(observations []*env.Observation) *Batch {
	schema, b := e.schema, &e.batch
	e.begin()
	for d, o := range observations {
		switch {
		case schema.Local != nil:
			e.addEveryPM(int32(d), o)
		case !schema.Flat:
			e.addShared(int32(d), o)
		case schema.Afterstate:
			e.addFlatAfterstates(o)
		default:
			e.addFlat(o)
		}
		b.Offsets = append(b.Offsets, int32(len(b.Actions)))
	}
	return e.finish()
}

func (e *Encoder) begin() {
	b := &e.batch
	b.Offsets, b.Actions = append(b.Offsets[:0], 0), b.Actions[:0]
	e.nodes, e.decisions, e.nodePicks, e.decisionPicks = e.nodes[:0], e.decisions[:0], e.nodePicks[:0], e.decisionPicks[:0]
	e.weights, e.bases = e.weights[:0], e.bases[:0]
	e.distinct, e.pmOffsets, e.pmPicks = e.distinct[:0], append(e.pmOffsets[:0], 0), e.pmPicks[:0]
}

// finish computes the features from the raw inputs.
func (e *Encoder) finish() *Batch {
	schema, b := e.schema, &e.batch
	if schema.totals > 0 {
		e.sumOverPMs()
	}
	e.features.prepare(len(e.decisionPicks))
	if !schema.Flat {
		e.features.load(schema.Width, e.nodes, schema.nodeWidth, e.nodePicks)
	}
	e.features.load(schema.Width+schema.nodeWidth, e.decisions, schema.decisionWidth, e.decisionPicks)
	b.Records = rowsOf(&e.features.matrix, 0, schema.Width)
	if schema.Afterstate {
		e.markAfterstates()
	} else if schema.Flat {
		e.markLegal()
	}
	e.features.run()
	return b
}

func amount(q trace.Quantity) float32 { return float32(float64(q) * (1 / float64(trace.Unit))) }

// extend makes room for a record at the end of records, and returns it.
func extend[T any](records *[]T, width int) []T {
	n := len(*records)
	*records = slices.Grow(*records, width)[:n+width]
	return (*records)[n:]
}

// addDecision starts a record of a decision's raw inputs, and returns the part that is left to fill.
func (e *Encoder) addDecision(o *env.Observation, seen pool) []float32 {
	record := extend(&e.decisions, e.schema.decisionWidth)
	for _, r := range e.schema.Resources {
		record[2], record[1], record[0] = amount(seen.capacity[r]), amount(seen.free[r]), amount(o.Request.PerNode[r])
		record = record[3:]
	}
	record[0], record[1] = 0, float32(seen.pms)
	if o.Request.Split {
		record[0] = 1
	}
	return record[2:]
}

// distinctActions reports which nodes of a PM are worth trying: the legal ones, and only the first of two alike.
func distinctActions(o *env.Observation, first int) (node0, node1 bool) {
	c := o.Cluster
	return o.Legal(first), c.Nodes() == 2 && o.Legal(first+1) && !c.NodesAlike(first)
}

func (e *Encoder) addShared(decision int32, o *env.Observation) {
	schema, c := e.schema, o.Cluster
	from, seen := len(e.distinct), wholePool(c)
	if c.Elastic() {
		seen = e.addShortlist(o)
	} else {
		e.distinct = likeness.AppendDistinct(e.distinct, c, o.Request)
	}
	e.addDecision(o, seen)
	e.pmOffsets = append(e.pmOffsets, int32(len(e.distinct)))
	for _, alike := range e.distinct[from:] {
		// Each PM has two records, one as seen from each node.
		pick, first := int32(2*len(e.pmPicks)), int(alike.PM)*c.Nodes()
		e.pmPicks = append(e.pmPicks, pick)
		record := extend(&e.nodes, 2*schema.nodeWidth)
		own := c.Free(first)
		sibling := c.Free(c.Sibling(first))
		capacity := c.Capacity(int(alike.PM))
		mirror := record[schema.nodeWidth:]
		for i, r := range schema.Resources {
			a, b, size := amount(own[r]), amount(sibling[r]), amount(capacity[r])
			*(*[3]float32)(record[3*i:]) = [3]float32{a, b, size}
			*(*[3]float32)(mirror[3*i:]) = [3]float32{b, a, size}
		}
		record[schema.nodeWidth-1], mirror[schema.nodeWidth-1] = float32(alike.PM), float32(alike.PM)
		if schema.Afterstate {
			e.addColumn(decision, pick, NoAction)
			e.addAfterstate(float32(alike.Count)/float32(seen.pms), len(e.pmPicks)-1-from)
		}
	}
	for i, alike := range e.distinct[from:] {
		first := int(alike.PM) * c.Nodes()
		node0, node1 := distinctActions(o, first)
		for node, distinct := range [2]bool{node0, node1} {
			if distinct {
				e.addColumn(decision, int32(2*(from+i)+node), first+node)
				if schema.Afterstate {
					e.addAfterstate(1/float32(seen.pms), i)
				}
			}
		}
	}
}

func (e *Encoder) addColumn(decision, node int32, action int) {
	e.decisionPicks, e.nodePicks = append(e.decisionPicks, decision), append(e.nodePicks, node)
	e.batch.Actions = append(e.batch.Actions, int32(action))
}

func (e *Encoder) addAfterstate(weight float32, base int) {
	e.weights, e.bases = append(e.weights, weight), append(e.bases, float32(base))
}

// sumOverPMs computes the totals, which end each decision's record.
func (e *Encoder) sumOverPMs() {
	schema := e.schema
	e.measures.prepare(len(e.pmPicks))
	e.measures.load(schema.Width, e.nodes, schema.nodeWidth, e.pmPicks)
	e.measures.run()
	for t := range schema.totals {
		measure, at := e.measures.matrix.Row(1+t), schema.decisionWidth-schema.totals+t
		pm := 0
		for _, end := range e.pmOffsets[1:] {
			var sum float32
			for ; pm < int(end); pm++ {
				sum += measure[pm] * float32(e.distinct[pm].Count)
			}
			e.decisions[at] = sum
			at += schema.decisionWidth
		}
	}
}

func (e *Encoder) markAfterstates() {
	schema := e.schema
	weights, bases := schema.Afterstates(&e.batch.Records)
	copy(weights, e.weights)
	copy(bases, e.bases)
	markActions(e.features.matrix.Row(schema.Width+schema.nodeWidth+schema.decisionWidth), e.batch.Actions, 1)
}

func (e *Encoder) markLegal() {
	mask := e.schema.Mask(&e.batch.Records)
	for slot := range mask.Rows {
		markActions(mask.Row(slot), e.batch.Actions[slot:], mask.Rows)
	}
}

// markActions sets each entry of row to 1 where every step-th of actions can be chosen, else to 0.
func markActions(row []float32, actions []int32, step int) {
	for j := range row {
		row[j] = float32(1 + actions[j*step]>>31)
	}
}
