package serve

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"gopkg.in/yaml.v3"
	extenderv1 "k8s.io/kube-scheduler/extender/v1"

	"github.com/vmsched/vmsched/baselines"
	"github.com/vmsched/vmsched/env"
	"github.com/vmsched/vmsched/env/trace"
	"github.com/vmsched/vmsched/internal/envtest"
	"github.com/vmsched/vmsched/internal/policytest"
	"github.com/vmsched/vmsched/serve/kube"
)

// fixture is a server to which a test plays the cluster and the scheduler.
type fixture struct {
	*Server
	t     testing.TB
	names []string
	out   strings.Builder
}

func newFixture(t testing.TB, options Options) *fixture {
	f := &fixture{t: t}
	options.Out, options.Log = &f.out, &f.out
	f.Server = envtest.Must(New(options))(t)
	return f
}

func node(name string) kube.Node {
	n := kube.Node{Name: name, Allocatable: trace.Size(64, 256)}
	n.Allocatable[kube.Pods] = 110 * trace.Unit
	return n
}

func pod(name, node string, cores float64) kube.Pod {
	p := kube.Pod{UID: name, Name: "ns/" + name, Node: node, Size: trace.Size(cores, 2*cores), Bound: time.Now()}
	p.Size[kube.Pods] = trace.Unit
	return p
}

// list tells the server of so many 64-core nodes, and of some pods.
func (f *fixture) list(count int, pods ...kube.Pod) *fixture {
	var nodes []kube.Node
	for i := range count {
		f.names = append(f.names, fmt.Sprintf("n%04d", i))
		nodes = append(nodes, node(f.names[i]))
	}
	f.updatePods(kube.Update[kube.Pod]{Kind: kube.Listed, Items: pods})
	f.updateNodes(kube.Update[kube.Node]{Kind: kube.Listed, Items: nodes})
	return f
}

func (f *fixture) tell(kind kube.Kind, pods ...kube.Pod) {
	f.updatePods(kube.Update[kube.Pod]{Kind: kind, Items: pods})
}

func (f *fixture) do(method, path, body string) (status int, answer string) {
	w := httptest.NewRecorder()
	f.ServeHTTP(w, httptest.NewRequest(method, path, strings.NewReader(body)))
	return w.Code, w.Body.String()
}

func extenderArgs(name string, cores float64, offered []string) string {
	names, _ := json.Marshal(offered) // strings always encode
	return fmt.Sprintf(`{"Pod": {"metadata": {"name": %q, "namespace": "ns", "uid": %[1]q}, "spec": {"containers": [
		{"resources": {"requests": {"cpu": "%g", "memory": "%gGi"}}}]}}, "Nodes": null,"NodeNames":%s}`, name, cores, 2*cores, names)
}

// ask returns the node that gets the top score, or "" if all get none.
func (f *fixture) ask(name string, cores float64, offered ...string) (pick string) {
	f.t.Helper()
	status, answer := f.do("POST", "/prioritize", extenderArgs(name, cores, offered))
	var scores extenderv1.HostPriorityList
	if err := json.Unmarshal([]byte(answer), &scores); err != nil || status != http.StatusOK || len(scores) != len(offered) {
		f.t.Fatalf("%d: %s", status, answer)
	}
	for i, s := range scores {
		if s.Host != offered[i] || s.Score != 0 && (s.Score != 10 || pick != "") {
			f.t.Fatalf("got %s", answer)
		}
		if s.Score > 0 {
			pick = s.Host
		}
	}
	return pick
}

func (f *fixture) expect(what, got, want string) {
	f.t.Helper()
	if got != want {
		f.t.Errorf("%s: got %q, want %q", what, got, want)
	}
}

func TestABurstThatNoWatchHasShownEndsOnTheFewestNodes(t *testing.T) {
	f, pods := newFixture(t, Options{Policy: baselines.BestFit}).list(100), map[string]int{}
	for i := range 300 {
		pods[f.ask(fmt.Sprint(i), 8, f.names...)]++
	}
	if len(pods) != 38 || pods["n0000"] != 8 || pods["n0037"] != 4 {
		t.Errorf("got %v", pods)
	}
}

