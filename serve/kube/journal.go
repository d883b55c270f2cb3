package kube

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"

	"github.com/vmsched/vmsched/internal/atomicfile"
	"github.com/vmsched/vmsched/internal/sheet"
	"github.com/vmsched/vmsched/serve/inventory"
)

// RecordingFile marks a directory as a recording, and holds what is needed to go on with it.
const RecordingFile = "recording.json"

const (
	lockFile        = "recording.lock"
	recordingFormat = 1
)

// progress is the content of RecordingFile.
type progress struct {
	Format  int
	Server  string
	Began   time.Time // zero until the pods have been listed
	Last    time.Time // of the trace's last row
	Heard   time.Time // the trace is complete up to here
	Version string    // the same point, in the cluster's history
	Gaps    int       // how often the cluster had forgotten that point
	Survey  survey
	// Rows is the end of the trace, which starts at Offset. It is stored here before it is written there,
	// so that a crash can neither lose it nor write it twice.
	Offset int64
	Rows   string
}

// journal is the directory of a recording.
type journal struct {
	progress
	dir  string
	lock *flock.Flock
}

// openJournal locks dir, and completes what a crash interrupted.
func openJournal(dir, server string) (*journal, error) {
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return nil, err
	}
	j := &journal{dir: dir, lock: flock.New(filepath.Join(dir, lockFile))}
	if locked, err := j.lock.TryLock(); err != nil {
		return nil, fmt.Errorf("cannot lock %s: %w", dir, err)
	} else if !locked {
		return nil, fmt.Errorf("another process is recording to %s", dir)
	}
	if err := j.load(server); err != nil {
		j.close()
		return nil, err
	}
	return j, nil
}

func (j *journal) close() { _ = j.lock.Unlock() } // the lock ends with the process in any case

// isEmpty reports whether nothing has been committed.
func (j *journal) isEmpty() bool { return j.Offset == 0 && j.Rows == "" }

func (j *journal) path(name string) string { return filepath.Join(j.dir, name) }

func (j *journal) load(server string) error {
	j.progress = progress{Format: recordingFormat, Server: server, Survey: newSurvey()}
	path := j.path(RecordingFile)
	data, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		for _, name := range inventory.Files() {
			if _, err := os.Lstat(j.path(name)); err == nil {
				return fmt.Errorf("%s exists, and is not part of a recording; choose another -out", j.path(name))
			}
		}
		return nil
	}
	if err != nil {
		return err
	}
	switch err := json.Unmarshal(data, &j.progress); {
	case err != nil:
		return fmt.Errorf("%s is damaged: %w", path, err)
	case j.Format != recordingFormat:
		return fmt.Errorf("%s has format %d, and this release reads format %d", path, j.Format, recordingFormat)
	case j.Server != server:
		return fmt.Errorf("%s is a recording of %s, not %s; choose another -out or, if the cluster has moved, change Server in %s", j.dir, j.Server, server, path)
	}
	return j.writeRows()
}

// commit appends rows to the trace, and stores the progress with them.
func (j *journal) commit(rows []byte) error {
	j.Offset += int64(len(j.Rows))
	j.Rows = string(rows)
	if j.Offset == 0 {
		j.Rows = string(inventory.Kubernetes.TraceHeader()) + j.Rows
	}
	data, err := json.Marshal(&j.progress)
	if err != nil {
		return err
	}
	if err := atomicfile.Write(j.path(RecordingFile), data); err != nil || j.Rows == "" {
		return err
	}
	return j.writeRows()
}

func (j *journal) writeRows() error {
	file, err := os.OpenFile(j.path(inventory.TraceFile), os.O_WRONLY|os.O_CREATE, 0o666)
	if err != nil {
		return err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return err
	}
	if info.Size() < j.Offset || info.Size() > j.Offset+int64(len(j.Rows)) {
		return fmt.Errorf("%s was changed by another program; put it back, or choose another -out", file.Name())
	}
	if _, err := file.WriteAt([]byte(j.Rows), j.Offset); err != nil {
		return err
	}
	return file.Sync()
}

// recorded returns the id of each pod in the trace, and whether it is still running there.
func (j *journal) recorded() (running map[string]bool, err error) {
	running = map[string]bool{}
	if j.isEmpty() {
		return running, nil
	}
	rows, err := sheet.Open(j.path(inventory.TraceFile))
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	if err := rows.Header("vmid", "type"); err != nil {
		return nil, err
	}
	id, kind := rows.Column("vmid"), rows.Column("type")
	for rows.Next() {
		running[rows.Text(id)] = rows.Cell(kind) == inventory.Create
	}
	return running, rows.Err()
}
