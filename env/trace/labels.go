package trace

import "strings"

// Satisfy reports whether a PM with these labels suits a VM that accepts the given ones: they have one
// in common, or the VM names none.
func (l Labels) Satisfy(accepted Labels) bool {
	if accepted == "" {
		return true
	}
	for wanted := range strings.SplitSeq(string(accepted), "|") {
		for label := range strings.SplitSeq(string(l), "|") {
			if label == wanted && label != "" {
				return true
			}
		}
	}
	return false
}
