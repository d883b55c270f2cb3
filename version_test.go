package vmsched

import (
	"go/parser"
	"go/token"
	"io/fs"
	"strconv"
	"strings"
	"testing"
)

// TestTheVersionCoversAllThatTrainingImports fails when a new package needs a place in sources.
func TestTheVersionCoversAllThatTrainingImports(t *testing.T) {
	harmless := map[string]bool{
		"configs": true, "internal/chart": true, "internal/table": true, "internal/tensorboard": true, "internal/settings": true,
		"experiment": true, "env/trace/catalog": true, "internal/atomicfile": true, "internal/parallel": true, "internal/progress": true,
	}
	err := fs.WalkDir(sources, ".", func(name string, _ fs.DirEntry, _ error) error {
		if !strings.HasSuffix(name, ".go") || strings.HasSuffix(name, "_test.go") {
			return nil
		}
		file, err := parser.ParseFile(token.NewFileSet(), name, nil, parser.ImportsOnly)
		if err != nil {
			return err
		}
		for _, spec := range file.Imports {
			path, _ := strconv.Unquote(spec.Path.Value)
			if dir, own := strings.CutPrefix(path, module+"/"); own && !harmless[dir] {
				if _, err := sources.ReadDir(dir); err != nil {
					t.Errorf("%s imports %s, which the version does not cover", name, dir)
				}
			}
		}
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
}
