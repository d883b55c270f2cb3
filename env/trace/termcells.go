package trace

import (
	"slices"
	"strings"

	"github.com/vmsched/vmsched/internal/sheet"
)

// TermColumns names the columns that hold a VM's Terms.
type TermColumns struct {
	Group  string `yaml:"group,omitempty" doc:"The column of groups: the tenant, service or owner of a VM."`
	Limit  string `yaml:"limit,omitempty" doc:"The column that gives the most VMs of the group that a PM may hold; 0 or less is no limit."`
	Labels string `yaml:"labels,omitempty" doc:"The column of the labels that a VM accepts, with a bar between them. Its PM must have one."`
	Split  string `yaml:"split,omitempty" doc:"The column that says whether a VM is split over two NUMA nodes. It overrules double_thr."`
	Pinned string `yaml:"pinned,omitempty" doc:"The column that says whether a VM may not be moved."`
}

type termReader struct {
	group, limit, labels, split, pinned sheet.Column
	any                                 bool
}

// FindTerms finds the columns that Terms reads.
func (t *Table) FindTerms(names TermColumns) {
	r := termReader{
		group: t.Find("group", names.Group, "group"), labels: t.Find("labels", names.Labels, "labels|accepts"),
		split: t.Find("split", names.Split, "split"), pinned: t.Find("pinned", names.Pinned, "pinned"), limit: sheet.Absent,
	}
	if r.group != sheet.Absent || names.Limit != "" {
		r.limit = t.Find("limit", names.Limit, "limit|max_per_pm|max_per_host|max_per_node")
	}
	if r.group == sheet.Absent && r.limit != sheet.Absent {
		t.Fail(r.limit, "a limit needs a group; set %s.group", t.Section)
	}
	r.any = max(r.group, r.labels, r.split, r.pinned) != sheet.Absent
	t.terms = r
}

// Terms returns the terms of the VM in the current row.
func (t *Table) Terms() (terms Terms) {
	r := &t.terms
	if !r.any {
		return terms
	}
	if !t.Missing(r.group) {
		terms.Group = t.Text(r.group)
	}
	if terms.Group != "" && !t.Missing(r.limit) {
		terms.Limit = max(t.Int(r.limit), 0)
	}
	if t.Flag("split", r.split) {
		terms.Split = SplitAlways
	} else if !t.Missing(r.split) {
		terms.Split = SplitNever
	}
	terms.Accepts, terms.Pinned = t.Labels(r.labels), t.Flag("pinned", r.pinned)
	return terms
}

// Flag reports whether the cell in column c, which a key has found, says yes. An empty one says no.
func (t *Table) Flag(key string, c sheet.Column) bool {
	if t.Missing(c) {
		return false
	}
	switch strings.ToLower(t.Cell(c)) {
	case "1", "1.0", "true", "t", "yes", "y", "x":
		return true
	case "0", "0.0", "false", "f", "no", "n":
	default:
		t.Fail(c, "%.40q is neither true nor false; set %s.%s to another column, or to none", t.Cell(c), t.Section, key)
	}
	return false
}

// Labels returns the labels in column c, which have bars between them. Where there is neither a bar
// nor an equals sign, commas or semicolons do too.
func (t *Table) Labels(c sheet.Column) Labels {
	if t.Missing(c) {
		return ""
	}
	cell, marks := t.Text(c), "|"
	if !strings.ContainsAny(cell, "|=") {
		marks = ",;"
	}
	return NewLabels(strings.FieldsFunc(cell, func(c rune) bool { return strings.ContainsRune(marks, c) })...)
}

// NewLabels returns the set of the given labels. Equal sets are equal strings.
func NewLabels(labels ...string) Labels {
	var set []string
	for _, label := range Labels(strings.Join(labels, "|")).List() {
		if label = strings.TrimSpace(label); label != "" {
			set = append(set, label)
		}
	}
	slices.Sort(set)
	return Labels(strings.Join(slices.Compact(set), "|"))
}
