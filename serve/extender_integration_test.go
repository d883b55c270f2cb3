//go:build integration

package serve_test

import (
	"fmt"
	"os"
	"strings"
	"syscall"
	"testing"

	"github.com/vmsched/vmsched/internal/envtest"
	"github.com/vmsched/vmsched/internal/kubetest"
	"github.com/vmsched/vmsched/serve"
)

// rig is a control plane with 64-core nodes, and serve with just the rights that it asks for.
type rig struct {
	*kubetest.Plane
	bindings *kubetest.Bindings
	service  *service
	pods     int
}

func newRig(t *testing.T, nodes int, args ...string) *rig {
	r := &rig{Plane: startPlane(t)}
	r.bindings = r.Bindings()
	for i := range nodes {
		r.Create(kubetest.Node(nodeName(i), 64, 256))
	}
	r.service = startService(t, append(args, "-kubeconfig", r.Limited)...)
	return r
}

// burst creates 8-core pods.
func (r *rig) burst(pods int) {
	for range pods {
		r.Create(kubetest.Pod(podName(r.pods), 8, 16))
		r.pods++
	}
}

func TestABurstEndsOnTheFewestNodes(t *testing.T) {
	cert, key := serve.SelfSigned(t)
	const folder = "/etc/kubernetes/vmsched/"
	for name, test := range map[string]struct{ flags, edits []string }{
		"as printed":       {},
		"with whole nodes": {edits: []string{"nodeCacheCapable: true", "filterVerb: filter", "prioritize/best", "prioritize"}},
		"with certificates": {
			flags: []string{"-tls-cert", cert, "-tls-key", key, "-client-ca", cert},
			edits: []string{folder + "ca.crt", cert, folder + "client.crt", cert, folder + "client.key", key},
		},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, 120, append(test.flags, "-policy", "best-fit")...)
			r.burst(300) // all are waiting, so no call waits for the binding before it
			r.Schedule(strings.NewReplacer(test.edits...).Replace(r.service.schedulerConfiguration()))
			nodeOf := r.bindings.Await(300)
			if nodes := distinct(nodeOf); nodes != 38 {
				t.Errorf("300 pods are on %d nodes", nodes)
			}
			r.service.awaitPods(300)
			if on, followed := r.service.metric("vmsched_nodes_on"), r.service.metric(`vmsched_bindings_total{result="chosen"}`); on != 38 || followed != 300 {
				t.Errorf("the metrics have %g nodes on and %g picks followed", on, followed)
			}
			if text := r.service.get("/explain?pod=default/pod-299"); !strings.Contains(text, fmt.Sprintf(`"bound_to": %q`, nodeOf["pod-299"])) {
				t.Error(text)
			}
		})
	}
}

func TestShadowModeLeavesTheSchedulerAlone(t *testing.T) {
	r := newRig(t, 20, "-policy", "best-fit", "-shadow")
	r.Schedule(r.service.schedulerConfiguration())
	r.burst(20)
	nodes := distinct(r.bindings.Await(20))
	r.service.awaitPods(20)
	if told := strings.Count(r.service.Output(), "would have chosen"); nodes != 20 || told != 20 || r.service.metric(`vmsched_bindings_total{result="elsewhere"}`) == 0 {
		t.Errorf("20 pods are on %d nodes:\n%s", nodes, r.service.Output())
	}
	manifest := string(envtest.Must(os.ReadFile("deploy/daemonset.yaml"))(t))
	r.Kubectl(manifest, "apply", "--validate=strict", "-f", "-")
}

func TestNoFailureLosesAPod(t *testing.T) {
	r := newRig(t, 150, "-policy", "best-fit")
	r.Schedule(r.service.schedulerConfiguration())
	// recovered checks that all pods are bound, that serve knows it, and that it decides again.
	recovered := func(from string) {
		t.Helper()
		before := distinct(r.bindings.Await(r.pods))
		r.service.awaitPods(r.pods)
		needed := max(before, (r.pods+40+7)/8)
		r.burst(40)
		if nodes := distinct(r.bindings.Await(r.pods)); nodes != needed {
			t.Fatalf("after %s, %d pods are on %d nodes, not %d:\n%s", from, r.pods, nodes, needed, r.service.Output())
		}
	}

	r.burst(150)
	r.service.Kill()
	r.burst(20)
	r.bindings.Await(r.pods)
	r.service.start()
	recovered("a restart of serve")

	r.service.Signal(syscall.SIGSTOP)
	r.burst(2)
	r.bindings.Await(r.pods)
	r.service.Signal(syscall.SIGCONT)
	recovered("a stall of serve")

	r.service.Signal(syscall.SIGSTOP) // so that pods are sure to be waiting when the API server dies
	r.burst(150)
	r.KillAPIServer()
	r.service.Signal(syscall.SIGCONT)
	if r.bindings.Count() == r.pods {
		t.Fatal("the burst was over")
	}
	r.StartAPIServer()
	recovered("a restart of the API server")
}
