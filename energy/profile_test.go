package energy_test

import (
	"math"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/vmsched/vmsched/energy"
	"github.com/vmsched/vmsched/env/trace"
	"github.com/vmsched/vmsched/internal/envtest"
)

type shares = [trace.Resources]float64

func near(a, b float64) bool { return math.Abs(a-b) <= 1e-9*max(1, math.Abs(b)) }

func measured(t testing.TB) []energy.Point {
	points, _, err := energy.ReadPoints("testdata/profile.csv")
	return envtest.Must(points, err)(t)
}

// crowded is a server that slows down by 2% at half load and by 5% at full load.
var crowded = []energy.Point{point(1, 200, 950), point(0, 100, 0), point(0.25, 125, 250), point(0.5, 150, 490)}

func TestProfileInterpolates(t *testing.T) {
	p := envtest.Must(energy.NewProfile(measured(t), 0.05))(t)
	for _, c := range []struct {
		at           shares
		watts, speed float64
	}{
		{shares{0.7, 0.9, 0, 0.5}, 220.5, 1},
		{shares{0.2, 0, 0, 0.25}, 169.25, 1},
		{shares{0.85}, 221.5, 0.85},
		{shares{1, 0, 0, 1}, 260, 0.42},
	} {
		if watts, speed := p.Awake(c.at); !near(watts, c.watts) || !near(speed, c.speed) {
			t.Errorf("at %v: %g W and speed %g, want %g and %g", c.at, watts, speed, c.watts, c.speed)
		}
	}
	if want := (shares{0.7, 0, 0, 0.5}); p.Optimal() != want {
		t.Errorf("optimal point %v, want %v", p.Optimal(), want)
	}
}

func TestNearestMeasurementHoldsBeyondTheProfile(t *testing.T) {
	p := envtest.Must(energy.NewProfile(crowded[2:], 1))(t)
	light, _ := p.Awake(shares{0.1})
	if heavy, speed := p.Awake(shares{0.9}); light != 125 || heavy != 150 || !near(speed, 0.98) {
		t.Errorf("%g W, %g W, speed %g", light, heavy, speed)
	}
}

func TestToleranceMovesTheOptimalPoint(t *testing.T) {
	for tolerance, want := range map[float64]float64{0: 0.25, 0.02: 0.5, 0.049: 0.5, 0.05: 1} {
		if got := envtest.Must(energy.NewProfile(crowded, tolerance))(t).Optimal(); got != (shares{want}) {
			t.Errorf("tolerance %g: optimal point %v, want %g", tolerance, got, want)
		}
	}
}

func TestBadProfilesAreRefused(t *testing.T) {
	for want, points := range map[string][]energy.Point{
		"no point at cpu 0%, disk 0%":     measured(t)[1:],
		"no point at cpu 40%, disk 50%":   slices.Delete(measured(t), 4, 5),
		"no point at cpu 100%, disk 100%": measured(t)[:11],
		"two points at cpu 100%":          append(slices.Clone(crowded), crowded[0]),
		"not the speed of one VM":         {point(0.1, 100, 1), point(1, 200, 0.8)},
		"cpu is 7000%":                    {point(0, 100, 0), point(70, 200, 1)},
		"watts must be positive":          {point(0, 100, 0), point(1, math.NaN(), 1)},
		"has 1 points":                    crowded[:1],
	} {
		if _, err := energy.NewProfile(points, 0.1); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestUtilizationReadsInAnySpelling(t *testing.T) {
	read := func(text string) ([]energy.Point, error) {
		path := filepath.Join(t.TempDir(), "p.csv")
		if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
		points, _, err := energy.ReadPoints(path)
		return points, err
	}
	want := []energy.Point{point(0.125, 100, 1), point(1, 200, 8)}
	for _, text := range []string{
		"cpu,watts,throughput\n0.125,100,1\n1,200,8\n",
		"cpu,watts,throughput\n12.5,100,1\n100,200,8\n",
		"Rack 4\r\nPower (W);CPU %;Throughput\r\n100;12,5 %;1\r\n200;100%;8\r\n",
	} {
		if got, err := read(text); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%q: %v, %v", text, got, err)
		}
	}
	if _, err := read("cpu,watts,throughput\n120,100,1\n"); err == nil || !strings.Contains(err.Error(), "p.csv:2: cpu") {
		t.Errorf("got %v", err)
	}
}

func point(cpu, watts, throughput float64) energy.Point {
	return energy.Point{Utilization: shares{cpu}, Watts: watts, Throughput: throughput}
}
