package view

import (
	"encoding/json"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/vmsched/vmsched/experiment/training"
	"github.com/vmsched/vmsched/internal/parallel"
)

// clockSlack covers file systems whose times are coarse.
const clockSlack = 2 * time.Second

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
	now := r.read(time.Time{})
	if len(now.Runs) == 0 {
		return fmt.Errorf("found no run in %s: a run's directory has a %s", strings.Join(r.roots, ", "), training.MetricsFile)
	}
	return writePage(w, "runs", now)
}

// Handler serves a page that follows the runs. It asks for runs.json?since=TIME, which leaves out
// the contents of the runs that have not changed since that snapshot.
func (r *Runs) Handler() http.Handler {
	mux := http.NewServeMux()
	mux.Handle("GET /{$}", respond("text/html", func(w io.Writer, _ url.Values) error {
		now := r.read(time.Time{})
		now.Served = true
		return writePage(w, "runs", now)
	}))
	mux.Handle("GET /runs.json", respond("application/json", func(w io.Writer, query url.Values) error {
		since, err := strconv.ParseInt(query.Get("since"), 10, 64)
		if err != nil {
			return fmt.Errorf("since: %w", err)
		}
		return json.NewEncoder(w).Encode(r.read(time.UnixMilli(since).Add(-clockSlack)))
	}))
	return mux
}

func (r *Runs) read(since time.Time) snapshot {
	now, directories := time.Now(), r.find()
	runs := make([]run, len(directories))
	parallel.For(len(runs), func(i int) {
		runs[i] = readRun(directories[i], since, now)
		runs[i].Name = r.name(directories[i])
	})
	return snapshot{Roots: r.roots, Time: now.UnixMilli(), Runs: runs}
}

// find returns the directories that have metrics. It passes over those that it cannot list, as
// they come and go while a sweep runs.
func (r *Runs) find() (directories []string) {
	for _, root := range r.roots {
		_ = fs.WalkDir(os.DirFS(root), ".", func(path string, _ fs.DirEntry, _ error) error {
			if directory, file := filepath.Split(path); file == training.MetricsFile {
				directories = append(directories, filepath.Join(root, directory))
			}
			return nil
		})
	}
	slices.Sort(directories)
	return slices.Compact(directories)
}

func (r *Runs) name(directory string) string {
	if inner, err := filepath.Rel(r.roots[0], directory); err == nil && len(r.roots) == 1 && inner != "." {
		directory = inner
	}
	return filepath.ToSlash(directory)
}
