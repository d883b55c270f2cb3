// Package progress shows how far a long task is, and how long it has left: as a bar on a terminal, and
// as lines in a log. A task that ends within two seconds shows only its marks.
package progress

import (
	"context"
	"fmt"
	"io"
	"os"
	"strings"
	"sync"
	"time"

	"github.com/schollz/progressbar/v3"
	"golang.org/x/term"
)

const (
	patience    = 2 * time.Second  // before a task first reports by itself
	logInterval = 10 * time.Second // between later reports in a log
	tick        = 200 * time.Millisecond
	ticks       = 10_000 // in a full bar
)

type outputKey struct{}

// To returns a context whose tasks report to out.
func To(ctx context.Context, out io.Writer) context.Context {
	return context.WithValue(ctx, outputKey{}, out)
}

// Start returns the bar of a task, which is silent unless ctx comes from To.
func Start(ctx context.Context, text string, total float64) *Bar {
	out, given := ctx.Value(outputKey{}).(io.Writer)
	if !given {
		out = io.Discard
	}
	b := &Bar{out: out, text: text, total: max(total, 1), began: time.Now()}
	if file, is := out.(*os.File); is && term.IsTerminal(int(file.Fd())) {
		b.live = progressbar.NewOptions64(ticks, progressbar.OptionSetWriter(out), progressbar.OptionSetWidth(14),
			progressbar.OptionShowDescriptionAtLineEnd(), progressbar.OptionSetPredictTime(false), progressbar.OptionSetElapsedTime(false))
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	b.timer = time.AfterFunc(patience, b.remind)
	return b
}

// New returns the bar of a task that reports to out.
func New(out io.Writer, total int64) *Bar {
	return Start(To(context.Background(), out), "", float64(total))
}

// Bar follows one task until Close. Its methods are safe for concurrent use.
type Bar struct {
	mu                   sync.Mutex
	out                  io.Writer
	live                 *progressbar.ProgressBar // nil unless out is a terminal
	text                 string
	done, earlier, total float64 // earlier is the part of done that says nothing about the speed
	began                time.Time
	timer                *time.Timer
	closed               bool
}

// Skip counts work that was done before the task began, as when it is resumed.
func (b *Bar) Skip(work int64) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.done += float64(work)
	b.earlier += float64(work)
}

// Add counts more work as done.
func (b *Bar) Add(work float64) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.done += work
}

// Set says how much work is done. It is cheap enough to call at every step of a task.
func (b *Bar) Set(done int64) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.done = float64(done)
}

// Mark says how much work is done, and shows a text at once.
func (b *Bar) Mark(done int64, text string) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.done, b.text = float64(done), text
	b.show()
}

// Say shows a text at once.
func (b *Bar) Say(text string) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.text = text
	b.show()
}

// Close ends the reports, and takes the bar off the terminal.
func (b *Bar) Close() {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.closed = true
	b.timer.Stop()
	if b.live != nil {
		_ = b.live.Clear() // nothing depends on the display
	}
}

func (b *Bar) remind() {
	b.mu.Lock()
	defer b.mu.Unlock()
	if !b.closed {
		b.show()
	}
}

func (b *Bar) show() {
	share, text := min(b.done/b.total, 1), b.text
	if elapsed := time.Since(b.began); elapsed >= patience && b.done > b.earlier && share < 1 {
		left := time.Duration(float64(elapsed) * (b.total - b.done) / (b.done - b.earlier))
		text = strings.TrimPrefix(fmt.Sprintf("%s, about %s left", text, max(left.Round(time.Second), time.Second)), ", ")
	}
	if b.live == nil {
		fmt.Fprintf(b.out, "%3.0f%%  %s\n", 100*share, text)
		b.timer.Reset(logInterval)
		return
	}
	b.live.Describe(text)
	_ = b.live.Set64(min(int64(share*ticks), ticks-1)) // a full bar would stop drawing
	b.timer.Reset(tick)
}
