package workbook_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/xuri/excelize/v2"

	"github.com/vmsched/vmsched/internal/envtest"
	"github.com/vmsched/vmsched/internal/workbook"
)

func TestCellsAreAsStoredButForDatesAndDurations(t *testing.T) {
	book := excelize.NewFile()
	for i, style := range []excelize.Style{
		{NumFmt: 3}, {CustomNumFmt: new(`[Red]0 "days"`)}, {NumFmt: 14}, {CustomNumFmt: new(`[$-409]DD\.MM\.YYYY`)}, {CustomNumFmt: new("[h]:mm")},
	} {
		cell := fmt.Sprint("A", i+1)
		if err := book.SetCellValue("Sheet1", cell, 45352.5); err != nil {
			t.Fatal(err)
		}
		if err := book.SetCellStyle("Sheet1", cell, cell, envtest.Must(book.NewStyle(&style))(t)); err != nil {
			t.Fatal(err)
		}
	}
	file := envtest.Must(book.WriteToBuffer())(t).String()
	var out strings.Builder
	name, err := workbook.WriteCSV(&out, strings.NewReader(file), "")
	if want := "45352.5\n45352.5\n2024-03-01 12:00:00\n2024-03-01 12:00:00\n3918456000.0000s\n"; out.String() != want || name != "Sheet1" {
		t.Errorf("sheet %q: %q, %v", name, &out, err)
	}
	if _, err := workbook.WriteCSV(&out, strings.NewReader(file), "vInfo"); err == nil || !strings.Contains(err.Error(), "vInfo") {
		t.Errorf("a missing sheet gave %v", err)
	}
}