func TestAPickCountsUntilSomethingElseIsKnown(t *testing.T) {
	for name, undo := range map[string]func(*fixture){
		"it is asked for again": func(f *fixture) { f.ask("first", 60, "unknown") },
		"it is deleted":         func(f *fixture) { f.tell(kube.Deleted, pod("first", "", 60)) },
		"it is bound elsewhere": func(f *fixture) { f.tell(kube.Changed, pod("first", "n0001", 60)) },
		"it is never bound":     func(f *fixture) { f.mirror.advance(time.Now().Add(2 * trustPick)) },
		"it finishes":           func(f *fixture) { f.tell(kube.Changed, kube.Pod{UID: "first", Node: "n0000", Finished: true}) },
	} {
		f := newFixture(t, Options{Policy: baselines.BestFit}).list(2)
		f.ask("first", 60, "n0000")
		f.tell(kube.Changed, pod("first", "", 60))
		f.tell(kube.Listed)
		f.expect("before "+name, f.ask("second", 8, "n0000"), "")
		undo(f)
		f.expect("once "+name, f.ask("second", 8, "n0000"), "n0000")
	}
}

func TestAChangingClusterGivesThePicksOfAFreshList(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 1))
	f := newFixture(t, Options{Policy: baselines.BestFit}).list(40)
	nodes, pods := map[string]kube.Node{}, map[string]kube.Pod{}
	for _, name := range f.names {
		nodes[name] = node(name)
	}
	for step := range 1500 {
		name, id := fmt.Sprintf("n%04d", rng.IntN(50)), fmt.Sprint(rng.IntN(200))
		switch kind := rng.IntN(20); {
		case kind == 0:
			delete(nodes, name)
			f.updateNodes(kube.Update[kube.Node]{Kind: kube.Deleted, Items: []kube.Node{node(name)}})
		case kind < 3:
			nodes[name] = kube.Node{Name: name, Allocatable: trace.Vector{trace.Amount(float64(32 + rng.IntN(33))), trace.Amount(256), kube.Pods: 110 * trace.Unit}}
			f.updateNodes(kube.Update[kube.Node]{Kind: kube.Changed, Items: []kube.Node{nodes[name]}})
		case kind < 8:
			delete(pods, id)
			f.tell(kube.Deleted, pod(id, name, 1))
		default:
			p := pod(id, name, float64(1+rng.IntN(12)))
			p.Daemon = kind == 8
			pods[id] = p
			f.tell(kube.Changed, p)
		}
		// Best-fit takes the least free CPU among the offered nodes that have a pod of their own.
		free, offered, tightest := map[string]trace.Quantity{}, []string{"unknown"}, trace.Quantity(0)
		on := map[string]bool{}
		for _, p := range pods {
			free[p.Node] -= p.Size[trace.CPU]
			on[p.Node] = on[p.Node] || !p.Daemon
		}
		for name, n := range nodes {
			free[name] += n.Allocatable[trace.CPU]
			if int(name[4])%3 != step%3 {
				offered = append(offered, name)
				if on[name] && free[name] >= 4*trace.Unit && (tightest == 0 || free[name] < tightest) {
					tightest = free[name]
				}
			}
		}
		if pick := f.ask("probe", 4, offered...); tightest > 0 && free[pick] != tightest {
			t.Fatalf("step %d: %q has %g cores free, and the tightest %g", step, pick, free[pick].Float(), tightest.Float())
		}
	}
}

func TestEveryKindOfPolicyPicksAnOfferedNode(t *testing.T) {
	sim := policytest.Uniform(t, 30)
	policies := map[string]env.Policy{
		"fleet":   policytest.UntrainedLocal(t, policytest.Constrained(t, 1, true)),
		"packing": policytest.UntrainedLocal(t, policytest.Constrained(t, 1, false)),
	}
	for _, h := range baselines.All() {
		policies[h.Name] = envtest.Must(h.New(sim))(t)
	}
	for _, kind := range policytest.Kinds {
		policies[kind.Name] = policytest.Untrained(t, sim, kind)
	}
	for name, p := range policies {
		f := newFixture(t, Options{Policy: p}).list(30)
		for i := range 40 {
			if f.ask(fmt.Sprint(i), 7, f.names[i%20:][:10]...) == "" {
				_, why := f.do("GET", "/explain", "")
				t.Fatalf("%s has no preference: %.500s", name, why)
			}
		}
	}
}

