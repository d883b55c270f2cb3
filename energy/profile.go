package energy

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/vmsched/vmsched/env/trace"
)

// maxPoints is the most measurements that a profile may have.
const maxPoints = 100_000

// Point is one measurement of a server.
type Point struct {
	Utilization [trace.Resources]float64 // shares from 0 to 1; zero for a resource that was not measured
	Watts       float64
	Throughput  float64 // the work that the whole server does in a second, in any unit
}

// Profile is an env.PowerModel that interpolates between measurements. Beyond them, the nearest holds.
type Profile struct {
	Sleep   float64                  // the watts of an empty PM
	Optimum [trace.Resources]float64 // what Optimal returns

	levels                   [trace.Resources][]float64 // measured, ascending
	watts, throughput, speed []float64                  // on the grid of levels, the last resource varying fastest
}

// NewProfile returns the profile of points that cover every combination of their utilisations.
// Its Optimum is the point with the least watts per throughput among those that use every measured
// resource and slow the VMs down by at most the share tolerance.
func NewProfile(points []Point, tolerance float64) (*Profile, error) {
	if !(tolerance >= 0 && tolerance <= 1) {
		return nil, fmt.Errorf("the tolerance is %g; it must be a share from 0 to 1", tolerance)
	}
	p := new(Profile)
	if err := p.fill(points); err != nil {
		return nil, err
	}
	if slices.Max(p.throughput) <= p.throughput[0] {
		return nil, errors.New("throughput must rise with the load at first: it is the work of the whole server, not the speed of one VM")
	}
	p.speed = make([]float64, len(p.watts))
	least := math.Inf(1)
	for i := range p.speed {
		at := p.point(i)
		p.speed[i] = p.speedAt(at)
		if perWork := p.watts[i] / p.throughput[i]; perWork < least && p.speed[i] >= 1-tolerance-rounding && p.usesAll(at) {
			least, p.Optimum = perWork, at
		}
	}
	if math.IsInf(least, 1) {
		return nil, fmt.Errorf("no point under load slows the VMs down by at most %g", tolerance)
	}
	return p, nil
}

// Asleep implements env.PowerModel.
func (p *Profile) Asleep() float64 { return p.Sleep }

// Awake implements env.PowerModel.
func (p *Profile) Awake(utilization [trace.Resources]float64) (watts, throughput float64) {
	return p.interpolate(p.watts, 0, &utilization), p.interpolate(p.speed, 0, &utilization)
}

// Optimal implements env.PowerModel.
func (p *Profile) Optimal() [trace.Resources]float64 { return p.Optimum }

// fill lays the points out on their grid.
func (p *Profile) fill(points []Point) error {
	if len(points) < 2 || len(points) > maxPoints {
		return fmt.Errorf("the profile has %d points; it needs from 2 to %d", len(points), maxPoints)
	}
	for i, point := range points {
		if err := point.validate(); err != nil {
			return fmt.Errorf("point %d: %w", i+1, err)
		}
		for r, share := range point.Utilization {
			p.levels[r] = append(p.levels[r], share)
		}
	}
	for r := range p.levels {
		slices.Sort(p.levels[r])
		p.levels[r] = slices.Compact(p.levels[r])
	}
	points = slices.SortedFunc(slices.Values(points), func(a, b Point) int { return slices.Compare(a.Utilization[:], b.Utilization[:]) })
	for i, point := range points {
		if i > 0 && point.Utilization == points[i-1].Utilization {
			return fmt.Errorf("there are two points at %s", p.describe(point.Utilization))
		}
		if point.Utilization != p.point(i) {
			break
		}
		p.watts, p.throughput = append(p.watts, point.Watts), append(p.throughput, point.Throughput)
	}
	// Past the grid's last point, point starts again from the first.
	if next := p.point(len(p.watts)); len(p.watts) == 0 || next != p.point(0) {
		return fmt.Errorf("there is no point at %s; a profile needs every combination of its utilisations", p.describe(next))
	}
	return nil
}

func (p *Point) validate() error {
	for r, share := range p.Utilization {
		if !(share >= 0 && share <= 1) {
			return fmt.Errorf("%s is %g%%; it must lie between 0%% and 100%%", trace.ResourceNames[r], 100*share)
		}
	}
	if !(p.Watts > 0 && p.Throughput >= 0) || math.IsInf(p.Watts+p.Throughput, 0) {
		return errors.New("watts must be positive, and throughput must not be negative")
	}
	return nil
}

// point returns the utilisations of the grid's point i.
func (p *Profile) point(i int) (at shares) {
	for r, levels := range slices.Backward(p.levels[:]) {
		at[r], i = levels[i%len(levels)], i/len(levels)
	}
	return at
}

func (p *Profile) measures(resource int) bool { return slices.Max(p.levels[resource]) > 0 }

func (p *Profile) usesAll(at shares) bool {
	for r, share := range at {
		if share == 0 && p.measures(r) {
			return false
		}
	}
	return true
}

func (p *Profile) describe(at shares) string {
	var parts []string
	for r, share := range at {
		if p.measures(r) {
			parts = append(parts, fmt.Sprintf("%s %.6g%%", trace.ResourceNames[r], 100*share))
		}
	}
	return strings.Join(parts, ", ")
}

// speedAt returns the throughput for each unit of load at a point, as a share of the best that the
// same mix of resources gets at any lighter load within the measurements.
func (p *Profile) speedAt(at shares) float64 {
	const loads = 100
	own := p.interpolate(p.throughput, 0, &at)
	best := own
	for step := 1; step < loads; step++ {
		lighter, scale, measured := at, float64(step)/loads, true
		for r := range lighter {
			lighter[r] *= scale
			measured = measured && lighter[r] >= p.levels[r][0]-rounding
		}
		if measured {
			best = max(best, p.interpolate(p.throughput, 0, &lighter)/scale)
		}
	}
	if best <= own*(1+rounding) {
		return 1
	}
	return own / best
}

// interpolate reads values, a grid over the resources from r on, linearly in each of them.
func (p *Profile) interpolate(values []float64, r int, at *shares) float64 {
	if len(values) == 1 {
		return values[0]
	}
	levels := p.levels[r]
	stride := len(values) / len(levels)
	above, _ := slices.BinarySearch(levels, at[r])
	high := p.interpolate(values[min(above, len(levels)-1)*stride:][:stride], r+1, at)
	if above == 0 || above == len(levels) {
		return high
	}
	low := p.interpolate(values[(above-1)*stride:][:stride], r+1, at)
	return high + (low-high)*(levels[above]-at[r])/(levels[above]-levels[above-1])
}
