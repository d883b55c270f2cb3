package queue

import (
	"context"
	"crypto/rand"
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"time"
)

// crew starts workers of up to 16 slots, each with its own TCP connection.
func crew(s *site, slots int, handler Handler) {
	const slotsPerWorker = 16
	for left := slots; left > 0; left -= slotsPerWorker {
		s.work(s.connect("v1"), min(left, slotsPerWorker), handler)
	}
}

// timeJobs times jobs, from before the first is queued until the submitter has
// the last result. Server, workers and submitter share the machine.
func timeJobs(b *testing.B, slots, jobs int, handler Handler) {
	s := newSite(b, 0)
	crew(s, slots, handler)
	sweep, batch := s.open("timed"), numbered("", jobs)
	b.ResetTimer()
	s.submit(sweep, batch)()
	b.StopTimer()
}

// BenchmarkEfficiency reports the share of 64 slots' time that goes to sleeping jobs.
// An operation is one job for every slot.
func BenchmarkEfficiency(b *testing.B) {
	const slots = 64
	for _, length := range []time.Duration{16 * time.Millisecond, 128 * time.Millisecond} {
		b.Run(length.String(), func(b *testing.B) {
			timeJobs(b, slots, b.N*slots, func(context.Context, []byte, *Store) ([]byte, error) {
				time.Sleep(length)
				return nil, nil
			})
			b.ReportMetric(100*float64(b.N)*length.Seconds()/b.Elapsed().Seconds(), "%efficiency")
		})
	}
}

// BenchmarkThroughput reports the rate of jobs that do nothing.
func BenchmarkThroughput(b *testing.B) {
	for slots := 1; slots <= 1024; slots *= 4 {
		b.Run(fmt.Sprint(slots, "slots"), func(b *testing.B) {
			timeJobs(b, slots, b.N, echo)
			b.ReportMetric(float64(b.N)/b.Elapsed().Seconds(), "jobs/s")
		})
	}
}

// BenchmarkFiles times a file's upload and download, which each job pays for its
// inputs and its run directory.
func BenchmarkFiles(b *testing.B) {
	for _, size := range []int{1 << 10, 8 << 20} {
		b.Run(fmt.Sprint(size>>10, "kB"), func(b *testing.B) {
			s := newSite(b, 0)
			store, from, to, content := s.open("timed").Store, b.TempDir(), b.TempDir(), make([]byte, size)
			b.SetBytes(int64(size))
			for b.Loop() {
				rand.Read(content[:16])
				s.check(os.WriteFile(filepath.Join(from, "file"), content, 0o666))
				files, err := store.PutDir(b.Context(), from)
				s.check(err)
				s.check(store.GetDir(b.Context(), files, to))
			}
		})
	}
}
