// Package progress shows how far a long task is: as a bar on a terminal, and as lines in a log.
package progress

import (
	"fmt"
	"io"
	"os"
	"time"

	"github.com/schollz/progressbar/v3"
	"golang.org/x/term"
)

// Bar follows one task. It belongs to one goroutine.
type Bar struct {
	out   io.Writer
	total int64
	live  *progressbar.ProgressBar // nil unless out is a terminal
}

// New returns a bar that is full at total.
func New(out io.Writer, total int64) *Bar {
	b := &Bar{out: out, total: max(total, 1)}
	if file, is := out.(*os.File); is && term.IsTerminal(int(file.Fd())) {
		b.live = progressbar.NewOptions64(b.total, progressbar.OptionSetWriter(out), progressbar.OptionSetWidth(14),
			progressbar.OptionShowDescriptionAtLineEnd(), progressbar.OptionThrottle(100*time.Millisecond), progressbar.OptionClearOnFinish())
	}
	return b
}

// Set moves the bar. It is cheap enough to call at every step of a task.
func (b *Bar) Set(done int64) {
	if b.live != nil {
		_ = b.live.Set64(min(done, b.total)) // nothing depends on the display
	}
}

// Mark moves the bar and puts a text beside it. In a log it makes a line.
func (b *Bar) Mark(done int64, text string) {
	if b.live == nil {
		fmt.Fprintf(b.out, "%3.0f%%  %s\n", 100*float64(min(done, b.total))/float64(b.total), text)
		return
	}
	b.live.Describe(text)
	b.Set(done)
}

// Close takes the bar off the terminal.
func (b *Bar) Close() {
	if b.live != nil {
		_ = b.live.Clear()
	}
}
