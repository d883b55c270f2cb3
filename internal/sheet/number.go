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
	x, ok := r.Number(c)
	switch {
	case ok:
	case r.Has(c):
		r.Fail(c, "%.40q is not a number", r.Bytes(c))
	default:
		r.Fail(c, "a number is missing")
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
		r.Fail(c, "%.40q is not a whole number of at most 15 digits", r.Bytes(c))
		return 0
	}
	return int(x)
}

// Number returns the finite number in column c, and whether the cell holds one.
func (r *Reader) Number(c Column) (float64, bool) {
	cell := r.Bytes(c)
	if len(cell) == 0 {
		return 0, false
	}
	// Up to 15 digits and one mark: both operands of the division are exact, so it rounds correctly.
	digits, mark := 0, -1
	for i, b := range cell {
		switch {
		case b-'0' <= 9:
			digits = digits*10 + int(b-'0')
		case mark < 0 && i > 0 && (b == '.' || b == ','):
			mark = i
		default:
			return r.unusualNumber(c)
		}
	}
	decimals := len(cell) - mark - 1
	switch {
	case mark < 0 && len(cell) <= 15:
		return float64(digits), true
	case len(cell) > 16 || mark < 0:
		return r.unusualNumber(c)
	case !r.isDecimal(c, cell[mark], decimals == 3 && mark <= 3 && cell[0] != '0'):
		return float64(digits), true
	}
	return float64(digits) / math.Pow10(decimals), true
}

var (
	plainNumber   = regexp.MustCompile(`^[-+]?(\d*)([.,]?)(\d*)([eE][-+]?\d+)?$`)
	groupedNumber = regexp.MustCompile(`^[-+]?[1-9]\d{0,2}(?:(?:,\d{3})+(?:\.\d*)?|(?:\.\d{3})+(?:,\d*)?|(?:[ '’\x{a0}\x{202f}]\d{3})+(?:[.,]\d*)?)$`)
)

// unusualNumber reads signs, exponents, long numbers and thousands separators.
func (r *Reader) unusualNumber(c Column) (float64, bool) {
	text := string(r.Bytes(c))
	if text[0] != '.' && strings.IndexByte(text, '.') > 3 || !strings.ContainsAny(text, ".,") {
		// No thousands can hide here, and these are the common cases: spare them the patterns.
		if x, err := strconv.ParseFloat(text, 64); err == nil && !strings.ContainsAny(text, "xXnN_") {
			return x, !strings.Contains(text, ".") || r.isDecimal(c, '.', false)
		}
	}
	if part := plainNumber.FindStringSubmatch(text); part != nil {
		whole, mark, decimals, exponent := part[1], part[2], part[3], part[4]
		doubtful := len(decimals) == 3 && exponent == "" && whole != "" && len(whole) <= 3 && whole[0] != '0'
		if mark != "" && !r.isDecimal(c, mark[0], doubtful) {
			text = strings.Replace(text, mark, "", 1)
		}
	} else if groupedNumber.MatchString(text) {
		separator := []rune(strings.TrimLeft(text, "+-0123456789"))[0]
		text = strings.ReplaceAll(text, string(separator), "")
		switch {
		case separator == '.' || strings.Contains(text, ","):
			r.marks[comma].proven = true
		case separator == ',' || strings.Contains(text, "."):
			r.marks[point].proven = true
		}
	} else {
		return 0, false
	}
	x, err := strconv.ParseFloat(strings.Replace(text, ",", ".", 1), 64)
	if err != nil {
		return 0, false
	}
	return x, true
}

const point, comma = 0, 1

// decimalMarks is what a file has shown of the point and of the comma. In a number like 1,234 the
// mark may set off decimals or thousands; only the file's other numbers can tell which.
type decimalMarks [2]struct {
	proven bool // some number can be read only with this decimal mark
	// The first doubtful number that was read with this decimal mark, before any proof.
	text   string
	line   int
	column Column
}

// isDecimal reports whether mark, the only one in column c, sets off decimals.
func (r *Reader) isDecimal(c Column, mark byte, doubtful bool) bool {
	this, other := &r.marks[point], &r.marks[comma]
	if mark == ',' {
		this, other = other, this
	}
	switch {
	case !doubtful:
		this.proven = true
	case other.proven && !this.proven && mark == ',' && r.separator == ',':
		return false
	case this.text == "":
		this.text, this.line, this.column = string(r.Bytes(c)), r.line, c
	}
	return true
}

// doubt names a doubtful number of the current row, which may be the real cause of an error there.
func (r *Reader) doubt() string {
	for _, mark := range r.marks {
		if mark.line == r.line && mark.text != "" && !mark.proven {
			return fmt.Sprintf(" (%q is read as having decimals; write thousands without a separator)", mark.text)
		}
	}
	return ""
}

// checkMarks refuses a file whose doubtful numbers nothing has confirmed as decimals.
func (r *Reader) checkMarks() {
	for i, mark := range r.marks {
		usual := i == point && r.separator != ';'
		if mark.text != "" && (r.marks[1-i].proven || !mark.proven && !usual) {
			r.failAt(mark.line, "%s: %q is ambiguous: its mark may set off decimals or thousands; "+
				"save the file with commas between cells, decimal points and no thousands separators", r.header[mark.column], mark.text)
		}
	}
}
