package view

import (
	"cmp"
	"context"
	"encoding/json"
	"io"
	"math"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"

	"github.com/vmsched/vmsched/baselines"
	"github.com/vmsched/vmsched/env"
	"github.com/vmsched/vmsched/experiment"
	"github.com/vmsched/vmsched/experiment/evaluation"
	"github.com/vmsched/vmsched/internal/envtest"
)

// embedded returns a page's data, cut off where a browser would cut it.
func embedded[T any](t testing.TB, page string) (data T) {
	t.Helper()
	_, text, _ := strings.Cut(page, `<script id="data" type="application/json">`)
	text, _, _ = strings.Cut(text, "</script")
	if err := json.Unmarshal([]byte(text), &data); err != nil {
		t.Fatal(err)
	}
	return data
}

func newReplay(t testing.TB, scenario env.Scenario, episodes int, policies ...experiment.Named) *Replay {
	t.Helper()
	sim := envtest.Simulator(t, scenario, synthetic())
	suite := evaluation.Suite{Episodes: env.Episodes(synthetic().Splits().Train, episodes)}
	r := NewReplay(sim, suite, policies)
	if episodes > 1 {
		if err := r.AddSpread(t.Context(), false); err != nil {
			t.Fatal(err)
		}
	}
	return r
}

func pageOf(t testing.TB, r *Replay, episode env.Episode) string {
	t.Helper()
	var page strings.Builder
	if err := cmp.Or(r.Open(t.Context(), episode), r.WritePage(t.Context(), &page)); err != nil {
		t.Fatal(err)
	}
	return page.String()
}

func get(handler http.Handler, target string) *httptest.ResponseRecorder {
	response := httptest.NewRecorder()
	handler.ServeHTTP(response, httptest.NewRequest(http.MethodGet, target, nil))
	return response
}

func TestNamesStayText(t *testing.T) {
	const name = `</script><b title="x">{{.}} & <!-- é`
	page := pageOf(t, newReplay(t, envtest.Scenario("fading"), 0, experiment.Named{Name: name, Policy: baselines.FirstFit}), env.Episode{})
	if got := embedded[replayPage](t, page).Recordings[0].Plays[0].Name; got != name || strings.Contains(page, "<b title") {
		t.Errorf("the name became %q, or markup", got)
	}
}

func TestFileHoldsTheWorstEpisodes(t *testing.T) {
	for _, scenario := range []string{"recovering", "rejecting"} {
		r := newReplay(t, envtest.Scenario(scenario), 20, heuristics...)
		data := embedded[replayPage](t, pageOf(t, r, env.Episode{Start: 7}))
		if first := data.Recordings[0]; first.Start != 7 {
			t.Errorf("%s: the page opens at VM %d", scenario, first.Start)
		}
		for i, s := range data.Spread.Policies {
			outcomes := envtest.Run(t, r.sim, heuristics[i].Policy, r.suite.Episodes...)
			loss := func(o env.Outcome) float64 {
				return map[string]float64{"recovering": o.Shortfall, "rejecting": o.Value}[scenario]
			}
			if worst := outcomes[s.Worst[0]]; slices.ContainsFunc(outcomes, func(o env.Outcome) bool { return loss(o) > loss(worst) }) {
				t.Errorf("%s: an episode is worse than the worst", scenario)
			}
			for _, position := range s.Worst {
				if !slices.ContainsFunc(data.Recordings, func(r *recording) bool { return r.Start == data.Spread.Starts[position] }) {
					t.Errorf("%s: episode %d is not in the page", scenario, position)
				}
			}
		}
	}
}

