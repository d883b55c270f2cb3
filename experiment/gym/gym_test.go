package gym

import (
	"encoding/json"
	"io"
	"slices"
	"strings"
	"testing"
	"unsafe"

	"github.com/vmsched/vmsched/experiment"
	"github.com/vmsched/vmsched/experiment/config"
	"github.com/vmsched/vmsched/internal/envtest"
)

// The tests in python/ check what a client sees. These cover what that client never sends.

func newBatch(t testing.TB, envs int, observation string) *batch {
	registry := experiment.Builtin()
	layers := envtest.Must(config.Layers([]string{"fading"}, "agent.name=ppo"))(t)
	c := envtest.Must(config.Load(registry.Algorithms, layers...))(t)
	sim := envtest.Must(c.Simulator())(t)
	view := envtest.Must(NewView(sim, c, Options{Observation: observation, Illegal: "raise"}))(t)
	b := envtest.Must(view.newBatch(envs, envtest.Must(NewEpisodes(sim, c, registry, "train"))(t), registry.Rewards["placement"]))(t)
	b.describeFigures(new(spaces))
	var r reset
	for seed := range uint64(envs) {
		r.Seeds = append(r.Seeds, seed)
	}
	envtest.Must(0, b.reset(envtest.Must(json.Marshal(r))(t)))(t)
	return b
}

func TestMalformedRequestsAreRefused(t *testing.T) {
	b := newBatch(t, 2, "raw")
	for _, body := range []string{`{"seeds": [1]}`, `{"seeds": [1, 2], "starts": [0]}`, `{"seeds": [1, 2], "starts": [0, 0], "requests": [0, -1]}`, `[`} {
		if b.reset([]byte(body)) == nil {
			t.Errorf("%s resets two environments", body)
		}
	}
	if err := b.step(make([]byte, 7)); err == nil {
		t.Error("seven bytes are taken for actions")
	}
	conn := envtest.Must(Greet(strings.NewReader("some text that was piped in"), io.Discard))(t)
	if err := b.answer(conn); err == nil || !strings.Contains(err.Error(), "Python package") {
		t.Errorf("text gives %v", err)
	}
}

func BenchmarkStep(b *testing.B) {
	const envs = 1024
	for _, observation := range []string{"raw", "features"} {
		b.Run(observation, func(b *testing.B) {
			batch, actions := newBatch(b, envs, observation), make([]int64, envs+1)
			body := unsafe.Slice((*byte)(unsafe.Pointer(&actions[0])), 8*len(actions))
			for b.Loop() {
				for i := range envs {
					actions[i] = int64(slices.Index(batch.masks[i*batch.actions:], true))
				}
				if err := batch.step(body); err != nil {
					b.Fatal(err)
				}
			}
			b.ReportMetric(float64(b.N)*envs/b.Elapsed().Seconds(), "steps/s")
		})
	}
}
