package queue

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"time"

	"github.com/nats-io/nats.go/jetstream"
)

// Digest is the address of a file: the SHA-256 of its content, in hexadecimal.
type Digest string

var validDigest = regexp.MustCompile(`^[0-9a-f]{64}$`)

// Files describes a directory: the content of each slash-separated path in it.
type Files map[string]Digest

// Store carries the files of one sweep between machines.
type Store struct {
	conn  *Conn
	sweep string
}

func (s *Store) bucket() string { return "vmsched-files-" + s.sweep }

// Put uploads a file, unless the store has its content.
func (s *Store) Put(ctx context.Context, path string) (Digest, error) {
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer file.Close()
	hash := sha256.New()
	size, err := io.Copy(hash, file)
	if err != nil {
		return "", err
	}
	name := hex.EncodeToString(hash.Sum(nil))
	err = s.conn.retry(ctx, func() error {
		objects, err := s.conn.js.ObjectStore(ctx, s.bucket())
		if err != nil {
			return err
		}
		if _, err = objects.GetInfo(ctx, name); errors.Is(err, jetstream.ErrObjectNotFound) {
			_, err = objects.Put(ctx, jetstream.ObjectMeta{Name: name}, io.NewSectionReader(file, 0, size))
		}
		return err
	})
	if err != nil {
		return "", fmt.Errorf("uploading %s: %w", path, err)
	}
	return Digest(name), nil
}

// PutDir uploads the regular files under dir.
func (s *Store) PutDir(ctx context.Context, dir string) (Files, error) {
	files := Files{}
	return files, fs.WalkDir(os.DirFS(dir), ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Type().IsRegular() {
			files[name], err = s.Put(ctx, filepath.Join(dir, name))
		}
		return err
	})
}

// GetDir downloads files into dir, which it creates if need be. It writes nothing
// outside dir, and fails if a file's content is not what its digest says.
func (s *Store) GetDir(ctx context.Context, files Files, dir string) error {
	for name, digest := range files {
		if _, err := filepath.Localize(name); err != nil || name == "." {
			return fmt.Errorf("%q is not a path inside the job's directory", name)
		}
		if !validDigest.MatchString(string(digest)) {
			return fmt.Errorf("%q is not the digest of a file", digest)
		}
	}
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return err
	}
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer root.Close()
	for name, digest := range files {
		if err := root.MkdirAll(filepath.Dir(name), 0o777); err != nil {
			return err
		}
		if err := s.conn.retry(ctx, func() error { return s.get(ctx, digest, root, name) }); err != nil {
			return fmt.Errorf("downloading %q: %w", name, err)
		}
	}
	return nil
}

func (s *Store) get(ctx context.Context, digest Digest, root *os.Root, name string) error {
	objects, err := s.conn.js.ObjectStore(ctx, s.bucket())
	if err != nil {
		return err
	}
	info, err := objects.GetInfo(ctx, string(digest))
	if err != nil {
		return err
	}
	// Without a deadline the client allows 5 s, whatever the size.
	const slowestByte = 10 * time.Microsecond
	ctx, cancel := context.WithTimeout(ctx, s.conn.ackWait+time.Duration(info.Size)*slowestByte)
	defer cancel()
	object, err := objects.Get(ctx, info.Name)
	if err != nil {
		return err
	}
	defer object.Close()
	file, err := root.Create(name)
	if err != nil {
		return err
	}
	hash := sha256.New()
	_, err = io.Copy(io.MultiWriter(file, hash), object)
	if err == nil && hex.EncodeToString(hash.Sum(nil)) != string(digest) {
		err = errors.New("the content does not match its digest")
	}
	return errors.Join(err, file.Close())
}
