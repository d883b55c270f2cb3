package trace

import "strings"

// Terms is what a VM asks for besides resources. The zero value asks for nothing.
type Terms struct {
	// Group names the tenant, service or owner that the VM belongs to.
	Group string
	// Limit, if positive, keeps the VM off any PM that holds this many VMs of its group.
	Limit int
	// Accepts, if not empty, keeps the VM off any PM that has none of these labels.
	Accepts Labels
	Split   Splitting
	// Pinned keeps the VM from being moved.
	Pinned bool
}

// Splitting says whether a VM takes half of each resource from both nodes of a two-node PM.
type Splitting int8

// The kinds of Splitting.
const (
	SplitByMemory Splitting = iota // if its memory is above the cluster's threshold
	SplitAlways
	SplitNever
)

// Labels is a set of labels with a bar between them, such as "T4|V100".
type Labels string

// List returns the labels.
func (l Labels) List() []string {
	return strings.FieldsFunc(string(l), func(r rune) bool { return r == '|' })
}

// termsSet numbers distinct terms. The zero value of Terms has number 0.
type termsSet struct {
	others  []Terms
	numbers map[Terms]int32
}

func (s *termsSet) add(terms Terms) int32 {
	if terms == (Terms{}) {
		return 0
	}
	if s.numbers == nil {
		s.numbers = map[Terms]int32{}
	}
	number := s.numbers[terms]
	if number == 0 {
		s.others = append(s.others, terms)
		number = int32(len(s.others))
		s.numbers[terms] = number
	}
	return number
}

func (s *termsSet) list() []Terms { return append([]Terms{{}}, s.others...) }
