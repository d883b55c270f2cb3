package queue

import (
	"bytes"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/fstest"
)

func TestDirectoriesTravelByContent(t *testing.T) {
	t.Parallel()
	s := newSite(t, 0)
	large := bytes.Repeat([]byte("0123456789"), 200_000) // more than a message holds
	want := fstest.MapFS{"empty": {}, "large": {Data: large}, "sub/copy": {Data: large}}
	store, from, to := s.open("a").Store, t.TempDir(), t.TempDir()
	s.check(os.CopyFS(from, want))
	files, err := store.PutDir(t.Context(), from)
	s.check(err)
	if len(files) != 3 || files["large"] != files["sub/copy"] {
		t.Errorf("files %v", files)
	}
	s.check(store.GetDir(t.Context(), files, to))
	for name, file := range want {
		if got, err := fs.ReadFile(os.DirFS(to), name); err != nil || !bytes.Equal(got, file.Data) {
			t.Errorf("%s: %d bytes, %v", name, len(got), err)
		}
	}
}

func TestDownloadsStayInTheirDirectoryAndMatchTheirDigest(t *testing.T) {
	t.Parallel()
	s := newSite(t, ackWait)
	store, parent := s.open("a").Store, t.TempDir()
	digest, err := store.Put(t.Context(), "doc.go")
	s.check(err)
	dir := filepath.Join(parent, "job")
	for _, name := range []string{"../out", "a/../../out", filepath.Join(parent, "out"), "", "."} {
		if err := store.GetDir(t.Context(), Files{name: digest}, dir); err == nil {
			t.Errorf("wrote %q", name)
		}
	}
	if entries, _ := os.ReadDir(parent); len(entries) > 0 {
		t.Errorf("wrote %v", entries)
	}

	_, err = store.conn.js.Publish(t.Context(), store.subject(digest, 0), []byte("something else"))
	s.check(err)
	if err := store.GetDir(t.Context(), Files{"file": digest}, dir); err == nil || !strings.Contains(err.Error(), "digest") {
		t.Errorf("changed content gave %v", err)
	}
}
