package parallel

import (
	"runtime"
	"sync"
	"testing"
	"time"
)

func checkEachOnce(t *testing.T, n int, also func(i int)) {
	t.Helper()
	calls := make([]int, n)
	For(n, func(i int) {
		also(i)
		calls[i]++
	})
	for i, c := range calls {
		if c != 1 {
			t.Errorf("index %d of %d ran %d times", i, n, c)
		}
	}
}

func TestEveryIndexRunsOnceAsGOMAXPROCSChanges(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(0))
	for _, cores := range []int{1, 2, 7, 3, 1, 4} {
		runtime.GOMAXPROCS(cores)
		for n := range 200 {
			checkEachOnce(t, n, func(int) {})
		}
	}
}

func TestLoopsNestAndRunSideBySide(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(4))
	var callers sync.WaitGroup
	for range 5 {
		callers.Go(func() {
			for range 300 {
				checkEachOnce(t, 5, func(i int) { checkEachOnce(t, 3*i, func(int) {}) })
			}
		})
	}
	callers.Wait()
}

func TestSleepingWorkersWakeAndAreAwaited(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(3))
	for range 5 {
		time.Sleep(20 * patience)
		var together sync.WaitGroup // deadlocks unless all three run at once
		together.Add(3)
		checkEachOnce(t, 3, func(i int) {
			together.Done()
			together.Wait()
			time.Sleep(time.Duration(i) * 10 * patience)
		})
	}
}

func BenchmarkFor(b *testing.B) {
	b.ReportAllocs()
	for b.Loop() {
		For(8, func(int) {})
	}
}
