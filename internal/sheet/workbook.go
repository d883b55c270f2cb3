package sheet

import (
	"cmp"
	"encoding/csv"
	"io"
	"regexp"
	"strconv"
	"strings"

	"github.com/xuri/excelize/v2"
)

// Number formats show dates or lengths of time if they have these codes outside quotes and brackets.
var formatText, dateCode, clockCode = regexp.MustCompile(`"[^"]*"|\[[^]hms]*]|\\.|General`), regexp.MustCompile(`(?i)[dy]`), regexp.MustCompile(`(?i)[hs]`)

// workbookText writes r's worksheet as CSV. Numbers are as stored, not as shown, and dates are in ISO 8601.
func (r *Reader) workbookText(out io.Writer) error {
	book, err := excelize.OpenReader(r.text, excelize.Options{RawCellValue: true, UnzipSizeLimit: 4 << 30})
	if err != nil {
		return err
	}
	defer func() { _ = book.Close() }() // it was only read
	r.Worksheet = cmp.Or(r.Worksheet, book.GetSheetName(0))
	rows, err := book.GetRows(r.Worksheet)
	if err != nil {
		return err
	}
	properties, _ := book.GetWorkbookProps() // without them, the usual calendar holds
	styles := map[int]*excelize.Style{}
	for y, row := range rows {
		for x, cell := range row {
			row[x] = strings.Join(strings.Fields(cell), " ")
			days, err := strconv.ParseFloat(cell, 64)
			if err != nil {
				continue
			}
			name, _ := excelize.CoordinatesToCellName(x+1, y+1) // the cell exists
			id, _ := book.GetCellStyle(r.Worksheet, name)
			if styles[id] == nil {
				style, _ := book.GetStyle(id)
				styles[id] = cmp.Or(style, new(excelize.Style))
			}
			builtin, code := styles[id].NumFmt, formatText.ReplaceAllString(*cmp.Or(styles[id].CustomNumFmt, new("")), "")
			if date, err := excelize.ExcelDateToTime(days, *cmp.Or(properties.Date1904, new(false))); err == nil && (builtin >= 14 && builtin <= 17 || builtin == 22 || dateCode.MatchString(code)) {
				row[x] = date.Format("2006-01-02 15:04:05")
			} else if builtin >= 18 && builtin <= 21 || builtin >= 45 && builtin <= 47 || clockCode.MatchString(code) {
				row[x] = strconv.FormatFloat(days*86400, 'f', 4, 64) + "s"
			}
		}
	}
	return csv.NewWriter(out).WriteAll(rows)
}
