//go:build integration

package serve_test

import (
	"fmt"
	"math/rand/v2"
	"os"
	"regexp"
	"sync"
	"testing"
	"time"

	v1 "k8s.io/api/core/v1"

	"github.com/vmsched/vmsched/internal/envtest"
	"github.com/vmsched/vmsched/internal/kubetest"
)

// BenchmarkRealScheduler takes minutes, most of them to create the pods. Give it -benchtime 1x.
func BenchmarkRealScheduler(b *testing.B) {
	const nodes, running, burst, writers = 5000, 100_000, 2000, 8
	plane := startPlane(b)
	pod := func(i int) *v1.Pod {
		rng := rand.New(rand.NewPCG(1, uint64(i)))
		return kubetest.Pod(podName(i), 0.25*float64(1+rng.IntN(12)), 0.5*float64(1+rng.IntN(16)))
	}
	var writing sync.WaitGroup
	for writer := range writers {
		writing.Go(func() {
			for i := writer; i < running; i += writers {
				p := pod(i)
				p.Spec.NodeName = fmt.Sprintf("node-%04d.compute.internal", i%nodes)
				if i < nodes {
					plane.Create(kubetest.Node(p.Spec.NodeName, 64, 256))
				}
				plane.Create(p)
			}
		})
	}
	writing.Wait()
	bindings, pods := plane.Bindings(), running
	server := startService(b, "-policy", "best-fit", "-kubeconfig", plane.Limited)
	rate := func(configuration string) float64 {
		for i := range burst {
			plane.Create(pod(pods + i))
		}
		scheduler := plane.Schedule(configuration)
		defer scheduler.Kill()
		kubetest.Eventually(b, "the first pod is bound", func() bool { return bindings.Count() > pods })
		began, first := time.Now(), bindings.Count()
		pods += burst
		kubetest.Eventually(b, "the last pod is bound", func() bool { return bindings.Count() == pods })
		return float64(pods-first) / time.Since(began).Seconds()
	}
	for b.Loop() {
		b.ReportMetric(rate(plainScheduler), "pods/s-alone")
		b.ReportMetric(rate(plainScheduler+"percentageOfNodesToScore: 100\n"), "pods/s-alone-all-nodes")
		b.ReportMetric(rate(server.schedulerConfiguration()), "pods/s-extender")
	}
	calls := server.metric(`vmsched_call_seconds_count{endpoint="prioritize"}`)
	b.ReportMetric(100*server.metric(`vmsched_call_seconds_bucket{endpoint="prioritize",le="0.002"}`)/calls, "%-calls-under-2ms")
	status := envtest.Must(os.ReadFile(fmt.Sprintf("/proc/%d/status", server.PID())))(b)
	peak := regexp.MustCompile(`VmHWM:\s*(\d+) kB`).FindSubmatch(status)[1]
	b.ReportMetric(envtest.Number(b, string(peak))/1024, "peak-MB")
}
