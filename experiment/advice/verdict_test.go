package advice

import (
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/vmsched/vmsched/env"
	"github.com/vmsched/vmsched/env/trace"
	"github.com/vmsched/vmsched/internal/envtest"
)

// course gives the hosts that are on in each stretch of a window.
type course func(stretch int) float64

func flat(hosts float64) course { return func(int) float64 { return hosts } }

// noisy forgets its past from one stretch to the next, so it has an interval.
func noisy(hosts, deviation float64, seed uint64) course {
	random, noise := rand.New(rand.NewPCG(seed, 0)), 0.0
	return func(stretch int) float64 {
		if stretch%2 == 0 {
			noise = deviation * random.NormFloat64()
			return hosts + noise
		}
		return hosts - noise/2
	}
}

// late is ahead of 100 hosts by a lot, but only in the second half.
func late(stretch int) float64 { return 100 - 20*float64(2*stretch/env.Stretches) }

// spiked is ahead of 100 hosts in all but one stretch.
func spiked(stretch int) float64 { return max(80, 110-30*float64(stretch)) }

func TestTheSimplestOptionThatIsNotClearlyBeatenIsRecommended(t *testing.T) {
	sim := envtest.Simulator(t, envtest.Scenario("fleet"), trace.Synthesize(1, 500))
	for name, test := range map[string]struct {
		hours   float64
		courses [optionCount]course
		want    int
		says    string
	}{
		"each step pays":           {99, [...]course{flat(100), flat(90), flat(80), flat(70)}, moving, "cannot move running VMs, switch to C: 20.0 fewer hosts"},
		"only moves pay":           {99, [...]course{flat(100), flat(100), flat(101), flat(70)}, moving, "cannot move running VMs, keep A"},
		"the rest is under 1%":     {99, [...]course{flat(100), flat(90), flat(89.5), flat(89.2)}, tuned, "too little"},
		"small steps add up":       {99, [...]course{flat(100), flat(99.4), flat(98.8), flat(98.8)}, tuned, "too short for an interval"},
		"a lead in half the time":  {99, [...]course{flat(100), late, late, late}, current, "ahead in only 4 of 8"},
		"a lead within the noise":  {99, [...]course{noisy(100, 60, 1), noisy(97, 60, 2), noisy(200, 1, 3), noisy(200, 1, 4)}, current, "may be chance"},
		"a lead beyond the noise":  {99, [...]course{noisy(100, 3, 1), noisy(95, 3, 2), noisy(200, 1, 3), noisy(200, 1, 4)}, tuned, "95% interval of the saving"},
		"a higher peak":            {99, [...]course{flat(100), spiked, spiked, spiked}, tuned, "peak is higher"},
		"less than a day held out": {23, [...]course{flat(100), flat(90), flat(80), flat(70)}, current, "So far D is ahead"},
	} {
		a := Advice{sim: sim}
		for i, course := range test.courses {
			o := &a.options[i]
			o.phrase, o.outcome.Hours = string(rune('A'+i)), test.hours
			for stretch := range env.Stretches {
				on := course(stretch)
				o.outcome.Stretches = append(o.outcome.Stretches, env.Stretch{PMsOn: on})
				o.outcome.PMsOn += on / env.Stretches
				o.outcome.PMsPeak = max(o.outcome.PMsPeak, int(on))
			}
			o.outcome.Value = o.outcome.PMsOn
		}
		if said := strings.Join(a.reasons(), " "); a.recommended() != test.want || !strings.Contains(said, test.says) {
			t.Errorf("%s: %s %s", name, a.headline(), said)
		}
	}
}
