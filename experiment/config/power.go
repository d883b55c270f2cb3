package config

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/vmsched/vmsched/energy"
	"github.com/vmsched/vmsched/env"
	"github.com/vmsched/vmsched/env/trace"
	"github.com/vmsched/vmsched/internal/settings"
)

// Power is the power model of a type of PM: a straight line, or measurements.
type Power struct {
	Sleep     float64       `yaml:"sleep" range:"0,1e9" doc:"The watts of an empty PM."`
	Idle      float64       `yaml:"idle,omitempty" range:"0,1e9" doc:"The watts of a PM that is awake with no CPU allocated."`
	Peak      float64       `yaml:"peak,omitempty" range:"0,1e9" doc:"The watts with all its CPU allocated."`
	Profile   settings.Path `yaml:"profile,omitempty" doc:"A CSV file of measurements, in place of points."`
	Points    []PowerPoint  `yaml:"points,omitempty" doc:"Measurements at every combination of some utilisations, in place of idle and peak."`
	Tolerance *float64      `yaml:"tolerance,omitempty" range:"0,1" doc:"The share of their speed that VMs may lose at the optimal point of the measurements; unset means 0.05."`
	Optimal   Utilization   `yaml:"optimal,omitempty" doc:"The optimal point, in place of the one derived. A resource that is left out does not count."`
}

// Utilization holds an allocated share of each resource.
type Utilization struct {
	CPU  float64 `yaml:"cpu" range:"0,1" doc:"The allocated share of the CPU."`
	Mem  float64 `yaml:"mem,omitempty" range:"0,1" doc:"The allocated share of the memory."`
	GPU  float64 `yaml:"gpu,omitempty" range:"0,1" doc:"The allocated share of the GPUs."`
	Disk float64 `yaml:"disk,omitempty" range:"0,1" doc:"The allocated share of the disk."`
}

func (u Utilization) shares() [trace.Resources]float64 {
	return [trace.Resources]float64{u.CPU, u.Mem, u.GPU, u.Disk}
}

// PowerPoint is one measurement of a PM.
type PowerPoint struct {
	Utilization `yaml:",inline"`
	Watts       float64 `yaml:"watts" range:"0," doc:"The power drawn."`
	Throughput  float64 `yaml:"throughput" range:"0," doc:"The work that the whole PM does in a second, in any unit."`
}

const defaultTolerance = 0.05

// resolve reads the profile into the points, and lists it in c. A nil Power stands for no model.
func (p *Power) resolve(c *Cluster) error {
	if p == nil {
		return nil
	}
	if p.Tolerance == nil && (p.Profile != "" || len(p.Points) > 0) {
		p.Tolerance = new(defaultTolerance)
	}
	if p.Profile == "" {
		return nil
	}
	points, reading, err := energy.ReadPoints(string(p.Profile))
	if err != nil {
		return err
	}
	if _, err := energy.NewProfile(points, *p.Tolerance); err != nil {
		return fmt.Errorf("%s: %w", p.Profile, err)
	}
	c.readings = append(c.readings, reading)
	p.Profile, p.Points = "", make([]PowerPoint, len(points))
	for i, point := range points {
		u := point.Utilization
		p.Points[i] = PowerPoint{Utilization{u[trace.CPU], u[trace.Mem], u[trace.GPU], u[trace.Disk]}, point.Watts, point.Throughput}
	}
	return nil
}

func (p *Power) model() (env.PowerModel, error) {
	switch {
	case p == nil:
		return nil, nil
	case len(p.Points) > 0:
		return p.profile()
	case p.Peak <= 0 || p.Peak < p.Idle || p.Idle < p.Sleep:
		return nil, errors.New("give a profile, or watts that do not fall from sleep to idle to a positive peak")
	}
	return env.LinearPower{Sleep: p.Sleep, Idle: p.Idle, Peak: p.Peak, Optimum: p.Optimal.shares()}, nil
}

func (p *Power) profile() (env.PowerModel, error) {
	points := make([]energy.Point, len(p.Points))
	for i, point := range p.Points {
		points[i] = energy.Point{Utilization: point.shares(), Watts: point.Watts, Throughput: point.Throughput}
	}
	profile, err := energy.NewProfile(points, *cmp.Or(p.Tolerance, new(defaultTolerance)))
	if err != nil {
		return nil, err
	}
	profile.Sleep, profile.Optimum = p.Sleep, cmp.Or(p.Optimal.shares(), profile.Optimum)
	return profile, nil
}
