package chart

import (
	"image/color"

	"golang.org/x/image/font/sfnt"
	"golang.org/x/image/math/fixed"
	"golang.org/x/text/encoding/charmap"
	"gonum.org/v1/plot/font"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/vgpdf"
)

// pdfCanvas mends a canvas that takes every string for Windows-1252, and darkens translucent colours.
type pdfCanvas struct{ *vgpdf.Canvas }

// SetColor keeps the hue of a translucent colour. The canvas reads RGBA as if it were not premultiplied.
func (c pdfCanvas) SetColor(paint color.Color) {
	if paint != nil {
		paint = color.RGBA(color.NRGBAModel.Convert(paint).(color.NRGBA))
	}
	c.Canvas.SetColor(paint)
}

// FillString writes text in that encoding, or draws its outlines if it has other characters.
func (c pdfCanvas) FillString(face font.Face, at vg.Point, text string) {
	if encoded, err := charmap.Windows1252.NewEncoder().String(text); err == nil {
		c.Canvas.FillString(face, at, encoded)
		return
	}
	for _, r := range text {
		c.Fill(outline(face, at, r))
		at.X += face.Width(string(r))
	}
}

// outline returns the shape of a character whose baseline begins at origin.
func outline(face font.Face, origin vg.Point, r rune) (path vg.Path) {
	const em = 1 << 16
	glyph, _ := face.Face.GlyphIndex(nil, r) // a character that the font lacks gets its box
	segments, _ := face.Face.LoadGlyph(nil, glyph, em, nil)
	point := func(p fixed.Point26_6) vg.Point {
		return origin.Add(vg.Point{X: vg.Length(p.X), Y: -vg.Length(p.Y)}.Scale(face.Font.Size / em))
	}
	for _, s := range segments {
		switch s.Op {
		case sfnt.SegmentOpMoveTo:
			path.Move(point(s.Args[0]))
		case sfnt.SegmentOpLineTo:
			path.Line(point(s.Args[0]))
		case sfnt.SegmentOpQuadTo:
			path.QuadTo(point(s.Args[0]), point(s.Args[1]))
		case sfnt.SegmentOpCubeTo:
			path.CubeTo(point(s.Args[0]), point(s.Args[1]), point(s.Args[2]))
		}
	}
	return path
}
