package usertest

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/vmsched/vmsched/internal/envtest"
)

var (
	link       = regexp.MustCompile(`\]\(([^):#]*)(?:#([^)]+))?\)`)
	heading    = regexp.MustCompile(`(?m)^#+ (.*)$`)
	notInSlugs = regexp.MustCompile(`[^\pL\pN _-]`)
)

// anchors returns those that GitHub gives to a page's headings.
func anchors(page string) (all []string) {
	for _, match := range heading.FindAllStringSubmatch(page, -1) {
		all = append(all, strings.ReplaceAll(notInSlugs.ReplaceAllString(strings.ToLower(match[1]), ""), " ", "-"))
	}
	return all
}

func TestTheManualsLinksLeadSomewhereAndTheReadmeListsEveryPage(t *testing.T) {
	text := func(path string) string {
		return strings.ReplaceAll(string(envtest.Must(os.ReadFile(path))(t)), "\r", "")
	}
	pages := envtest.Must(filepath.Glob("../../docs/*.md"))(t)
	for _, page := range pages {
		if !strings.Contains(text("../../README.md"), "(docs/"+filepath.Base(page)) {
			t.Errorf("the README does not list %s", page)
		}
	}
	for _, page := range append(pages, "../../README.md", "../../CHANGELOG.md") {
		for _, match := range link.FindAllStringSubmatch(text(page), -1) {
			target, anchor := page, match[2]
			if match[1] != "" {
				target = filepath.Join(filepath.Dir(page), match[1])
			}
			if _, err := os.Stat(target); err != nil || anchor != "" && !slices.Contains(anchors(text(target)), anchor) {
				t.Errorf("%s: %s leads nowhere", page, match[0])
			}
		}
	}
}
