package atomicfile

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
)

// CheckFile tells why Write would fail at path, as far as that can be known beforehand. It changes nothing.
func CheckFile(path string) error {
	info, err := os.Stat(path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		if os.IsPathSeparator(path[len(path)-1]) {
			return errors.New("it names a directory, not a file")
		}
	case err != nil:
		return cause(err)
	case info.IsDir():
		return errors.New("it is a directory, not a file")
	case !info.Mode().IsRegular():
		return nil // a device or a pipe
	case info.Mode().Perm()&0o222 == 0:
		return errors.New("the file is read-only")
	case writtenInPlace(path):
		return nil
	}
	return probe(filepath.Dir(Resolve(path)))
}

// CheckDir tells why the named files could not be written in dir, once it and its parents have been made.
func CheckDir(dir string, files ...string) error {
	info, err := os.Stat(dir)
	switch parent := filepath.Dir(filepath.Clean(dir)); {
	case errors.Is(err, fs.ErrNotExist) && parent != dir:
		return CheckDir(parent)
	case err != nil:
		return cause(err)
	case !info.IsDir():
		return fmt.Errorf("%s is a file, not a directory", dir)
	}
	for _, name := range files {
		if err := CheckFile(filepath.Join(dir, name)); err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
	}
	return probe(dir)
}

// probe makes a file in dir and removes it.
func probe(dir string) error {
	file, err := os.CreateTemp(dir, ".*"+Suffix)
	if errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("there is no directory %s", dir)
	} else if err != nil {
		return fmt.Errorf("cannot write in %s: %w", dir, cause(err))
	}
	return errors.Join(file.Close(), os.Remove(file.Name()))
}

// Replaces reports whether writing to path would replace the file at other, which need not exist yet.
// It sees through links. Nothing replaces a device or a pipe.
func Replaces(path, other string) bool {
	target, err := os.Stat(other)
	if err == nil && !target.Mode().IsRegular() {
		return false
	}
	return slices.ContainsFunc([]string{path, path + Suffix}, func(written string) bool {
		if err != nil {
			return Resolve(written) == Resolve(other)
		}
		info, err := os.Stat(written)
		return err == nil && os.SameFile(info, target)
	})
}

// Resolve returns the absolute path, without links, of the file that writing to path would fill.
func Resolve(path string) string {
	const mostLinks = 40
	for range mostLinks {
		// Split, unlike Dir, does not cancel ".." against a name that may be a link.
		dir, name := filepath.Split(path)
		if !filepath.IsAbs(dir) {
			here, _ := os.Getwd()
			dir = here + string(filepath.Separator) + dir
		}
		if plain, err := filepath.EvalSymlinks(dir); err == nil {
			dir = plain
		}
		path = filepath.Join(dir, name)
		target, err := os.Readlink(path)
		if err != nil {
			break
		}
		path = target
		if !filepath.IsAbs(target) {
			path = dir + string(filepath.Separator) + target
		}
	}
	return path
}
