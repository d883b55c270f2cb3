package trace

import (
	"fmt"
	"maps"
	"math"
	"regexp"
	"slices"
)

// Unread stands in place of a column's name to say that no column is to be read for a key.
const Unread = "none"

// Mapping says how to read a file with a row for each VM or PM: a trace, a node list or a state file.
// The zero value reads the usual names of columns, in the units that the file states, or else in cores and GB.
type Mapping struct {
	Sheet     string              `yaml:"sheet,omitempty" doc:"The sheet to read, if the file is a workbook; unset means the first."`
	Columns   []string            `yaml:"columns,omitempty" doc:"Names for the columns, in order, of a file that has no header."`
	ID        []string            `yaml:"id,omitempty" doc:"The column that names a row, or several that do so together."`
	CPU       Measure             `yaml:"cpu,omitempty" doc:"Where the cores come from."`
	Mem       Measure             `yaml:"mem,omitempty" doc:"Where the GB of memory come from."`
	GPU       Measure             `yaml:"gpu,omitempty" doc:"Where the GPUs come from."`
	Disk      Measure             `yaml:"disk,omitempty" doc:"Where the GB of disk come from."`
	Extra     map[string]Measure  `yaml:"extra,omitempty" doc:"Up to four more resources by name, each with the keys of cpu. Its column has its name unless one is given."`
	Count     string              `yaml:"count,omitempty" doc:"The column that gives a row's number of copies."`
	Where     map[string][]string `yaml:"where,omitempty" doc:"Keeps only the rows that have, in each column named, one of the values listed. A star stands for any text."`
	Except    map[string][]string `yaml:"except,omitempty" doc:"Drops the rows that have, in any column named, one of the values listed."`
	Optional  []string            `yaml:"optional,omitempty" doc:"Columns that other keys name, but that a file may lack, as it may lack the values that where lists for them."`
	Thousands string              `yaml:"thousands,omitempty" doc:"The mark that sets off thousands in a number like 1,234 or 1.234: a comma, a point, or any for both."`
	Kilo      int                 `yaml:"kilo,omitempty" doc:"What the suffixes of 512M and 48G count in: 1024 as in Slurm, or 1000 as in Kubernetes. Unset means 1000 after a cell like 2Gi, and else 1024."`
	Round     string              `yaml:"round,omitempty" choices:"down,nearest" doc:"Where a request finer than 1/128,000 goes; unset means down, so that 48 requests of 1/48 fit in 1."`
	Totals    string              `yaml:"totals,omitempty" choices:"auto,none" doc:"Whether rows of totals are looked for; unset means auto."`
}

// Measure takes an amount of one resource from a row: Column × Times ÷ Per.
type Measure struct {
	Column string             `yaml:"column,omitempty" shorthand:"true" doc:"The column that holds the amount, or none."`
	Times  string             `yaml:"times,omitempty" doc:"A second column to multiply the amount by."`
	Per    float64            `yaml:"per,omitempty" doc:"How many of the file's units make one core, GB or GPU, such as 1000 or 1024. Unset means the unit in the header, or 1. A cell's own unit overrules both."`
	Values map[string]float64 `yaml:"values,omitempty" doc:"The numbers that stand for cells such as >24."`
	Match  string             `yaml:"match,omitempty" doc:"A regular expression whose first group picks the amount out of the cell."`
}

func (m Measure) isSet() bool {
	return m.Column != "" || m.Times != "" || m.Per != 0 || len(m.Values) > 0 || m.Match != ""
}

// ExtraNames returns the names of the extra resources, in the order of their positions from Extra on.
func (m *Mapping) ExtraNames() []string { return slices.Sorted(maps.Keys(m.Extra)) }

// measures returns the key and the Measure of each resource, by position.
func (m *Mapping) measures() (keys []string, measures []Measure) {
	keys, measures = slices.Clone(ResourceNames[:]), []Measure{m.CPU, m.Mem, m.GPU, m.Disk}
	for _, name := range m.ExtraNames() {
		keys, measures = append(keys, "extra."+name), append(measures, m.Extra[name])
	}
	return keys, measures
}

func usable(x float64) bool { return x >= 0 && !math.IsInf(x, 0) }

// validate reports the first key of the given section that cannot be right for any file.
func (m *Mapping) validate(section string) error {
	keys, measures := m.measures()
	for r, measure := range measures {
		if !usable(measure.Per) {
			return fmt.Errorf("%s.%s.per is %v; it must be positive", section, keys[r], measure.Per)
		}
		if pattern, err := regexp.Compile(measure.Match); err != nil || measure.Match != "" && pattern.NumSubexp() == 0 {
			return fmt.Errorf("%s.%s.match must be a regular expression with a group, such as gpu=(\\d+)", section, keys[r])
		}
	}
	for _, name := range ResourceNames {
		if _, taken := m.Extra[name]; taken {
			return fmt.Errorf("%s.extra.%s has the name of a built-in resource; set %[1]s.%[2]s instead", section, name)
		}
	}
	switch {
	case len(keys) > Resources:
		return fmt.Errorf("%s.extra names %d resources; the limit is %d", section, len(m.Extra), Resources-Extra)
	case !slices.Contains([]string{"", ",", ".", "any"}, m.Thousands):
		return fmt.Errorf(`%s.thousands is %q; it must be ",", "." or any (spaces and apostrophes need no key)`, section, m.Thousands)
	case m.Kilo != 0 && m.Kilo != 1000 && m.Kilo != 1024:
		return fmt.Errorf("%s.kilo is %d; it must be 1000 or 1024", section, m.Kilo)
	}
	return nil
}
