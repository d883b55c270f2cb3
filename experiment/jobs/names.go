package jobs

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"
)

var unsafeRuns = regexp.MustCompile(`[^A-Za-z0-9_]+`)

// safeName returns text as a short name for a file on any system.
func safeName(text string) string {
	const longest = 80
	name := unsafeRuns.ReplaceAllString(text, "-")
	return cmp.Or(strings.Trim(name[:min(len(name), longest)], "-"), "unnamed")
}

// Names holds the names that files in one directory have taken.
type Names []string

// Take returns a safe form of text, with a number after it if that is taken in any letter case.
func (n *Names) Take(text string) string {
	name := safeName(text)
	for i := 2; slices.ContainsFunc(*n, func(taken string) bool { return strings.EqualFold(taken, name) }); i++ {
		name = fmt.Sprintf("%s-%d", safeName(text), i)
	}
	*n = append(*n, name)
	return name
}