func TestTroubleGivesNoPreference(t *testing.T) {
	broken := false
	f := newFixture(t, Options{Policy: env.PolicyFunc(func(o *env.Observation) int {
		if broken {
			panic("broken")
		}
		return o.FirstLegal()
	})})
	f.expect("before the lists", f.ask("a", 1, "n0000"), "")
	f.list(2)
	f.expect("a pod that is too large", f.ask("a", 65, f.names...), "")
	broken = true
	f.expect("a panic", f.ask("a", 1, f.names...), "")
	broken = false
	f.turn <- struct{}{}
	f.expect("a stall", f.ask("a", 1, f.names...), "")
	<-f.turn
	f.podWatch.note(kube.Lost, time.Now().Add(-2*trustStale))
	f.expect("a long loss", f.ask("a", 1, f.names...), "")
	f.tell(kube.Alive)
	f.expect("afterwards", f.ask("a", 1, f.names...), "n0000")
	_, metrics := f.do("GET", "/metrics", "")
	for _, count := range []string{`"not_in_sync"} 2`, `"no_room"} 1`, `"failed"} 1`, `"busy"} 1`, `"chosen"} 1`} {
		if !strings.Contains(metrics, "vmsched_decisions_total{result="+count) {
			t.Errorf("%s is not in\n%s", count, metrics)
		}
	}
}

func TestFilterPassesEveryNodeInTheFormThatItCame(t *testing.T) {
	f := newFixture(t, Options{Policy: baselines.BestFit}).list(2)
	_, answer := f.do("POST", "/filter", `{"pod": {}, "nodes": {"items": [{"metadata": {"name": "n0001"}}]}}`)
	var result extenderv1.ExtenderFilterResult
	if err := json.Unmarshal([]byte(answer), &result); err != nil || result.Nodes.Items[0].Name != "n0001" || result.NodeNames != nil {
		t.Fatalf("got %s", answer)
	}
	f.expect("beside the only node that was left", f.ask("b", 1, f.names...), "n0001")
	_, answer = f.do("POST", "/filter", extenderArgs("c", 99, []string{"n0000", `"odd"`}))
	if err := json.Unmarshal([]byte(answer), &result); err != nil || !slices.Equal(*result.NodeNames, []string{"n0000", `"odd"`}) {
		t.Errorf("got %s", answer)
	}
}

func TestNamesAreReadAlikeHoweverTheyAreWritten(t *testing.T) {
	for tail, want := range map[string]string{
		`["a","","c"]}`: "[a  c]", `["a", "b"]}`: "[a b]", `["a","\u0062"]}`: "[a b]", `["a"],"More":["x"]}`: "[a]", `[]}`: "[]",
		`["a","b`: "error", `["a",]}`: "error", `["a"]`: "error", `["`: "error",
	} {
		var o offer
		got := "error"
		if o.parse([]byte(`{"Pod":{},"NodeNames":`+tail)) == nil {
			got = fmt.Sprint(o.names)
		}
		if got != want {
			t.Errorf("%s gives %s", tail, got)
		}
	}
}

func TestShadowModeReportsAndCountsNothing(t *testing.T) {
	f := newFixture(t, Options{Policy: baselines.BestFit, Shadow: true}).list(2, pod("old", "n0001", 50))
	f.expect("first", f.ask("a", 8, f.names...), "")
	f.expect("second", f.ask("b", 8, f.names...), "")
	f.tell(kube.Changed, pod("b", "n0000", 8))
	_, answer := f.do("GET", "/explain?pod=ns/b", "")
	var found []decision
	envtest.Must(0, json.Unmarshal([]byte(answer), &found))(t)
	if d := found[0]; len(found) != 1 || d.BoundTo != "n0000" || len(d.Ranking) != 2 || d.Ranking[0].Free.CPU != 14 || !strings.Contains(f.out.String(), `"ns/b": would have chosen "n0001"`) {
		t.Errorf("got %s and %s", answer, &f.out)
	}
}

