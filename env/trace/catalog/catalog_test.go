package catalog

import (
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
)

// The checksums of content are from sha256sum and git hash-object.
const (
	content        = "hello\n"
	contentSHA256  = "5891b5b522d5df086d0ff0b110fbd9d21bb4fc7163af34d08286a2e846f6be03"
	contentGitBlob = "ce013625030ba8dba906f756967f9e9ca394464a"
)

// serve makes e the only entry, behind a local server and with an empty cache.
func serve(t *testing.T, e Entry, handler http.HandlerFunc) Entry {
	t.Helper()
	for _, variable := range []string{"XDG_CACHE_HOME", "HOME", "LocalAppData"} {
		t.Setenv(variable, t.TempDir())
	}
	server, entries := httptest.NewServer(handler), Entries
	t.Cleanup(func() { server.Close(); Entries = entries })
	e.Name, e.URL = "sample", server.URL
	Entries = []Entry{e}
	return e
}

func answer(text string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, text) }
}

func wantError(t *testing.T, err error, part string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), part) {
		t.Errorf("got error %v, want one with %q", err, part)
	}
}

func TestATraceIsDownloadedOnceAndThenFoundByName(t *testing.T) {
	for _, e := range []Entry{{SHA256: contentSHA256}, {GitBlob: contentGitBlob}} {
		var requests atomic.Int32
		e = serve(t, e, func(w http.ResponseWriter, r *http.Request) { requests.Add(1); answer(content)(w, r) })
		_, err := Resolve("sample")
		wantError(t, err, "vmsched trace fetch sample")
		var bar strings.Builder
		for range 2 {
			if _, err := e.Fetch(t.Context(), &bar); err != nil {
				t.Fatal(err)
			}
		}
		path, err := Resolve("Sample")
		got, _ := os.ReadFile(path)
		if string(got) != content || requests.Load() != 1 || !strings.Contains(bar.String(), "100%") {
			t.Errorf("read %q (%v) after %d requests, with bar %q", got, err, requests.Load(), bar.String())
		}
	}
}

func TestABadDownloadLeavesTheCacheEmpty(t *testing.T) {
	for want, handler := range map[string]http.HandlerFunc{
		"checksum":      answer("jello\n"),
		"e3b0c44298fc1": answer(""),
		"404":           http.NotFound,
		"cut off after 3": func(w http.ResponseWriter, r *http.Request) {
			w.Header().Set("Content-Length", "6")
			answer("hel")(w, r)
		},
		"limit": answer(strings.Repeat("x", maxDownload+1)),
	} {
		e := serve(t, Entry{SHA256: contentSHA256}, handler)
		_, err := e.Fetch(t.Context(), io.Discard)
		wantError(t, err, want)
		path, _ := e.path()
		if files, _ := os.ReadDir(filepath.Dir(path)); len(files) > 0 {
			t.Errorf("%s: the cache holds %v", want, files)
		}
	}
}

func TestADamagedCopyIsRefusedAndFetchedAgain(t *testing.T) {
	e := serve(t, Entry{GitBlob: contentGitBlob}, answer(content))
	path, err := e.Fetch(t.Context(), io.Discard)
	if err != nil {
		t.Fatal(err)
	}
	if err := os.Truncate(path, 2); err != nil {
		t.Fatal(err)
	}
	_, err = Resolve("sample")
	wantError(t, err, "has changed")
	if _, err := e.Fetch(t.Context(), io.Discard); err != nil {
		t.Fatal(err)
	}
	if got, err := Resolve("sample"); got != path {
		t.Errorf("resolved to %q (%v), want %q", got, err, path)
	}
}

func TestAFileComesBeforeAName(t *testing.T) {
	serve(t, Entry{}, http.NotFound)
	t.Chdir(t.TempDir())
	if err := os.WriteFile("sample", nil, 0o600); err != nil {
		t.Fatal(err)
	}
	for _, path := range []string{"sample", "absent.csv"} {
		if got, err := Resolve(path); got != path {
			t.Errorf("%s resolved to %q (%v)", path, got, err)
		}
	}
}

func TestThePinnedChecksumFitsTheRealFile(t *testing.T) {
	file, err := os.ReadFile("../../../../shared/data/Huawei-East-1-lt.csv")
	if err != nil {
		t.Skipf("the real trace is absent: %v", err)
	}
	e, _ := Find("huawei-east-1-lt")
	if err := e.verify(file); err != nil {
		t.Error(err)
	}
}
