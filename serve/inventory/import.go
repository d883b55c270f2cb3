package inventory

import (
	"errors"
	"os"
	"path/filepath"

	"github.com/vmsched/vmsched/internal/atomicfile"
)

// Import is all that an export from a cluster tells.
type Import struct {
	Snapshot // settled
	Events   []Event
	Summary  string // what was found, and which constraints are modelled
	Warnings []string
}

// Save writes every file in dir, which it makes if need be.
func (i *Import) Save(dir string) error {
	if len(i.Hosts) == 0 {
		return errors.New("the export has no host that offers CPU and memory")
	}
	SortEvents(i.Events)
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return err
	}
	if err := i.Write(dir); err != nil {
		return err
	}
	if err := atomicfile.Write(filepath.Join(dir, TraceFile), append(i.Format.TraceHeader(), i.Format.TraceRows(i.Events)...)); err != nil {
		return err
	}
	return WriteConfig(dir)
}
