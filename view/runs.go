package view

import (
	"encoding/json"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/vmsched/vmsched/experiment/training"
	"github.com/vmsched/vmsched/internal/parallel"
)

// Runs shows the training runs that are in some directories, at any depth.
type Runs struct{ roots []string }

// NewRuns returns the view of the runs under the given directories, which need not have any yet.
func NewRuns(directories ...string) (*Runs, error) {
	for _, directory := range directories {
		if _, err := os.ReadDir(directory); err != nil {
			return nil, fmt.Errorf("want a directory of runs: %w", err)
		}
	}
	return &Runs{directories}, nil
}

// snapshot is the runs at one moment.
type snapshot struct {
	Roots  []string `json:"roots"`
	Time   int64    `json:"time"` // Unix milliseconds
	Runs   []run    `json:"runs"`
	Served bool     `json:"served"`
}

// WritePage writes a page of the runs as they are now. It is an error if there are none.
func (r *Runs) WritePage(w io.Writer) error {
	now := r.read(nil)
	if len(now.Runs) == 0 {
		return fmt.Errorf("found no run in %s: a run's directory has a %s", strings.Join(r.roots, ", "), training.MetricsFile)
	}
	return writePage(w, "runs", now)
}

// Handler serves a page that follows the runs. It asks for runs.json?has=DIGEST,DIGEST, which leaves
// out the contents that it has.
func (r *Runs) Handler() http.Handler {
	mux := http.NewServeMux()
	mux.Handle("GET /{$}", respond("text/html", func(w io.Writer, _ *http.Request) error {
		now := r.read(nil)
		now.Served = true
		return writePage(w, "runs", now)
	}))
	mux.Handle("GET /runs.json", respond("application/json", func(w io.Writer, request *http.Request) error {
		has := map[string]bool{}
		for digest := range strings.SplitSeq(request.URL.Query().Get("has"), ",") {
			has[digest] = true
		}
		return json.NewEncoder(w).Encode(r.read(has))
	}))
	return mux
}

func (r *Runs) read(has map[string]bool) snapshot {
	now, directories := time.Now(), r.find()
	runs := make([]run, len(directories))
	parallel.For(len(runs), func(i int) {
		runs[i] = readRun(directories[i], has)
		runs[i].Name = r.name(directories[i])
	})
	return snapshot{Roots: r.roots, Time: now.UnixMilli(), Runs: runs}
}

// find returns the directories that have metrics. It passes over those that it cannot list, as they
// come and go while a sweep runs. Links are followed last, so a run has its own name where that is found.
func (r *Runs) find() (directories []string) {
	seen, pending := map[string]bool{}, slices.Clone(r.roots)
	for ; len(pending) > 0; pending = pending[1:] {
		root := pending[0]
		target, err := filepath.EvalSymlinks(root)
		if err != nil {
			continue
		}
		target, _ = filepath.Abs(target) // it fails only with no working directory
		_ = fs.WalkDir(os.DirFS(root), ".", func(path string, entry fs.DirEntry, err error) error {
			switch resolved := filepath.Join(target, path); {
			case err != nil:
			case entry.IsDir() && seen[resolved]:
				return fs.SkipDir
			case entry.IsDir():
				seen[resolved] = true
			case entry.Name() == training.MetricsFile:
				directories = append(directories, filepath.Join(root, filepath.Dir(path)))
			case entry.Type()&fs.ModeSymlink != 0:
				pending = append(pending, filepath.Join(root, path))
			}
			return nil
		})
	}
	slices.Sort(directories)
	return directories
}

func (r *Runs) name(directory string) string {
	if inner, err := filepath.Rel(r.roots[0], directory); err == nil && len(r.roots) == 1 && inner != "." {
		directory = inner
	}
	return filepath.ToSlash(directory)
}
