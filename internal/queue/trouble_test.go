package queue

import (
	"bytes"
	"context"
	"crypto/rand"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"sync/atomic"
	"testing"
	"time"

	natsserver "github.com/nats-io/nats-server/v2/server"
)

func slowEcho(ctx context.Context, spec []byte, _ *Store) ([]byte, error) {
	pause(ctx, ackWait/5)
	return spec, nil
}

func TestBrokenWorkersFailNoJobBesideASoundOne(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		workers int
		err     error
	}{
		"they know it":     {maxTries + 1, BlameWorker(errors.New("no space left"))},
		"it does not know": {1, errors.New("illegal instruction")},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := newSite(t, 2*ackWait)
			var failures atomic.Int64
			for range c.workers {
				s.work(s.connect("v1"), 2, func(context.Context, []byte, *Store) ([]byte, error) {
					failures.Add(1)
					return nil, c.err
				})
			}
			sound := s.connect("v1")
			s.work(sound, 1, slowEcho)
			s.await("the workers", func() bool { return len(s.status(sound).Workers) == c.workers+1 })
			wantEchoes(t, "", s.submit(s.open("a"), numbered("", 8))())
			if failures.Load() == 0 {
				t.Error("no job reached a broken worker")
			}
		})
	}
}

func TestALoneWorkerSaysWhyItRestsAndGoesOnWhenMended(t *testing.T) {
	t.Parallel()
	s := newSite(t, ackWait)
	var mended atomic.Bool
	c := s.connect("v1")
	s.work(c, 1, func(_ context.Context, spec []byte, _ *Store) ([]byte, error) {
		if !mended.Load() {
			return nil, BlameWorker(errors.New("no space left"))
		}
		return spec, nil
	})
	wait := s.submit(s.open("a"), numbered("", 2))
	s.await("the worker's and the submitter's warnings", func() bool { return s.logged("no space left") == 2 })
	s.await("the report", func() bool {
		return slices.ContainsFunc(s.status(c).Workers, func(r Report) bool { return r.Trouble == "no space left" })
	})
	mended.Store(true)
	wantEchoes(t, "", wait())
}

func TestAJobThatFailsEverywhereIsGivenUp(t *testing.T) {
	t.Parallel()
	s := newSite(t, ackWait)
	for range 2 {
		s.work(s.connect("v1"), 1, func(context.Context, []byte, *Store) ([]byte, error) { return nil, errors.New("diverged") })
	}
	if r := s.submit(s.open("a"), numbered("", 1))()["0"]; r.Error != "diverged" || r.Tries != maxTries {
		t.Errorf("result %+v", r)
	}
}

func noise(size int) []byte {
	data := make([]byte, size)
	rand.Read(data)
	return data
}

func TestASpecMayBeLargerThanAMessage(t *testing.T) {
	t.Parallel()
	s, spec := newSite(t, 0), noise(3<<20)
	s.work(s.connect("v1"), 1, func(_ context.Context, spec []byte, _ *Store) ([]byte, error) {
		return fmt.Append(nil, sha256.Sum256(spec)), nil
	})
	if r := s.submit(s.open("a"), []Job{{"0", spec}})()["0"]; !bytes.Equal(r.Output, fmt.Append(nil, sha256.Sum256(spec))) {
		t.Errorf("result %+v", r)
	}
}

func TestAnAccountThatRequiresSizesHoldsTwoSweeps(t *testing.T) {
	t.Parallel()
	for _, limits := range []string{"max_file: 16MB", "max_file: 64MB, disk_max_stream_bytes: 4MB", "max_file: -1"} {
		dir := t.TempDir()
		s, file := &site{TB: t}, filepath.Join(dir, "nats.conf")
		s.check(os.WriteFile(file, fmt.Appendf(nil, `
			listen: "127.0.0.1:-1"
			jetstream {store_dir: %q, max_file_store: 1GB}
			accounts {team {users: [{user: team}], jetstream {max_bytes_required: true, %s}}}
			no_auth_user: team`, dir, limits), 0o600))
		options, err := natsserver.ProcessConfigFile(file)
		s.check(err)
		options.NoSigs = true
		server, err := natsserver.NewServer(options)
		s.check(err)
		server.Start()
		t.Cleanup(func() { server.Shutdown(); server.WaitForShutdown() })
		s.await("the server", func() bool { return server.ReadyForConnections(time.Second) })
		s.options.Listen = server.ClientURL()

		s.work(s.connect("v1"), 1, echo)
		for _, sweep := range []*Sweep{s.open("a"), s.open("b")} {
			wantEchoes(t, "", s.submit(sweep, numbered("", 3))())
			s.wantRoundTrip(sweep.Store, sweep.Store, 1<<20)
			if sweep.results.CachedInfo().Config.MaxBytes <= 0 {
				t.Errorf("%s: the server required no size", limits)
			}
		}
	}
}

// wantRoundTrip uploads noise to one store and downloads it from the other.
func (s *site) wantRoundTrip(up, down *Store, size int) {
	s.Helper()
	data, got := noise(size), new(bytes.Buffer)
	digest, err := up.upload(s.Context(), bytes.NewReader(data), int64(size))
	s.check(err)
	s.check(down.download(s.Context(), digest, got))
	if !bytes.Equal(got.Bytes(), data) {
		s.Errorf("%d bytes came back as %d others", size, got.Len())
	}
}

func TestContentOfAnySizeTravels(t *testing.T) {
	t.Parallel()
	s := newSite(t, 0)
	store := s.open("a").Store
	for _, size := range []int{0, 1, chunkSize - 1, chunkSize, chunkSize + 1, (chunksAtOnce + 1) * chunkSize, (chunksAtOnce+1)*chunkSize + 1} {
		s.wantRoundTrip(store, store, size)
	}
}
