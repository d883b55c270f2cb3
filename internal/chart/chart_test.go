package chart

import (
	"bytes"
	"encoding/xml"
	"image/png"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/plot/vg"
)

func saved(t *testing.T, name string, panels ...Panel) []byte {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	if err := Save(path, panels...); err != nil {
		t.Fatal(err)
	}
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return data
}

var rising = Lines{
	Title:  `<script>"&`,
	Series: []Series{{Name: "ppo", X: []float64{0, 1, 2, 3}, Y: []float64{10, 98, 99, 99}}},
	Levels: []Level{{Name: "bound", Y: 100, Strong: true}, {Name: "best-fit", Y: 96}, {Name: "random", Y: 50, Minor: true}},
	Focus:  true,
}

func TestFocusLeavesFarValuesOffTheScale(t *testing.T) {
	if _, y := rising.extent(); y.low < 93 || y.low > 96 || y.high < 100 || y.high > 101 {
		t.Errorf("the axis is %v", y)
	}
}

func TestAnAxisKeepsToOneUnit(t *testing.T) {
	var labels []string
	for _, tick := range ticks(0, 2e6) {
		labels = append(labels, tick.Label)
	}
	if want := []string{"0", "0.5M", "1M", "1.5M", "2M"}; !slices.Equal(labels, want) {
		t.Errorf("got %v, want %v", labels, want)
	}
}

func TestSVGHoldsNamesAsText(t *testing.T) {
	var svg struct {
		Texts []string `xml:"g>text"`
	}
	if err := xml.Unmarshal(saved(t, "a.svg", rising), &svg); err != nil {
		t.Fatal(err)
	}
	for _, want := range []string{rising.Title, "ppo", "bound", "random ↓ 50"} {
		if !slices.Contains(svg.Texts, want) {
			t.Errorf("%q is not among %q", want, svg.Texts)
		}
	}
}

func TestSVGIsValidXMLWhateverTheNames(t *testing.T) {
	const name = "a\x1b\n\uffffcaf\xe9"
	var svg struct {
		Texts []string `xml:"g>text"`
	}
	lines := Lines{Title: name, Levels: []Level{{Name: name}}}
	if err := xml.Unmarshal(saved(t, "a.svg", lines, New(name, name, "")), &svg); err != nil {
		t.Fatal(err)
	}
	if strings.Count(strings.Join(svg.Texts, "|"), "a caf\uFFFD") != 4 {
		t.Errorf("got %q", svg.Texts)
	}
}

func TestDegenerateDataStillDraws(t *testing.T) {
	point := Lines{Series: []Series{{Name: strings.Repeat("long", 99), X: []float64{0}, Y: []float64{1e300}}}}
	gaps := Lines{Focus: true, Series: []Series{{X: []float64{0, 1}, Y: []float64{math.NaN(), math.Inf(1)}}}, Levels: []Level{{Name: "bound", Y: math.NaN()}}}
	image, err := png.DecodeConfig(bytes.NewReader(saved(t, "a.png", Lines{}, point, gaps)))
	if err != nil || image.Width != 1800 || image.Height != 1008 {
		t.Errorf("got %+v, %v", image, err)
	}
}

func TestLabelsKeepApartAndInside(t *testing.T) {
	if got, want := spread([]vg.Length{0, 0, 50, 50, 50, 99, 100}, 10, 0, 100), []vg.Length{0, 10, 40, 50, 60, 90, 100}; !slices.Equal(got, want) {
		t.Errorf("got %v", got)
	}
}

func TestTicksAreRound(t *testing.T) {
	for want, axis := range map[string]span{"0 2M 4M 6M 8M": {0, 8.1e6}, "-0.2 -0.1 0 0.1 0.2 0.3": {-0.21, 0.31}, "-0.5 0 0.5 1 1.5 2": {-0.6, 2.1}} {
		var labels []string
		for _, tick := range ticks(axis.low, axis.high) {
			labels = append(labels, tick.Label)
		}
		if got := strings.Join(labels, " "); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestPDFTakesAnyName(t *testing.T) {
	lines := rising
	lines.Title = "Zürich (α) Москва"
	if data := saved(t, "a.PDF", lines); !bytes.HasPrefix(data, []byte("%PDF-")) || !bytes.Contains(data, []byte("/FontFile2")) {
		t.Errorf("it is no PDF with its font: %.20q", data)
	}
}
