package atomicfile

import (
	"errors"
	"io"
	"os"
	"path/filepath"
	"testing"
	"testing/synctest"
	"time"
)

func TestAFailedWriteLeavesTheOldFileAlone(t *testing.T) {
	dir, broken := t.TempDir(), errors.New("broken")
	path := filepath.Join(dir, "f")
	if err := Write(path, []byte("old")); err != nil {
		t.Fatal(err)
	}
	err := Stream(path, func(w io.Writer) error {
		_, err := w.Write([]byte("half"))
		return errors.Join(err, broken)
	})
	data, _ := os.ReadFile(path)
	if entries, _ := os.ReadDir(dir); !errors.Is(err, broken) || string(data) != "old" || len(entries) != 1 {
		t.Errorf("got %v, %q and %v", err, data, entries)
	}
}

// Only on Windows can this fail.
func TestAFileIsReplacedOnceItsReaderHasClosedIt(t *testing.T) {
	path := filepath.Join(t.TempDir(), "f")
	if err := Write(path, []byte("old")); err != nil {
		t.Fatal(err)
	}
	reader, err := os.Open(path)
	if err != nil {
		t.Fatal(err)
	}
	defer reader.Close()
	time.AfterFunc(100*time.Millisecond, func() { _ = reader.Close() })
	err = Write(path, []byte("new"))
	if data, _ := os.ReadFile(path); err != nil || string(data) != "new" {
		t.Errorf("got %q, %v", data, err)
	}
}

func TestOnlyABusyFileIsWaitedForAndNotForEver(t *testing.T) {
	for _, c := range []struct {
		failure       error
		lasts, waited time.Duration
		want          error
	}{
		{ErrBusy, 300 * time.Millisecond, 300 * time.Millisecond, nil},
		{ErrBusy, time.Hour, 1500 * time.Millisecond, ErrBusy},
		{io.ErrShortWrite, time.Hour, 0, io.ErrShortWrite},
	} {
		synctest.Test(t, func(t *testing.T) {
			began := time.Now()
			err := whileBusy(func() error {
				if time.Since(began) < c.lasts {
					return c.failure
				}
				return nil
			}, func(err error) bool { return errors.Is(err, ErrBusy) })
			if !errors.Is(err, c.want) || time.Since(began) != c.waited {
				t.Errorf("%+v: got %v after %v", c, err, time.Since(began))
			}
		})
	}
}
