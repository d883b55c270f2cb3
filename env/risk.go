package env

import (
	"math"
	"math/bits"

	"github.com/vmsched/vmsched/env/trace"
)

// Risk is measured after every training step, so it counts for all flavours at once: each flavour
// has one byte of a few words.
const (
	riskWords   = 2
	riskFlavors = 8 * riskWords
	longestRun  = 8 // the bits of a byte
	everyByte   = 0x0101010101010101
)

// repeatChance is the chance that a run of one flavour goes on.
const repeatChance = 0.7

type perFlavor [riskWords]uint64

// fitTable tells how many requests of each flavour fit into an amount of one resource:
// bit n of a flavour's byte is set if more than n do.
type fitTable struct {
	resource uint
	perUnit  float64 // rows
	rows     []perFlavor
}

func newFitTable(resource int, sizes []trace.Quantity) fitTable {
	const mostRows = 4096 // past these, amounts are rounded down
	var step, largest trace.Quantity
	for _, size := range sizes {
		largest = max(largest, size)
		for size > 0 {
			step, size = size, step%size
		}
	}
	step = max(step, longestRun*largest/mostRows, 1)
	t := fitTable{uint(resource), (1 + 1e-12) / float64(step), make([]perFlavor, (longestRun*largest+step-1)/step+1)}
	for row := range t.rows {
		for f, size := range sizes {
			fit := trace.Quantity(longestRun)
			if size > 0 {
				fit = min(fit, trace.Quantity(row)*step/size)
			}
			t.rows[row][f/8] |= (1<<fit - 1) << (f % 8 * 8)
		}
	}
	return t
}

// fitting returns the bits of a fitTable for all resources together.
func fitting(tables []fitTable, free *trace.Vector) (low, high uint64) {
	low, high = math.MaxUint64, math.MaxUint64
	for i := range tables {
		t := &tables[i]
		row := &t.rows[min(int(float64(free[t.resource%trace.Resources])*t.perUnit), len(t.rows)-1)]
		low, high = low&row[0], high&row[1]
	}
	return low, high
}

// riskModel holds the common flavours of the training split, arriving in runs of geometric length.
type riskModel struct {
	onNode, onPool []fitTable
	split          perFlavor // all bits of the flavours that are split
	// longer holds, by flavour, the weight of a run of more than n requests.
	longer [riskFlavors][2 * longestRun]float32
}

func (s *Simulator) newRiskModel() *riskModel {
	m, flavors := new(riskModel), s.CommonFlavors(riskFlavors)
	for r := range trace.Resources {
		var onNode, onPool []trace.Quantity
		needed := r == trace.CPU
		for _, f := range flavors {
			onNode, onPool, needed = append(onNode, f.PerNode[r]), append(onPool, f.Size[r]), needed || f.Size[r] > 0
		}
		if needed {
			m.onNode, m.onPool = append(m.onNode, newFitTable(r, onNode)), append(m.onPool, newFitTable(r, onPool))
		}
	}
	for i, f := range flavors {
		if f.Split {
			m.split[i/8] |= 0xff << (i % 8 * 8)
		}
		weight := f.Share
		if s.Scenario.Release {
			// A pool that holds a large VM has room to go on for long, so failing at one costs more.
			const typicalNodes = 0.1
			weight *= math.Pow(Bulk(f.Size, s.Scenario.LargestNode())/typicalNodes, 1.5)
		}
		for n := range longestRun {
			m.longer[i][n] = float32(weight * math.Pow(repeatChance, float64(n)))
		}
	}
	return m
}

// ones counts the set bits of each byte.
func ones(x uint64) uint64 {
	x -= x >> 1 & (0x55 * everyByte)
	x = x&(0x33*everyByte) + x>>2&(0x33*everyByte)
	return (x + x>>4) & (0x0f * everyByte)
}

// addSlots adds a PM's slots to the counts in each byte of total. A count stops growing at 64 or more.
func addSlots(total, node0, node1, split uint64) uint64 {
	full := total >> 6 & everyByte * 0xff
	return total + (ones(node0&(node1|^split))+ones(node1&^split))&^full
}

// Risk returns what the scenario fears of the cluster as it stands: mostly the weighted chance that the
// next run of requests would fit its pooled resources but not its PMs.
func (e *Env) Risk() float64 { return e.sim.rules.risk(e) }

func (e *Env) fragmentationRisk() float64 {
	c, m := &e.cluster, e.sim.riskModel()
	var slots, pooled perFlavor
	for action := 0; action < len(c.free); action += c.Nodes() {
		var low1, high1 uint64
		low0, high0 := fitting(m.onNode, &c.free[action])
		if c.shift == 1 {
			low1, high1 = fitting(m.onNode, &c.free[action+1])
		}
		slots[0], slots[1] = addSlots(slots[0], low0, low1, m.split[0]), addSlots(slots[1], high0, high1, m.split[1])
	}
	pooled[0], pooled[1] = fitting(m.onPool, &c.total.free)
	var risk float32
	for f := range riskFlavors {
		onPool := bits.OnesCount8(uint8(pooled[f/8] >> (f % 8 * 8)))
		onPMs := min(int(uint8(slots[f/8]>>(f%8*8))), onPool)
		risk += m.longer[f][onPMs&15] - m.longer[f][onPool&15]
	}
	return float64(risk)
}
