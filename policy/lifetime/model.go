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

// Class is a set of VMs with like prospects at their start.
type Class uint8

// Unseen is the class of the VMs whose start was not seen. Its life table is that of all VMs.
const Unseen = Class((len(daysLimits) + 1) * (len(hoursLimits) + 1))

// Classes is the number of classes, Unseen included.
const Classes = int(Unseen) + 1

// prospect holds a VM's chances to stay for hours, and for days. One number would not do: a VM that is
// sure to run until the evening keeps no PM on for long, and one that most likely leaves in a minute may.
type prospect struct{ hours, days float32 }

// The limits that part the classes: of the chance to stay for days, and of that to stay for hours only.
var (
	daysLimits  = [...]float32{0.008, 0.025, 0.07, 0.18, 0.45}
	hoursLimits = [...]float32{0.12, 0.4}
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
type lifeTable [Classes][stages]stageCounts

type stageCounts struct{ began, outlived float32 }

func sigmoid(x float32) float32 { return float32(1 / (1 + math.Exp(float64(-x)))) }

func (m *Model) prospect(c *circumstances) prospect {
	var logOdds, outlives [regressedStages]float32
	for _, row := range c {
		for stage, weight := range &m.rows[row].weights {
			logOdds[stage] += weight
		}
	}
	chance := float32(1)
	for stage, x := range logOdds {
		chance *= sigmoid(x)
		outlives[stage] = chance
	}
	return prospect{hours: (outlives[2] + outlives[3]) / 2, days: (outlives[4] + outlives[5]) / 2}
}

func (p prospect) class() Class {
	byDays, _ := slices.BinarySearch(daysLimits[:], p.days)
	byHours, _ := slices.BinarySearch(hoursLimits[:], p.hours-p.days)
	return Class(byDays*(len(hoursLimits)+1) + byHours)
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

// curve returns that of a class. In a stage that few of its VMs have begun, they are taken to be like all
// VMs. Where those are few too, the stage is taken to be like the one before, but no deadlier than even odds.
func (t *lifeTable) curve(class Class) (c curve) {
	prior := 0.5
	for stage := range c {
		ofAll := t[Unseen][stage].chance(prior, 2)
		c[stage], prior = math.Log(t[class][stage].chance(ofAll, 4)), max(ofAll, 0.5)
	}
	return c
}

// chance returns the share that outlived the stage, had some more VMs with a prior chance begun it.
func (c stageCounts) chance(prior, vms float64) float64 {
	return (float64(c.outlived) + vms*prior) / (float64(c.began) + vms)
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
