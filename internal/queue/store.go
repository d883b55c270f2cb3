package queue

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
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

// Put uploads a file.
func (s *Store) Put(ctx context.Context, path string) (Digest, error) {
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return "", err
	}
	digest, err := s.upload(ctx, file, info.Size())
	if err != nil {
		return "", fmt.Errorf("uploading %s: %w", path, err)
	}
	return digest, nil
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
	for name := range files {
		if _, err := filepath.Localize(name); err != nil || name == "." {
			return fmt.Errorf("%q is not a path inside the job's directory", name)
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
		if err := s.get(ctx, digest, root, name); err != nil {
			return fmt.Errorf("downloading %q: %w", name, err)
		}
	}
	return nil
}

func (s *Store) get(ctx context.Context, digest Digest, root *os.Root, name string) error {
	if err := root.MkdirAll(filepath.Dir(name), 0o777); err != nil {
		return err
	}
	file, err := root.Create(name)
	if err != nil {
		return err
	}
	return errors.Join(s.download(ctx, digest, file), file.Close())
}
