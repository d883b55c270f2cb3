package sheet

import "strings"

// Bytes returns the cell in column c, trimmed and unquoted. It is valid until the next row.
func (r *Reader) Bytes(c Column) []byte {
	if uint(c) >= uint(len(r.cells)) {
		return nil
	}
	return r.cells[c]
}

// Has reports whether the cell in column c is not empty.
func (r *Reader) Has(c Column) bool { return len(r.Bytes(c)) > 0 }

// Short reports whether the row ends before column c. Such a cell reads as empty.
func (r *Reader) Short(c Column) bool { return int(c) >= len(r.cells) }

// RefuseTotal fails if the current row is one of totals, which would otherwise pass for an item.
func (r *Reader) RefuseTotal() {
	if cell := r.Bytes(0); len(cell) == len("total") && strings.EqualFold(string(cell), "total") {
		r.Fail(Absent, "this looks like a row of totals; delete it, or rename it if it is not")
	}
}

// Text returns the cell in column c, undoing Literal.
func (r *Reader) Text(c Column) string { return string(r.AppendText(nil, c)) }

// AppendText appends Text(c) to dst.
func (r *Reader) AppendText(dst []byte, c Column) []byte {
	cell := r.Bytes(c)
	if len(cell) > 0 && cell[0] == '\'' && isFormula(string(cell)) {
		cell = cell[1:]
	}
	return append(dst, cell...)
}

// Literal puts an apostrophe before text that a spreadsheet would run as a formula.
func Literal(text string) string {
	if isFormula(text) {
		return "'" + text
	}
	return text
}

// isFormula looks past apostrophes, so that Literal can always be undone.
func isFormula(text string) bool {
	text = strings.TrimLeft(text, "'")
	return text != "" && strings.IndexByte("=+-@\t\r", text[0]) >= 0
}