func TestABadPolicyFileIsRefusedAndAGoodOneTaken(t *testing.T) {
	path := filepath.Join(t.TempDir(), "policy.safetensors")
	good := policytest.Untrained(t, policytest.Uniform(t, 5), policytest.Shared).Encode()
	flat := policytest.Untrained(t, policytest.Uniform(t, 5), policytest.Flat).Encode()
	f := newFixture(t, Options{Policy: baselines.BestFit, PolicyFile: path}).list(3, pod("old", "n0001", 60))
	for i, data := range [][]byte{nil, good[:len(good)/2], flat, good} {
		old := f.chooser.Load()
		envtest.Must(0, os.WriteFile(path, data, 0o666))(t)
		f.checkPolicy()
		if taken := f.chooser.Load() != old; taken != (i == 3) {
			t.Errorf("file %d: taken is %v\n%s", i, taken, &f.out)
		}
		f.expect("a full node", f.ask("a", 8, "n0001"), "")
		f.expect("a node with room", f.ask("a", 4, "n0001"), "n0001")
	}
}

func TestTheExampleOfTheOpenAPIDescriptionIsRanked(t *testing.T) {
	var description struct {
		Paths map[string]map[string]struct {
			Body struct {
				Content map[string]struct{ Example any }
			} `yaml:"requestBody"`
		}
	}
	envtest.Must(0, yaml.Unmarshal([]byte(OpenAPI), &description))(t)
	example := envtest.Must(json.Marshal(description.Paths["/v1/rank"]["post"].Body.Content["application/json"].Example))(t)
	for shadow, want := range map[bool]string{false: "bca", true: ""} {
		f := newFixture(t, Options{Policy: baselines.BestFit, Shadow: shadow})
		_, text := f.do("POST", "/v1/rank", string(example))
		var answer ranking
		envtest.Must(0, json.Unmarshal([]byte(text), &answer))(t)
		got := ""
		for _, c := range answer.Ranking {
			got += c.Host
		}
		f.expect(text, got, want)
	}
}

func TestABadRequestIsToldWhy(t *testing.T) {
	f := newFixture(t, Options{Policy: baselines.BestFit}).list(1)
	for _, test := range [][3]string{
		{"/prioritize", `{"Pod": {`, "not JSON"},
		{"/filter", `[]`, "no Pod"},
		{"/prioritize", `{"Pod": 3}`, "the request's Pod"},
		{"/v1/rank", `{"hosts": [{"name": "a"}]}`, "needs a vm"},
		{"/v1/rank", `{"vm": {"ram": 1}}`, `"ram"`},
		{"/v1/rank", `{"vm": {"cpu": -1}, "hosts": [{"name": "a"}]}`, "vm: an amount"},
		{"/v1/rank", `{"vm": {}, "hosts": [{"name": "a"}, {"name": "a"}]}`, "hosts[1]: each host"},
		{"/v1/rank", strings.Repeat(" ", mostBytes+1), "64 MB"},
	} {
		if status, answer := f.do("POST", test[0], test[1]); status/100 != 4 || !strings.Contains(answer, test[2]) {
			t.Errorf("%.50s gives %d %s", test[1], status, answer)
		}
	}
}

func TestTrainingAndActingDoNotLinkKubernetesClients(t *testing.T) {
	packages := string(envtest.Must(exec.Command("go", "list", "-deps", "../train", "../eval", "../policy/...").Output())(t))
	for _, name := range []string{"k8s.io/client-go", "k8s.io/kube-scheduler", "k8s.io/api/", "prometheus"} {
		if strings.Contains(packages, name) {
			t.Errorf("they link %s", name)
		}
	}
}
