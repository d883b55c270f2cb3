// Package lifetime estimates how long VMs will run, from the past alone.
//
// A regression gives each new VM a chance to outlive each of a few ages, from its flavour, its group,
// its place in a batch, the time of day and what has become of similar VMs lately. Those chances put it
// in one of a few classes. A life table for each class then gives the chance that the VM runs on from
// any age, so the estimate changes as the VM ages.
//
// Both parts learn whenever a VM reaches one of the ages, or would have. So a VM that is still running
// counts for all the ages that it has passed, and for no others. They go on learning on a live cluster.
package lifetime

import (
	"math"
	"slices"

	"github.com/vmsched/vmsched/env/trace"
)

const (
	minute = 60 * trace.Second
	hour   = 60 * minute
	day    = 24 * hour
)

// ages holds the ends of the stages of a life. The regression covers the first regressedStages.
var ages = [stages]trace.Time{400 * trace.Second, 30 * minute, 2 * hour, 6 * hour, 18 * hour, 54 * hour, 162 * hour, 486 * hour}

const (
	stages          = 8
	regressedStages = 6
	rowBits         = 14
	learningRate    = 0.1
	// At each observation, what came before keeps this share of its weight.
	regressionMemory = 0.99999
	tableMemory      = 0.9998
)

// Class is a set of VMs with like prospects at their start. A higher class lives longer, up to Unseen.
type Class uint8

// Unseen is the class of the VMs whose start was not seen. Its life table is that of all VMs.
const Unseen Class = 8

// Classes is the number of classes, Unseen included.
const Classes = int(Unseen) + 1

// A VM's prospect is the mean of its chances to outlive the ages, with these weights. The limits part the classes.
var (
	prospectWeights = [regressedStages]float32{0, 0.05, 0.15, 0.25, 0.35, 0.2}
	classLimits     = [Unseen - 1]float32{0.015, 0.03, 0.06, 0.12, 0.22, 0.4, 0.65}
)

// Model is what has been learned about lifetimes. The zero value knows nothing.
// A [Watcher] learns on a copy, so a Model does not change and goroutines may share it.
type Model struct {
	rows  [1 << rowBits]row
	table lifeTable
}

// row is one circumstance's part in the log-odds of outliving each stage, with AdaGrad's sums of squares.
type row struct{ weights, squares [regressedStages]float32 }

// lifeTable counts, by class and stage, the VMs that began the stage and those that outlived it.
type lifeTable [Classes][stages]struct{ began, outlived float32 }

func sigmoid(x float32) float32 { return float32(1 / (1 + math.Exp(float64(-x)))) }

// prospect returns a number from 0 to 1 that is higher for a VM that is likely to run for longer.
func (m *Model) prospect(c *circumstances) (prospect float32) {
	var logOdds [regressedStages]float32
	for _, row := range c {
		for stage, weight := range &m.rows[row].weights {
			logOdds[stage] += weight
		}
	}
	chance := float32(1)
	for stage, x := range logOdds {
		chance *= sigmoid(x)
		prospect += prospectWeights[stage] * chance
	}
	return prospect
}

func classOf(prospect float32) Class {
	class, _ := slices.BinarySearch(classLimits[:], prospect)
	return Class(class)
}

// learn takes in whether a VM that began a stage outlived it.
func (m *Model) learn(vm *pupil, stage int, outlived bool) {
	var outcome float32
	if outlived {
		outcome = 1
	}
	for _, class := range [...]Class{vm.class, Unseen} {
		counts := &m.table[class][stage]
		counts.began = counts.began*tableMemory + 1
		counts.outlived = counts.outlived*tableMemory + outcome
	}
	if stage >= regressedStages {
		return
	}
	var logOdds float32
	for _, row := range &vm.circumstances {
		logOdds += m.rows[row].weights[stage]
	}
	gradient := vm.weight * (outcome - sigmoid(logOdds))
	for _, at := range &vm.circumstances {
		row := &m.rows[at]
		row.squares[stage] = row.squares[stage]*regressionMemory + gradient*gradient
		row.weights[stage] += learningRate * gradient / float32(math.Sqrt(float64(1+row.squares[stage])))
	}
}

// curve holds the logarithm of the chance to outlive each stage, once it is begun.
type curve [stages]float64

// curve returns that of a class. A stage that few VMs have begun is taken to be like the one before,
// but no deadlier than even odds.
func (t *lifeTable) curve(class Class) (c curve) {
	const priorVMs = 2
	prior := 0.5
	for stage, counts := range t[class] {
		chance := (float64(counts.outlived) + priorVMs*prior) / (float64(counts.began) + priorVMs)
		c[stage], prior = math.Log(chance), max(chance, 0.5)
	}
	return c
}

// progress says how much of each stage lies before an age. The last stage has no end.
type progress [stages]float64

// progressAt measures on a logarithmic scale, since within a stage the young leave sooner.
func progressAt(age trace.Time) (p progress) {
	scale := func(t trace.Time) float64 { return math.Log(t.Seconds() + 100) }
	var start trace.Time
	for stage, end := range ages {
		if age <= end || stage == stages-1 {
			p[stage] = (scale(age) - scale(start)) / (scale(end) - scale(start))
			break
		}
		p[stage], start = 1, end
	}
	return p
}

// survival returns the chance that a VM that has come as far as from gets as far as to.
func (c *curve) survival(from, to *progress) float64 {
	var sum float64
	for stage, logChance := range c {
		sum += logChance * (to[stage] - from[stage])
	}
	return math.Exp(sum)
}

// Survival returns the chance that a VM of a class and an age is still running after a further time.
func (m *Model) Survival(class Class, age, further trace.Time) float64 {
	c, from, to := m.table.curve(class), progressAt(max(age, 0)), progressAt(max(age, 0)+further)
	return c.survival(&from, &to)
}
