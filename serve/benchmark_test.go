package serve

import (
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/vmsched/vmsched/baselines"
	"github.com/vmsched/vmsched/env"
	"github.com/vmsched/vmsched/internal/envtest"
	"github.com/vmsched/vmsched/internal/policytest"
	"github.com/vmsched/vmsched/serve/kube"
)

// BenchmarkPrioritize times calls over loopback that offer every node. Each holds 20 pods, of 192 sizes in all.
func BenchmarkPrioritize(b *testing.B) {
	for name, p := range map[string]env.Policy{
		"best-fit":       baselines.BestFit,
		"fleet-policy":   policytest.UntrainedLocal(b, policytest.Constrained(b, 1, true)),
		"shared-network": policytest.Untrained(b, policytest.Uniform(b, 5), policytest.Shared),
	} {
		for _, nodes := range []int{5000, 50_000} {
			b.Run(fmt.Sprint(name, "/", nodes), func(b *testing.B) { timeCalls(b, p, nodes) })
		}
	}
}

func timeCalls(b *testing.B, p env.Policy, nodes int) {
	rng, pods := rand.New(rand.NewPCG(1, 1)), make([]kube.Pod, 20*nodes)
	cores := func() float64 { return float64(1+rng.IntN(192)) / 40 }
	for i := range pods {
		pods[i] = pod(fmt.Sprint(i), fmt.Sprintf("n%04d", i%nodes), cores())
	}
	f := newFixture(b, Options{Policy: p}).list(nodes, pods...)
	server := httptest.NewServer(f)
	defer server.Close()
	var times []time.Duration
	for i := 0; b.Loop(); i++ {
		f.tell(kube.Deleted, pods[i%len(pods)])
		body := extenderArgs(fmt.Sprint("new", i), cores(), f.names)
		began := time.Now()
		response := envtest.Must(http.Post(server.URL+"/prioritize/best", "application/json", strings.NewReader(body)))(b)
		answer := envtest.Must(io.ReadAll(response.Body))(b)
		times = append(times, time.Since(began))
		if response.Body.Close(); !strings.Contains(string(answer), `"Score":10`) {
			b.Fatalf("got %s", answer)
		}
	}
	slices.Sort(times)
	b.ReportMetric(times[len(times)/2].Seconds()*1000, "median-ms")
	b.ReportMetric(times[len(times)*99/100].Seconds()*1000, "p99-ms")
}
