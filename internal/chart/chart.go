// Package chart draws the project's plots in one style, as PNG, SVG or PDF.
package chart

import (
	"bytes"
	"errors"
	"fmt"
	"image/color"
	"image/png"
	"math"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/font"
	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
	"gonum.org/v1/plot/vg/vgimg"
	"gonum.org/v1/plot/vg/vgpdf"
	"gonum.org/v1/plot/vg/vgsvg"

	"github.com/vmsched/vmsched/internal/atomicfile"
)

// Panel is one plot of a figure: a [Lines], or a *plot.Plot that [New] began.
type Panel interface{ Draw(draw.Canvas) }

// The size of a panel.
const (
	panelWidth  = 7.5 * vg.Inch
	panelHeight = 4.2 * vg.Inch
	margin      = vg.Inch / 8
)

// palette is Okabe and Ito's, which colour-blind readers can tell apart, without its faint yellow.
var palette = []color.NRGBA{
	{0, 114, 178, 255}, {213, 94, 0, 255}, {0, 158, 115, 255}, {204, 121, 167, 255},
	{230, 159, 0, 255}, {86, 180, 233, 255}, {0, 0, 0, 255},
}

// Color returns the colour of the i-th series.
func Color(i int) color.NRGBA { return palette[i%len(palette)] }

func sans(points vg.Length) font.Font {
	return font.Font{Typeface: "Liberation", Variant: "Sans", Size: points}
}

// New returns an empty plot with a grid, for a kind of chart that this package lacks.
func New(title, xLabel, yLabel string) *plot.Plot {
	p := plot.New()
	p.Title.Text, p.Title.TextStyle.Font, p.Title.Padding = OneLine(title), sans(12), 8
	p.X.Label.Text, p.Y.Label.Text, p.Legend.TextStyle.Font = OneLine(xLabel), OneLine(yLabel), sans(10)
	for _, axis := range []*plot.Axis{&p.X, &p.Y} {
		axis.Label.TextStyle.Font, axis.Tick.Label.Font, axis.Label.Padding = sans(11), sans(10), 5
		axis.Tick.Marker, axis.Tick.Length, axis.Padding = plot.TickerFunc(ticks), 4, 0
	}
	grid := plotter.NewGrid()
	grid.Horizontal.Color, grid.Vertical.Color = color.Gray{Y: 235}, color.Gray{Y: 235}
	p.Add(grid)
	return p
}

// OneLine returns text that a plot can hold: valid UTF-8, with no line break or other character
// that XML forbids.
func OneLine(text string) string {
	forbidden := func(r rune) bool { return unicode.IsControl(r) || unicode.Is(unicode.Noncharacter_Code_Point, r) }
	return strings.Join(strings.FieldsFunc(strings.ToValidUTF8(text, "\uFFFD"), forbidden), " ")
}

// ticks marks about six round values.
func ticks(low, high float64) (marks []plot.Tick) {
	if !(high > low) || math.IsInf(high-low, 0) {
		return nil
	}
	step := math.Pow(10, math.Floor(math.Log10((high-low)/4)))
	for _, factor := range []float64{5, 2} {
		if (high-low)/(step*factor) >= 4 {
			step *= factor
			break
		}
	}
	for i := range 11 {
		if x := (math.Ceil(low/step) + float64(i)) * step; x <= high {
			marks = append(marks, plot.Tick{Value: x, Label: inUnitOf(max(-low, high), x, 8)})
		}
	}
	return marks
}

// Short returns x with at most the given significant digits, and k, M or G for a large number.
func Short(x float64, digits int) string { return inUnitOf(math.Abs(x), x, digits) }

// inUnitOf is Short in the unit that suits another number, so that an axis keeps to one.
func inUnitOf(largest, x float64, digits int) string {
	unit := ""
	for _, u := range []struct {
		from, size float64
		name       string
	}{{1e9, 1e9, "G"}, {1e6, 1e6, "M"}, {1e4, 1e3, "k"}} {
		if x != 0 && largest >= u.from {
			x, unit = x/u.size, u.name
			break
		}
	}
	x, _ = strconv.ParseFloat(strconv.FormatFloat(x, 'g', digits, 64), 64)
	return strconv.FormatFloat(x+0, 'f', -1, 64) + unit
}

// Extensions lists the formats that Save writes.
var Extensions = []string{".png", ".svg", ".pdf"}

// CheckName refuses a path whose extension is not among the Extensions.
func CheckName(path string) error {
	if !slices.Contains(Extensions, strings.ToLower(filepath.Ext(path))) {
		return errors.New("the name of a plot must end in .png, .svg or .pdf")
	}
	return nil
}

// SaveAll draws the panels in every format, into files that add its extension to stem.
func SaveAll(stem string, panels ...Panel) error {
	for _, extension := range Extensions {
		if err := Save(stem+extension, panels...); err != nil {
			return err
		}
	}
	return nil
}

// Save draws the panels, two to a row, into a file of the format that its extension names.
func Save(path string, panels ...Panel) error {
	tiles := tilesOf(panels)
	width, height := panelWidth*vg.Length(tiles.Cols), panelHeight*vg.Length(tiles.Rows)
	var out bytes.Buffer
	switch strings.ToLower(filepath.Ext(path)) {
	case ".png":
		canvas := vgimg.NewWith(vgimg.UseWH(width, height), vgimg.UseDPI(120))
		paint(canvas, panels)
		if err := (&png.Encoder{CompressionLevel: png.BestSpeed}).Encode(&out, canvas.Image()); err != nil {
			return err
		}
		return atomicfile.Write(path, out.Bytes())
	case ".svg":
		return atomicfile.Write(path, SVG(width, height, panels...))
	case ".pdf":
		canvas := pdfCanvas{vgpdf.New(width, height)}
		paint(canvas, panels)
		if _, err := canvas.WriteTo(&out); err != nil {
			return err
		}
		return atomicfile.Write(path, out.Bytes())
	}
	return fmt.Errorf("%s: %w", path, CheckName(path))
}

// SVG returns a drawing of the panels at a size in points, for a page.
func SVG(width, height vg.Length, panels ...Panel) []byte {
	var out bytes.Buffer
	canvas := vgsvg.New(width, height)
	paint(canvas, panels)
	_, _ = canvas.WriteTo(&out) // a buffer cannot fail
	// Arial has the same widths, for viewers without Liberation.
	const family = "font-family:Liberation Sans"
	return bytes.ReplaceAll(out.Bytes(), []byte(family), []byte(family+",Arial,sans-serif"))
}

func tilesOf(panels []Panel) draw.Tiles {
	return draw.Tiles{Cols: min(len(panels), 2), Rows: (len(panels) + 1) / 2}
}

func paint(canvas vg.CanvasSizer, panels []Panel) {
	page := draw.New(canvas)
	page.SetColor(color.White)
	page.Fill(page.Path())
	for i, panel := range panels {
		panel.Draw(draw.Crop(tilesOf(panels).At(page, i%2, i/2), margin, -margin, margin, -margin))
	}
}
