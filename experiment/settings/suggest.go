package settings

import (
	"fmt"
	"strings"

	"github.com/agnivade/levenshtein"
)

// Unknown returns the error for a name that is not among the known ones of its kind. It offers the
// nearest, or all if none is near.
func Unknown(kind, name string, known []string) error {
	if near := nearest(name, known); near != "" {
		return fmt.Errorf("unknown %s %.80q; did you mean %s?", kind, name, near)
	}
	return fmt.Errorf("unknown %s %.80q; choose from %s", kind, name, strings.Join(known, ", "))
}

// nearest returns the known name that name is most likely a slip for, or "".
func nearest(name string, known []string) (best string) {
	const longestName = 80
	if len(name) > longestName {
		return ""
	}
	least := max(len(name)/3, min(len(name)-1, 2)) + 1
	for _, candidate := range known {
		if distance := levenshtein.ComputeDistance(fold(name), fold(candidate)); distance < least {
			best, least = candidate, distance
		}
	}
	return best
}

// fold makes the spellings of a key equal.
func fold(key string) string {
	return strings.ToLower(strings.ReplaceAll(strings.TrimSpace(key), "-", "_"))
}
