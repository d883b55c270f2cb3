// Package workbook turns a sheet of an .xlsx file into CSV.
package workbook

import (
	"cmp"
	"encoding/csv"
	"io"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/xuri/excelize/v2"
)

// Magic is how a workbook begins.
const Magic = "PK\x03\x04"

// maxSize is the most bytes that a workbook may hold, unzipped.
const maxSize = 4 << 30

// WriteCSV writes the named sheet, or the first if the name is empty, and returns its name. Each row
// takes one line. Numbers are as stored, not as shown; dates are in ISO 8601, and lengths of time like 90s.
func WriteCSV(out io.Writer, file io.Reader, sheet string) (string, error) {
	book, err := excelize.OpenReader(file, excelize.Options{RawCellValue: true, UnzipSizeLimit: maxSize})
	if err != nil {
		return "", err
	}
	defer func() { _ = book.Close() }() // it was only read
	sheet = cmp.Or(sheet, book.GetSheetName(0))
	rows, err := book.GetRows(sheet)
	if err != nil {
		return "", err
	}
	properties, _ := book.GetWorkbookProps() // without them, days count from 1900
	from1904 := properties.Date1904 != nil && *properties.Date1904
	kinds := map[int]kind{}
	for y, row := range rows {
		for x, cell := range row {
			row[x] = strings.Join(strings.Fields(cell), " ")
			days, err := strconv.ParseFloat(cell, 64)
			if err != nil {
				continue
			}
			name, _ := excelize.CoordinatesToCellName(x+1, y+1) // the cell exists
			style, _ := book.GetCellStyle(sheet, name)
			if kinds[style] == 0 {
				kinds[style] = kindOf(book, style)
			}
			if when, err := excelize.ExcelDateToTime(days, from1904); err == nil && kinds[style] == date {
				row[x] = when.Format(time.DateTime)
			} else if kinds[style] == duration {
				row[x] = strconv.FormatFloat(days*86400, 'f', 4, 64) + "s"
			}
		}
	}
	return sheet, csv.NewWriter(out).WriteAll(rows)
}

// kind is what a style shows a number as. A workbook stores dates and lengths of time as days.
type kind int

const (
	number kind = iota + 1
	date
	duration
)

// literal matches the parts of a number format that are no codes.
var literal = regexp.MustCompile(`"[^"]*"|\[[^]hms][^]]*]|[\\_*].|general`)

func kindOf(book *excelize.File, id int) kind {
	style, err := book.GetStyle(id)
	if err != nil {
		return number
	}
	var codes string
	if style.CustomNumFmt != nil {
		codes = literal.ReplaceAllString(strings.ToLower(*style.CustomNumFmt), "")
	}
	switch n := style.NumFmt; { // ECMA-376 numbers the built-in formats
	case n >= 14 && n <= 17, n == 22, strings.ContainsAny(codes, "dy"):
		return date
	case n >= 18 && n <= 21, n >= 45 && n <= 47, strings.ContainsAny(codes, "hs"):
		return duration
	}
	return number
}