func TestSpreadIsEvalsOrSaysThatItIsASample(t *testing.T) {
	r := newReplay(t, envtest.Scenario("waiting"), 30, heuristics...)
	measure, outcomes := evaluation.MeasureOf(&r.sim.Scenario), envtest.Run(t, r.sim, heuristics[0].Policy, r.spread.episodes...)
	if got, want := r.spread.Policies[0].Shortfall, measure.Score(outcomes)-measure.Bound(outcomes); float64(got) != want || strings.Contains(strings.Join(r.spread.Notes, ""), "-full-spread") {
		t.Errorf("the shortfall of the trimmed mean is %g, not %g", want, got)
	}
	large := envtest.Scenario("recovering")
	large.Layout, large.Requests = env.Uniform(2000, 40, 90, 10), 2000
	s := newReplay(t, large, 100, heuristics[1]).spread
	if len(s.Starts) > 10 || slices.Max(s.Starts) < 6000 || !strings.Contains(s.Notes[0], "10 of the 100") {
		t.Errorf("it played the episodes at %v, and says %q", s.Starts, s.Notes)
	}
}

// noisy has scores that do not compress: the worst case for the size of a page.
type noisy struct{ env.Policy }

func (noisy) Scores(dst []float64, o *env.Observation) {
	random := rand.New(rand.NewPCG(uint64(o.Placed), 1))
	for action := range dst {
		if dst[action] = random.Float64(); !o.Legal(action) {
			dst[action] = math.Inf(-1)
		}
	}
}

func TestLargeEpisodeCanBeMailed(t *testing.T) {
	scenario := envtest.Scenario("rejecting")
	scenario.Layout, scenario.Requests = env.Uniform(100, 40, 90, 10), 11_000
	page := pageOf(t, newReplay(t, scenario, 1, experiment.Named{Policy: noisy{baselines.WorstFit}}), env.Episode{Start: 1})
	events := len(unpackBytes(t, embedded[replayPage](t, page).Recordings[0].Plays[0].Kinds))
	t.Logf("%d events, %d bytes", events, len(page))
	if events < 20_000 || len(page) >= 5_000_000 {
		t.Error("want at least 20,000 events in under 5 MB")
	}
}

func TestServerOpensAnyEpisode(t *testing.T) {
	r := newReplay(t, envtest.Scenario("recovering"), 20, heuristics...)
	if err := r.Open(t.Context(), env.Episode{Start: 3}); err != nil {
		t.Fatal(err)
	}
	handler := r.Handler()
	for target, want := range map[string]int{"/": 3, "/?start=44": 44, "/?start=450&requests=9": 450} {
		if got := embedded[replayPage](t, get(handler, target).Body.String()).Recordings[0].Start; got != want {
			t.Errorf("%s starts at VM %d, not %d", target, got, want)
		}
	}
	for target, want := range map[string]string{
		"/?start=x": "number of a VM", "/?start=-1": "cannot start", "/?start=20000": "cannot start",
		"/?start=1&requests=few": "a count", "/web/page.html": "not found",
	} {
		if response := get(handler, target); response.Code < 400 || !strings.Contains(response.Body.String(), want) {
			t.Errorf("%s gives %d: %.80s", target, response.Code, response.Body)
		}
	}
}

func TestServerIsLocal(t *testing.T) {
	ctx, stop := context.WithCancel(t.Context())
	addresses, stopped := make(chan string), make(chan error)
	hello := http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, "hello") })
	go func() { stopped <- Serve(ctx, 0, hello, func(address string) { addresses <- address }) }()
	address := <-addresses
	if !strings.HasPrefix(address, "http://127.0.0.1:") {
		t.Fatalf("it listens at %s", address)
	}
	for host, want := range map[string]int{
		"": 200, "LocalHost:9": 200, "[::1]:9": 200, "example.com": 403, "localhost.example.com:9": 403,
	} {
		request := envtest.Must(http.NewRequest(http.MethodGet, address, nil))(t)
		request.Host = host // only the header: the connection goes to address
		response := envtest.Must(new(http.Transport).RoundTrip(request))(t)
		if response.Body.Close(); response.StatusCode != want {
			t.Errorf("host %q gets %d, not %d", host, response.StatusCode, want)
		}
	}
	stop()
	if err := <-stopped; err != nil {
		t.Error(err)
	}
}
