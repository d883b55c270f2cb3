// Package atomicfile writes files so that a crash or a full disk leaves the old content or the new.
package atomicfile

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
)

// Suffix ends the name of a file that is still being written. The name is fixed, so that the next
// write clears away what a killed process left.
const Suffix = ".partial"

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
	if info, statErr := os.Lstat(path); statErr == nil && !info.Mode().IsRegular() {
		err = create(path, fill, false)
	} else {
		if err = create(path+Suffix, fill, true); err == nil {
			err = os.Rename(path+Suffix, path)
		}
		if err != nil {
			_ = os.Remove(path + Suffix)
		}
	}
	if cause := new(*fs.PathError); errors.As(err, cause) {
		return fmt.Errorf("cannot write %s: %w", path, (*cause).Err)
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
