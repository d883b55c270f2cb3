package trace

import "slices"

// Has reports whether the set holds a label.
func (l Labels) Has(label string) bool {
	for start, end := 0, len(label); end <= len(l); start, end = start+1, end+1 {
		whole := (start == 0 || l[start-1] == '|') && (end == len(l) || l[end] == '|')
		if whole && string(l[start:end]) == label {
			return true
		}
	}
	return false
}

// Satisfy reports whether a PM with these labels suits a VM that accepts the given ones: they have one
// in common, or the VM names none.
func (l Labels) Satisfy(accepted Labels) bool {
	return accepted == "" || slices.ContainsFunc(accepted.List(), l.Has)
}
