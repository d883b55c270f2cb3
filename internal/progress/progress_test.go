package progress

import (
	"strings"
	"testing"
	"testing/synctest"
	"time"
)

func TestOnlyALongTaskReportsAndItGivesAnEstimate(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var log strings.Builder
		short := Start(To(t.Context(), &log), "short", 10)
		time.Sleep(time.Second)
		short.Close()

		long := Start(To(t.Context(), &log), "long", 100)
		long.Skip(50)
		long.Add(10)
		time.Sleep(3 * time.Second)
		long.Close()
		time.Sleep(time.Minute)
		if want := " 60%  long, about 8s left\n"; log.String() != want {
			t.Errorf("got %q, want %q", log.String(), want)
		}
	})
}
