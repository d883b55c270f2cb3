// Package catalog downloads public traces into the user's cache, and finds them there by name.
package catalog

import (
	"crypto/sha1" //nolint:gosec // git names its blobs by SHA-1
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

// Entry is a public file. It has one of the two checksums, which is of the file as it is stored.
type Entry struct {
	Name    string
	About   string
	Flag    string // the one that takes it, if not -trace
	Credit  string
	Licence string
	URL     string // of the file, or of the folder of its parts
	SHA256  string
	GitBlob string // the id that git gives to the file's content

	// If the publisher has no CSV file, decode makes one from these.
	parts  []part
	decode func(parts [][]byte) []byte
}

type part struct{ path, sha256 string }

// Find returns the entry with the given name, in any letter case.
func Find(name string) (Entry, bool) {
	for _, e := range Entries {
		if strings.EqualFold(e.Name, name) {
			return e, true
		}
	}
	return Entry{}, false
}

// Resolve returns the file that a user means by nameOrPath: the cached copy if it names an entry and
// no file of that name exists, and otherwise nameOrPath itself.
func Resolve(nameOrPath string) (string, error) {
	e, known := Find(nameOrPath)
	if info, err := os.Stat(nameOrPath); !known || err == nil && !info.IsDir() {
		return nameOrPath, nil
	}
	path, err := e.cached()
	if err != nil {
		return "", fmt.Errorf("%w; run: vmsched trace fetch %s", err, e.Name)
	}
	return path, nil
}

// path returns where the cache keeps e.
func (e Entry) path() (string, error) {
	dir, err := os.UserCacheDir()
	return filepath.Join(dir, "vmsched", "traces", e.Name+".csv"), err
}

// cached returns the path of an intact copy of e.
func (e Entry) cached() (string, error) {
	path, err := e.path()
	if err != nil {
		return "", err
	}
	content, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return "", fmt.Errorf("%s has not been downloaded", e.Name)
	} else if err != nil {
		return "", err
	}
	if err := e.verify(content); err != nil {
		return "", fmt.Errorf("%s has changed since it was downloaded: %w", path, err)
	}
	return path, nil
}

func (e Entry) verify(content []byte) error {
	hash, want := sha256.New(), e.SHA256
	if e.GitBlob != "" {
		hash, want = sha1.New(), e.GitBlob //nolint:gosec // see the import
		hash.Write(fmt.Appendf(nil, "blob %d\x00", len(content)))
	}
	hash.Write(content)
	if got := hex.EncodeToString(hash.Sum(nil)); got != want {
		return fmt.Errorf("its checksum is %s, not %s", got, want)
	}
	return nil
}
