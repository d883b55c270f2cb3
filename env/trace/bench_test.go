package trace

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"
)

// BenchmarkRead times all of Read on a synthetic file of about 250,000 and 10 million rows.
func BenchmarkRead(b *testing.B) {
	for _, form := range []Form{RowForm, EventForm} {
		for _, rows := range []int{250_000, 10_000_000} {
			b.Run(fmt.Sprintf("%s/%d", form, rows), func(b *testing.B) {
				path, rows := writeSample(b, form, rows)
				b.ReportAllocs()
				for b.Loop() {
					if _, err := Read(path, Options{}); err != nil {
						b.Fatal(err)
					}
				}
				b.ReportMetric(float64(rows*b.N)/b.Elapsed().Seconds(), "rows/s")
			})
		}
	}
}

// writeSample writes a file of about the given length, and returns its path and true length.
func writeSample(b *testing.B, form Form, rows int) (string, int) {
	var tr *Trace
	if form == RowForm {
		tr = Synthesize(1, rows)
	} else {
		tr = Synthesize(1, rows*52/100)
		rows = len(tr.VMs) + len(tr.Releases)
	}
	file, err := os.Create(filepath.Join(b.TempDir(), "sample.csv"))
	if err != nil {
		b.Fatal(err)
	}
	if err := tr.Write(file, form); err != nil {
		b.Fatal(err)
	}
	if err := file.Close(); err != nil {
		b.Fatal(err)
	}
	return file.Name(), rows
}

func BenchmarkSynthesize(b *testing.B) {
	for b.Loop() {
		Synthesize(1, SyntheticVMs)
	}
}
