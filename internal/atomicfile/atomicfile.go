// Package atomicfile writes files so that a crash or a full disk leaves the old content or the new,
// and tells beforehand whether a write would fail or replace another file.
package atomicfile

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"time"
)

// Suffix ends the name of a file that is still being written. The name is fixed, so that the next
// write clears away what a killed process left.
const Suffix = ".partial"

// ErrBusy means that a file could not be replaced because another program keeps it open, which
// only Windows minds.
var ErrBusy = errors.New("another program has it open")

// Write replaces the file at path with data.
func Write(path string, data []byte) error {
	return Stream(path, func(w io.Writer) error {
		_, err := w.Write(data)
		return err
	})
}

// Stream replaces the file at path with what fill writes. A device, a pipe or a link, such as
// /dev/stdout, is written in place.
func Stream(path string, fill func(io.Writer) error) error {
	var err error
	if writtenInPlace(path) {
		err = create(path, fill, false)
	} else {
		if err = create(path+Suffix, fill, true); err == nil {
			err = Rename(path+Suffix, path)
		}
		if err != nil {
			_ = os.Remove(path + Suffix)
		}
	}
	if errors.As(err, new(*fs.PathError)) {
		return fmt.Errorf("cannot write %s: %w", path, cause(err))
	}
	return err
}

// Rename is os.Rename, but waits up to 1.5 s for other programs to close the files.
func Rename(from, to string) error {
	err := whileBusy(func() error { return os.Rename(from, to) }, isBusy)
	if isBusy(err) {
		return fmt.Errorf("cannot replace %s: %w", to, ErrBusy)
	}
	return err
}

// whileBusy repeats an operation for as long as busy holds for its error, up to a limit.
func whileBusy(operation func() error, busy func(error) bool) error {
	const tries, pause = 150, 10 * time.Millisecond
	err := operation()
	for try := 0; try < tries && busy(err); try++ {
		time.Sleep(pause)
		err = operation()
	}
	return err
}

func writtenInPlace(path string) bool {
	info, err := os.Lstat(path)
	return err == nil && !info.Mode().IsRegular()
}

// cause strips the operation and the path from an error.
func cause(err error) error {
	if onPath, is := errors.AsType[*fs.PathError](err); is {
		return onPath.Err
	}
	return err
}

func create(path string, fill func(io.Writer) error, sync bool) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o666)
	if err != nil {
		return err
	}
	if err = fill(file); err == nil && sync {
		err = file.Sync()
	}
	return errors.Join(err, file.Close())
}
