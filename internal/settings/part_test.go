package settings

import (
	"path/filepath"
	"testing"
)

func TestAConfinedLayerNamesOnlyFilesInItsDirectory(t *testing.T) {
	dir := t.TempDir()
	for value, allowed := range map[string]bool{"a/b.csv": true, "bare-name": true, "../b.csv": false, "a/../..": false, dir: false} {
		var got struct {
			Path Path
			Name Name
		}
		for _, key := range []string{"path", "name"} {
			if err := new(Decoder).Decode(&got, "", Value("job", value).Under(key).Within(dir)); (err == nil) != allowed {
				t.Errorf("%s: %s gave %v", key, value, err)
			}
		}
		if want := filepath.Join(dir, value); allowed && (string(got.Path) != want || string(got.Name) != want) {
			t.Errorf("%s became %+v", value, got)
		}
	}
}
