package sheet

import (
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"
)

// Float returns the finite number in column c. An empty cell is an error.
func (r *Reader) Float(c Column) float64 {
	x, ok := r.Number(c, r.Cell(c))
	if !r.Has(c) {
		r.Fail(c, "a number is missing")
	} else if !ok {
		r.Fail(c, "%.40q is not a number", r.Cell(c))
	}
	return x
}

// FloatOr is Float, but returns fallback for an empty cell.
func (r *Reader) FloatOr(c Column, fallback float64) float64 {
	if !r.Has(c) {
		return fallback
	}
	return r.Float(c)
}

// Int returns the whole number in column c, which may be written like 12.0.
func (r *Reader) Int(c Column) int {
	x := r.Float(c)
	if x != math.Trunc(x) || math.Abs(x) >= 1<<53 {
		r.Fail(c, "%.40q is not a whole number of at most 15 digits", r.Cell(c))
		return 0
	}
	return int(x)
}

var grouped = regexp.MustCompile(`^[-+]?[1-9]\d{0,2}(?:(?:,\d{3})+(?:\.\d*)?|(?:\.\d{3})+(?:,\d*)?|(?:[ '’\x{a0}\x{202f}]\d{3})+(?:[.,]\d*)?)$`)

// Number returns the finite number that text, from column c, spells, and whether it does.
func (r *Reader) Number(c Column, text string) (float64, bool) {
	whole, digits := 0, 0
	for ; digits < len(text) && text[digits]-'0' <= 9; digits++ {
		whole = whole*10 + int(text[digits]-'0')
	}
	if digits == len(text) && digits <= 15 {
		return float64(whole), digits > 0
	}
	if digits <= 3 && len(text) >= digits+4 && grouped.MatchString(text) {
		mark := string([]rune(strings.TrimLeft(text, "+-0123456789"))[0])
		doubtful := strings.ContainsAny(mark, ".,") && len(text)-strings.Index(text, mark) == 4
		if doubtful && r.isDecimal(c, mark) {
			x, err := strconv.ParseFloat(strings.Replace(text, ",", ".", 1), 64)
			return x, err == nil
		}
		text = strings.ReplaceAll(text, mark, "")
		r.marks[point].proven = r.marks[point].proven || mark == "," && !doubtful
		r.marks[comma].proven = r.marks[comma].proven || mark == "." && !doubtful
	}
	x, err := strconv.ParseFloat(strings.Replace(text, ",", ".", 1), 64)
	if err != nil || math.IsNaN(x-x) || strings.HasPrefix(text, "0x") {
		return 0, false
	}
	r.marks[point].proven = r.marks[point].proven || strings.Contains(text, ".")
	r.marks[comma].proven = r.marks[comma].proven || strings.Contains(text, ",")
	return x, true
}

const point, comma = 0, 1

// decimalMarks is what a file has shown of the point and of the comma. In a number like 1,234 the
// mark may set off decimals or thousands; only the file's other numbers can tell which.
type decimalMarks [2]struct {
	proven bool // some number can be read only with this decimal mark
	// The first doubtful number that was read with this decimal mark.
	text string
	line int
}

// isDecimal reports whether the mark in a doubtful number of column c sets off decimals.
func (r *Reader) isDecimal(c Column, mark string) bool {
	this := &r.marks[strings.Index(".,", mark)]
	switch {
	case r.Thousands != "":
		return mark != r.Thousands && r.Thousands != "any"
	case mark == "," && r.separator == "," && r.marks[point].proven && !this.proven:
		return false
	case this.text == "":
		this.text, this.line = fmt.Sprintf("%s: %q", r.header[c], r.Cell(c)), r.line
	}
	return true
}

// doubt names a doubtful number of the current row, which may be the real cause of an error there.
func (r *Reader) doubt() string {
	for _, mark := range r.marks {
		if mark.line == r.line && mark.text != "" && !mark.proven {
			return fmt.Sprintf(" (%s is read as having decimals; %s)", mark.text, r.thousandsHint())
		}
	}
	return ""
}

func (r *Reader) thousandsHint() string {
	if r.Section == "" {
		return "write thousands without a separator"
	}
	return "set " + r.Section + `.thousands to the mark of thousands, "," or "."`
}

// checkMarks refuses a file whose doubtful numbers nothing has confirmed as decimals.
func (r *Reader) checkMarks() {
	for i, mark := range r.marks {
		usual := i == point && r.separator != ";"
		if mark.text != "" && (r.marks[1-i].proven || !mark.proven && !usual) {
			r.FailAt(mark.line, "%s is ambiguous: its mark may set off decimals or thousands; %s", mark.text, r.thousandsHint())
		}
	}
}
