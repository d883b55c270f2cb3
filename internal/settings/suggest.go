package settings

import (
	"fmt"
	"strings"
	"unicode/utf8"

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

// nearest returns the known name that name is most likely a slip or short for, or "".
func nearest(name string, known []string) (best string) {
	const longestName = 80
	length := utf8.RuneCountInString(name)
	if length > longestName {
		return ""
	}
	least := max(length/3, min(length-1, 2)) + 1
	for _, candidate := range known {
		if length > 1 && initials(candidate) == fold(name) {
			return candidate
		}
		if distance := levenshtein.ComputeDistance(fold(name), fold(candidate)); distance < least {
			best, least = candidate, distance
		}
	}
	return best
}

// initials returns lr for learning_rate.
func initials(key string) (letters string) {
	for word := range strings.SplitSeq(fold(key), "_") {
		letters += word[:min(len(word), 1)]
	}
	return letters
}

// fold makes the spellings of a key equal.
func fold(key string) string {
	return strings.ToLower(strings.ReplaceAll(strings.TrimSpace(key), "-", "_"))
}
