package sweep

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"

	"github.com/vmsched/vmsched/experiment/config"
	"github.com/vmsched/vmsched/internal/settings"
)

// Spec is the content of a sweep file.
type Spec struct {
	Scenarios  [][]settings.Name            `yaml:"scenarios" doc:"Config files or built-in names; an item may be a list of them, later ones winning."`
	Set        settings.Layers              `yaml:"set" doc:"Config keys for every job."`
	Seeds      []uint64                     `yaml:"seeds" doc:"The seeds that each setting trains with."`
	Grid       map[string][]settings.Layers `yaml:"grid" doc:"Config keys, each with a list of values. Every combination is tried."`
	Random     map[string]Distribution      `yaml:"random" doc:"Config keys, each with a distribution to draw from."`
	Trials     int                          `yaml:"trials" range:"1,100000" doc:"The number of draws, each tried at every point of the grid."`
	SearchSeed uint64                       `yaml:"search_seed" doc:"The seed of those draws."`
}

// Distribution is what a random search draws one key from: some values, or a range.
type Distribution struct {
	Values  []settings.Layers `yaml:"values" doc:"Values that are equally likely."`
	Min     *float64          `yaml:"min" doc:"The lower end of a range."`
	Max     *float64          `yaml:"max" doc:"Its upper end."`
	Log     bool              `yaml:"log" doc:"Whether the logarithm is uniform rather than the number."`
	Integer bool              `yaml:"integer" doc:"Whether only whole numbers are drawn."`
}

const (
	maxJobs  = 100_000
	agentKey = "agent.name"
	seedKey  = "train.seed"
)

func readSpec(name string) (*Spec, error) {
	layer, err := config.Open(name)
	if err != nil {
		return nil, err
	}
	spec, d := &Spec{Seeds: []uint64{1, 2, 3}, Trials: 10, SearchSeed: 1}, new(settings.Decoder)
	if err := d.Decode(spec, "", layer); err != nil {
		return nil, err
	}
	if len(spec.Scenarios) == 0 {
		return nil, fmt.Errorf("%s: it lists no scenarios; add a line such as scenarios: [fading]", name)
	}
	if len(spec.Random) == 0 {
		if spec.Trials = 1; d.IsSet("trials") {
			return nil, d.Blame("", errors.New("trials has no effect without a section called random"))
		}
	}
	return spec, d.Blame("", spec.validate())
}

func (s *Spec) validate() error {
	if len(s.Seeds) == 0 || len(slices.Compact(slices.Sorted(slices.Values(s.Seeds)))) < len(s.Seeds) {
		return errors.New("seeds must list at least one seed, and none twice")
	}
	if at := slices.IndexFunc(s.Scenarios, func(names []settings.Name) bool { return len(names) == 0 }); at >= 0 {
		return fmt.Errorf("scenarios[%d] is empty", at)
	}
	size, seen := float64(len(s.Scenarios)*len(s.Seeds)*s.Trials), map[string]bool{}
	for _, key := range s.keys() {
		values, inGrid := s.Grid[key]
		switch {
		case strings.EqualFold(key, seedKey):
			return fmt.Errorf("%s cannot be varied; list its values under seeds", key)
		case seen[strings.ToLower(key)]:
			return fmt.Errorf("%s is varied twice", key)
		case inGrid && len(values) == 0:
			return fmt.Errorf("grid.%s has no values", key)
		case inGrid:
			size *= float64(len(values))
		default:
			if err := s.Random[key].validate(); err != nil {
				return fmt.Errorf("random.%s: %w", key, err)
			}
		}
		seen[strings.ToLower(key)] = true
	}
	if size > maxJobs {
		return fmt.Errorf("the sweep has %.0f jobs, and the limit is %d", size, maxJobs)
	}
	return nil
}

// keys lists the config keys that vary. The learner is first, since it decides what the others mean.
func (s *Spec) keys() []string {
	keys := slices.AppendSeq(slices.Collect(maps.Keys(s.Grid)), maps.Keys(s.Random))
	rank := func(key string) string {
		if key = strings.ToLower(key); key == agentKey {
			return ""
		}
		return key
	}
	slices.SortFunc(keys, func(a, b string) int { return cmp.Compare(rank(a), rank(b)) })
	return keys
}

// point holds a value for each of the keys that vary.
type point []settings.Layer

// points returns every point of the grid with every draw. More trials keep the earlier draws.
func (s *Spec) points(origin string) (points []point) {
	random := rand.New(rand.NewPCG(s.SearchSeed, 0))
	for range s.Trials {
		trial := []point{nil}
		for _, key := range s.keys() {
			values := slices.Concat(s.Grid[key]...)
			if distribution, drawn := s.Random[key]; drawn {
				values = settings.Layers{distribution.draw(random, origin)}
			}
			var longer []point
			for _, p := range trial {
				for _, value := range values {
					longer = append(longer, append(slices.Clone(p), value))
				}
			}
			trial = longer
		}
		points = append(points, trial...)
	}
	return points
}

func (d Distribution) validate() error {
	if len(d.Values) > 0 {
		if d.Min != nil || d.Max != nil || d.Log || d.Integer {
			return errors.New("give either values or a range, not both")
		}
		return nil
	}
	switch {
	case d.Min == nil || d.Max == nil:
		return errors.New("give a range such as {min: 0.001, max: 0.1, log: true}, or {values: [a, b]}")
	case *d.Min > *d.Max:
		return errors.New("the range ends before it begins")
	case d.Log && *d.Min <= 0:
		return errors.New("a logarithmic range must begin above 0")
	case d.Integer && (*d.Min != math.Trunc(*d.Min) || *d.Max != math.Trunc(*d.Max)):
		return errors.New("a range of whole numbers must begin and end with one")
	}
	return nil
}

func (d Distribution) draw(random *rand.Rand, origin string) settings.Layer {
	if len(d.Values) > 0 {
		return d.Values[random.IntN(len(d.Values))][0]
	}
	return settings.Value(origin, strconv.FormatFloat(d.number(random.Float64()), 'f', -1, 64))
}

// number maps u in [0, 1) to the range. It rounds, so that a table shows exactly what was tried:
// to about a thousandth of the range, or on a logarithmic scale of the number if that is finer.
func (d Distribution) number(u float64) float64 {
	low, high := *d.Min, *d.Max
	if d.Integer {
		high++
	}
	x, scale := low+u*(high-low), high-low
	if d.Log {
		x = low * math.Pow(high/low, u)
		scale = min(scale, x)
	}
	if d.Integer {
		x = math.Floor(x)
	} else if scale > 0 {
		decimals := max(2-int(math.Floor(math.Log10(scale))), 0)
		x, _ = strconv.ParseFloat(strconv.FormatFloat(x, 'f', decimals, 64), 64)
	}
	return min(max(x, *d.Min), *d.Max)
}
