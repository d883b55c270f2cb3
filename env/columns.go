package env

import (
	"slices"

	"github.com/vmsched/vmsched/env/trace"
)

// Columns that several scenarios use.
var (
	allocations = Column{Name: "allocations", Label: "allocations", Digits: 1, Of: func(o *Outcome) float64 { return float64(o.Allocations) }}
	rejected    = Column{Name: "rejected", Digits: 1, Of: func(o *Outcome) float64 { return float64(o.Rejected) }}
	income      = Column{Name: "income", Label: "income", Digits: 1, Of: func(o *Outcome) float64 { return o.Income }}
	kwh         = Column{Name: "kwh", Label: "kWh", Digits: 3, Of: func(o *Outcome) float64 { return o.KWh }}
)

// Columns returns the figures that a table gives after the objective: the scenario's own, then those of
// every scenario, then those of energy if it is measured.
func (s *Simulator) Columns() []Column {
	columns := append(slices.Clone(s.Traits.Columns), allocations)
	for _, resource := range s.Resources() {
		name := s.Trace.ResourceName(resource)
		label := append([]string{"CPU", "memory", "GPU", "disk"}, name)[min(resource, trace.Extra)]
		columns = append(columns, Column{Name: name + "_rate", Label: label, Digits: 1, Percent: true, Of: func(o *Outcome) float64 {
			return float64(o.Used[resource]) / float64(max(o.Capacity[resource], 1))
		}})
	}
	columns = append(columns, income)
	if s.metered {
		columns = append(columns, s.energyColumns()...)
	}
	for i := range columns {
		if slices.Contains(s.Traits.Unshown, columns[i].Name) {
			columns[i].Label = ""
		}
	}
	return slices.DeleteFunc(columns, func(c Column) bool { return c.Name == s.Traits.Objective.Name })
}

func (s *Simulator) energyColumns() []Column {
	work := func(o *Outcome) float64 { return o.Work }
	columns := []Column{
		kwh,
		{Name: "wh_per_core_hour", Label: "Wh/core-hour", Digits: 3, Of: func(o *Outcome) float64 { return 1000 * o.KWh }, Per: work},
		{Name: "awake_hours", Label: "PM-hours awake", Digits: 2, Of: func(o *Outcome) float64 { return o.AwakeHours }},
		{Name: "core_hours", Of: func(o *Outcome) float64 { return o.CoreHours }},
		{Name: "work", Of: work},
	}
	slows := func(m Machine) bool {
		_, linear := m.Power.(LinearPower)
		return !linear
	}
	if slices.ContainsFunc(s.catalog.machines, slows) {
		lost := func(o *Outcome) float64 { return o.CoreHours - o.Work }
		columns = append(columns, Column{Name: "slowdown", Label: "slowdown", Digits: 2, Percent: true, Of: lost, Per: work})
	}
	return columns
}

// Resources returns those that some PM has.
func (s *Simulator) Resources() []int { return slices.Clone(s.resources) }
