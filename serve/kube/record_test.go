package kube

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/vmsched/vmsched/env/trace"
	"github.com/vmsched/vmsched/internal/envtest"
	"github.com/vmsched/vmsched/serve/inventory"
)

func at(second int) time.Time { return time.Date(2025, 3, 1, 0, 0, second, 0, time.UTC) }

func pod(id string, bound int) Pod {
	return Pod{UID: id, Name: "ns/" + id, Node: "a", Size: trace.Size(1, 1), Selector: untainted, Bound: at(bound)}
}

func finished(p Pod, end int) Pod {
	p.Finished, p.Ended = true, at(end)
	return p
}

// session is one run of a recorder.
type session struct {
	*recorder
	t *testing.T
}

func resume(t *testing.T, dir string) session {
	s := session{envtest.Must(newRecorder(dir, "test", io.Discard))(t), t}
	t.Cleanup(s.close)
	envtest.Must(0, s.updateNodes(Update[Node]{Kind: Listed, Items: []Node{{Name: "a", Allocatable: trace.Size(64, 64)}}}))(t)
	return s
}

// tell passes on an update at some second, and saves it.
func (s session) tell(second int, kind Kind, version string, pods ...Pod) {
	envtest.Must(0, s.updatePods(Update[Pod]{Kind: kind, Items: pods, Version: version}, at(second)))(s.t)
	envtest.Must(0, s.save(at(second), true))(s.t)
}

// lives returns each VM of the trace in dir as start-end, in seconds.
func lives(t *testing.T, dir string) string {
	requests := envtest.Must(trace.Read(filepath.Join(dir, inventory.TraceFile), trace.Options{}))(t)
	var spans []string
	for _, vm := range requests.VMs {
		span := fmt.Sprintf("%.0f-", vm.Arrival.Seconds())
		if vm.Release != trace.Never {
			span += fmt.Sprintf("%.0f", vm.Release.Seconds())
		}
		spans = append(spans, span)
	}
	return strings.Join(spans, " ")
}

func TestARecordingSurvivesACrashAndAGap(t *testing.T) {
	dir := t.TempDir()
	daemon, pending, done := pod("daemon", -9), pod("late", 0), finished(pod("done", -9), -5)
	daemon.Daemon, pending.Node = true, ""
	s := resume(t, dir)
	s.tell(0, Listed, "1", pod("old", -9), daemon, pending, done)
	s.tell(0, Changed, "2", pod("job", 0))
	s.tell(2, Changed, "3", pod("late", 2))
	s.tell(3, Changed, "4", pod("late", 2))
	s.tell(4, Changed, "5", finished(pod("job", 0), 4))
	s.close()

	// The crash tore the last row, and the cluster replays what came after it.
	path := filepath.Join(dir, inventory.TraceFile)
	envtest.Must(0, os.Truncate(path, envtest.Must(os.Stat(path))(t).Size()-20))(t)
	s = resume(t, dir)
	s.tell(10, Listed, "5", pod("old", -9), daemon, done, pod("late", 2), finished(pod("job", 0), 4))
	s.tell(10, Changed, "6", pod("brief", 5))
	brief := pod("brief", 5)
	brief.Ended = at(7)
	s.tell(10, Deleted, "7", brief)
	if got := lives(t, dir); got != "0- 0-4 2- 6-8" || s.Gaps != 0 {
		t.Fatalf("after the crash: %s, with %d gaps", got, s.Gaps)
	}
	s.close()

	s = resume(t, dir)
	s.tell(900, Listed, "99", pod("new", 700), daemon, done, pod("late", 2), finished(pod("job", 0), 4), finished(pod("missed", 99), 199))
	if got := lives(t, dir); got != "0-10 0-4 2- 6-8 100-200 701-" || s.Gaps != 1 || s.Survey.Pods != 6 {
		t.Errorf("after the gap: %s, with %d gaps and %d pods", got, s.Gaps, s.Survey.Pods)
	}
}

func TestAStoredRecordingOfFormat1GoesOn(t *testing.T) {
	dir := t.TempDir()
	envtest.Must(0, os.CopyFS(dir, os.DirFS("testdata/recording-v1")))(t)
	s := resume(t, dir)
	s.tell(5, Listed, "2", pod("old", -9), pod("job", 2))
	s.tell(6, Changed, "3", finished(pod("job", 2), 6))
	if got := lives(t, dir); got != "0- 0-4" || s.Gaps != 0 { // times count from the first dated row
		t.Errorf("got %s, with %d gaps", got, s.Gaps)
	}
}

func TestANodeStaysListedWhileSomePodAcceptsNoOther(t *testing.T) {
	s, picky := resume(t, t.TempDir()), pod("picky", 0)
	picky.Node, picky.Selector = "b", `{"nodeSelector":{"pool":"x"}}`
	b := []Node{{Name: "b", Allocatable: trace.Size(8, 8), Labels: map[string]string{"pool": "x"}}}
	envtest.Must(0, s.updateNodes(Update[Node]{Kind: Changed, Items: b}))(t)
	s.tell(0, Listed, "1", picky)
	envtest.Must(0, s.updateNodes(Update[Node]{Kind: Deleted, Items: b}))(t)
	s.tell(1, Deleted, "2", picky)
	if h := s.snapshot.Hosts; len(h) != 2 || h[1].Name != "b (gone)" || h[1].Labels[0] != picky.Selector.Label() {
		t.Errorf("got %+v", h)
	}
}

func TestARecordingNeverWritesOverOtherData(t *testing.T) {
	refused := func(dir, server, want string) {
		t.Helper()
		if _, err := newRecorder(dir, server, io.Discard); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
	dir := t.TempDir()
	s := resume(t, dir)
	s.tell(0, Listed, "1", pod("a", 0))
	refused(dir, "test", "another process")
	s.close()
	refused(dir, "other", "a recording of test")
	envtest.Must(0, os.WriteFile(filepath.Join(dir, inventory.TraceFile), make([]byte, 9999), 0o666))(t)
	refused(dir, "test", "changed by another program")
	envtest.Must(0, os.Remove(filepath.Join(dir, RecordingFile)))(t)
	refused(dir, "test", "not part of a recording")
}

func TestWhatFitsForKubernetesFitsAfterRounding(t *testing.T) {
	for _, each := range []int64{1, 999, 100_000_000, 1_234_567_891, 1 << 30} {
		request := quantity(*resource.NewQuantity(each, resource.DecimalSI), gibibyte, false)
		capacity := quantity(*resource.NewQuantity(110*each, resource.DecimalSI), gibibyte, true)
		if spare := capacity - 110*request; spare < 0 || spare > 2*111 {
			t.Errorf("110 pods of %d bytes leave %d", each, spare)
		}
	}
}
