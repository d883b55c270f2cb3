package catalog

import (
	"bytes"
	"cmp"
	"compress/gzip"
	"crypto/sha256"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/vmsched/vmsched/internal/envtest"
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

func TestPartsAreCheckedAndThenDecoded(t *testing.T) {
	const want = "vmid,cpu,mem,at,lt\n0,1,0.75,0,150\n1,8,14,0,\n2,8,14,300,450\n"
	files := map[string]string{
		"/sizes": "1,0.75 a\n8,14 b\n", "/bins": "0 0\n300 1\n600 1\n",
		"/letters": "900 a,|,b,|\n1200 b,|\n", "/lifetimes": "900 U0,|,C1,|\n1200 U1,|\n",
	}
	sum := func(text string) string { return fmt.Sprintf("%x", sha256.Sum256([]byte(text))) }
	e := Entry{SHA256: sum(want), decode: decodeAzure}
	for _, path := range []string{"/sizes", "/bins", "/letters", "/lifetimes"} {
		e.parts = append(e.parts, part{path, sum(files[path])})
	}
	var damaged atomic.Bool
	damaged.Store(true)
	e = serve(t, e, func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path != "/letters" || !damaged.Load() {
			answer(files[r.URL.Path])(w, r)
		}
	})
	_, err := e.Fetch(t.Context(), io.Discard)
	wantError(t, err, "/letters: its checksum")
	damaged.Store(false)
	path, err := e.Fetch(t.Context(), io.Discard)
	if got, _ := os.ReadFile(path); string(got) != want {
		t.Errorf("got %q, %v", got, err)
	}
}

func TestANumPyArrayBecomesStarts(t *testing.T) {
	array := "\x93NUMPY\x01\x00\x03\x00{}\n" + "\x01\x01\x00\x00\x00\x00\x00\x00" + "\x07\x00\x00\x00\x00\x00\x00\x00"
	if got := decodeStarts([][]byte{[]byte(array)}); string(got) != "start\n257\n7\n" {
		t.Errorf("got %q", got)
	}
}

func TestThePinnedChecksumsFitTheRealFiles(t *testing.T) {
	decoded := map[string]string{"azure-2017": "data/azure-2017.csv.gz", "spane-test-starts": "reference/test-episodes.csv"}
	for _, e := range Entries {
		t.Run(e.Name, func(t *testing.T) {
			name := cmp.Or(decoded[e.Name], "data/"+filepath.Base(e.URL))
			file := envtest.Must(os.ReadFile(envtest.Shared(t, name)))(t)
			if strings.HasSuffix(name, ".gz") {
				file = envtest.Must(io.ReadAll(envtest.Must(gzip.NewReader(bytes.NewReader(file)))(t)))(t)
			}
			if err := e.verify(file); err != nil {
				t.Error(err)
			}
		})
	}
}
