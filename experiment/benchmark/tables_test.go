package benchmark

import (
	"math"
	"testing"

	"github.com/vmsched/vmsched/internal/stats"
)

func TestAScoresIntervalStopsAtZero(t *testing.T) {
	waits := []float64{0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 1200}
	r := row{score: stats.Independent(len(waits)).Mean(waits, 0)}
	low, high := r.score.Interval()
	if cell := r.scoreCell(); low >= 0 || cell.Low != 0 || cell.High != high || cell.Value != 100 {
		t.Errorf("the interval from %g to %g is shown as %v", low, high, cell)
	}
	r.score = stats.Independent(1).Mean(waits[:1], 0)
	if cell := r.scoreCell(); !math.IsNaN(cell.Low) {
		t.Errorf("one episode has the interval %v", cell)
	}
}
