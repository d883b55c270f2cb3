package sheet

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"io"
	"math/rand/v2"
	"strconv"
	"strings"
	"testing"
	"testing/iotest"
	"time"

	"golang.org/x/text/encoding/unicode"
)

// rows reads the name and the size of each row of file.
func rows(file io.Reader) (string, error) {
	r := NewReader("f.csv", file)
	if err := r.Header("name", "size|amount"); err != nil {
		return "", err
	}
	name, size := r.Column("name"), r.Column("size|amount")
	var out strings.Builder
	for r.Next() {
		fmt.Fprintf(&out, "%s=%v ", r.Text(name), r.Float(size))
	}
	return out.String(), r.Err()
}

func gzipped(text string) string {
	var out bytes.Buffer
	w := gzip.NewWriter(&out)
	_, _ = w.Write([]byte(text)) // a Buffer cannot fail
	_ = w.Close()
	return out.String()
}

func TestEveryFormOfAFileReadsAlike(t *testing.T) {
	const clean, want = "name,size\né,1.5\nb,2000\n", "é=1.5 b=2000 "
	utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(clean)
	for form, file := range map[string]string{
		"clean":           clean,
		"byte-order mark": "\ufeff" + clean,
		"UTF-16":          utf16,
		"gzip":            gzipped(clean),
		"gzipped UTF-16":  gzipped(utf16),
		"CRLF":            strings.ReplaceAll(clean, "\n", "\r\n"),
		"CR":              strings.ReplaceAll(clean, "\n", "\r"),
		"no last newline": strings.TrimSpace(clean),
		"tabs":            strings.ReplaceAll(clean, ",", "\t"),
		"pipes":           "name|size|\né|1.5|\nb|2000|\n",
		"drawn table":     "+------+------+\n| name | size |\n+------+------+\n| é    |  1.5 |\n| b    | 2000 |\n+------+------+\n",
		"single spaces":   "name size\né 1.5\nb 2000\n",
		"aligned left":    "Long note   name   size\n            é      1.5\na b c       b      2000\n",
		"aligned right":   "name  note size\n---- ----- ----\n   é        1.5\n   b   a b 2000\n",
		"joined files":    "name,size\né,1.5\nname,size\nb,2000\n",
		"semicolons":      "name;size\né;1,5\nb;2000\n",
		"quotes":          `"name","size"` + "\n" + `"é", "1,5" ` + "\n" + `"b","2000"`,
		"spaces":          " Name , SIZE\n é ,\u00a01.5\nb, 2000 \n",
		"order and alias": "Amount,name\n1.5,é\n2e3,b\n",
		"extra columns":   ",name,\"a\nnote\",size,\n0,é,\"x,\"\"y\"\"\n\",1.5,\n1,b,5\" disk,2000,,\n",
		"title":           "Sizes; by name, 2024\n\nname,\n" + clean,
		"empty rows":      "\n,\nname,size\n\né,1.5\n , \nb,2000\n,\n\n",
		"thousands":       "name,size\né,1.5\nb,\"2,000\"\n",
		"grouped":         "name;size\né;1,5\nb;2.000,0\n",
		"spaced":          "name;size\né;1,5\nb;2 000\n",
	} {
		if got, err := rows(iotest.OneByteReader(strings.NewReader(file))); got != want || err != nil {
			t.Errorf("%s: got %q, %v", form, got, err)
		}
	}
}

func TestErrorsNameTheLineAndTheCause(t *testing.T) {
	const header = "name,size\n"
	for _, c := range [][2]string{
		{"", "f.csv:1: no header"},
		{"PK\x03\x04\x14\x00\x00\x00workbook", "f.csv: cannot be read as an .xlsx"},
		{"\xd0\xcf\x11\xe0\x00\x00", "f.csv:1: not a text file"},
		{"title\nname,weight\n", "f.csv:2: the header has no column size or amount"},
		{"name,size,Size\n", "f.csv:1: size: columns 2 and 3"},
		{header + "\"a\nb\",1\r\n\r\nc,x\n", `f.csv:5: size: "x" is not a number`},
		{header + "a,NaN\n", "is not a number"},
		{header + "a,1e999\n", "is not a number"},
		{header + "a,0x10\n", "is not a number"},
		{header + "a\n", "f.csv:2: size: a number is missing"},
		{header + "a,1,5\n", "f.csv:2: the row has 3 cells"},
		{header + "a,1\n\"b,2\n", "f.csv:3: a quote is never closed"},
		{"name,size,note\na,1,\"rack 5\nb,2,x\nc,3,\"z\"\n", "f.csv:2: a quote is never closed"},
		{"name,size,note\na,1,\"rack 5\nb,2,19\"\n", "f.csv:2: a quote is never closed"},
		{"name size\nweb server 1\n", "f.csv:2: the row has 3 cells"},
		{header + "a,\"1,234\"\n", `f.csv:2: size: "1,234" is ambiguous`},
		{"name;size\na;1.234\nb;7\n", `f.csv:2: size: "1.234" is ambiguous`},
		{"name\tsize\na\t1,5\nb\t-1.234\n", `f.csv:3: size: "-1.234" is ambiguous`},
		{header + strings.Repeat("a", MaxLine) + ",1\n", "f.csv:2: the row is longer than the limit"},
		{gzipped(header + "a,1\n")[:30], "cannot be read to its end"},
		{"\x1f\x8bnonsense", "damaged gzip"},
	} {
		if _, err := rows(strings.NewReader(c[0])); err == nil || !strings.Contains(err.Error(), c[1]) {
			t.Errorf("%.40q: got %v, want %q", c[0], err, c[1])
		}
	}
}

func TestAnotherNumberSettlesADoubtfulOne(t *testing.T) {
	if got, err := rows(strings.NewReader("name;size\na;1,234\nb;0,5\n")); got != "a=1.234 b=0.5 " || err != nil {
		t.Errorf("got %q, %v", got, err)
	}
}

func TestAnErrorPointsToADoubtfulNumberInItsRow(t *testing.T) {
	for file, want := range map[string]bool{"n\n\"1,200\"": true, "n\n1.200": true, "n\n1.25": false, "n\n1.000\nx": false} {
		r := NewReader("f.csv", strings.NewReader(file))
		for _ = r.Header("n"); r.Next(); {
			r.Int(0)
		}
		if err := r.Err(); err == nil || strings.Contains(err.Error(), "thousands") != want {
			t.Errorf("%q: %v", file, err)
		}
	}
}

func TestRowsSurviveEveryCutByTheBuffer(t *testing.T) {
	const tail = "\"a\"\"b\",12\r\nc,x\r\n"
	for cut := range len(tail) {
		start := "name,size\r\nz,1"
		file := start + strings.Repeat(" ", MaxLine-len(start)-2-cut) + "\r\n" + tail
		if got, err := rows(strings.NewReader(file)); got != `z=1 a"b=12 c=0 ` || !strings.HasPrefix(err.Error(), "f.csv:4:") {
			t.Errorf("cut at %d: got %q, %v", cut, got, err)
		}
	}
}

func TestTooMuchTextIsRefused(t *testing.T) {
	r := NewReader("f.csv", strings.NewReader(gzipped("name\n"+strings.Repeat("\n", 2*MaxLine))))
	r.read.N = MaxLine / 2 // as if nearly maxSize had been read
	if r.Header("name") != nil || r.Next() || r.Err() == nil || !strings.Contains(r.Err().Error(), "16 GiB") {
		t.Errorf("got %v", r.Err())
	}
}

// column returns a Reader of a one-column file with the given cells.
func column(t *testing.T, cells ...string) *Reader {
	t.Helper()
	r := NewReader("f.csv", strings.NewReader(`"`+strings.Join(cells, "\"\n\"")+`"`))
	if err := r.NoHeader("x"); err != nil {
		t.Fatal(err)
	}
	return r
}

func TestNumbersRoundAsStrconvDoes(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 1))
	cells := make([]string, 20_000)
	for i := range cells {
		cells[i] = strconv.FormatFloat(rng.NormFloat64()*float64(int64(1)<<rng.IntN(60)), 'f', rng.IntN(14), 64)
	}
	r := column(t, cells...)
	for _, cell := range cells {
		r.Next()
		if want, _ := strconv.ParseFloat(cell, 64); r.Float(0) != want {
			t.Fatalf("%s read as %v (%v)", cell, r.Float(0), r.Err())
		}
	}
}

func TestIntTakesOnlyWholeNumbers(t *testing.T) {
	r := column(t, "12.0", "12.5")
	if r.Next(); r.Int(0) != 12 || r.FloatOr(Absent, 3) != 3 || r.Err() != nil {
		t.Errorf("got %d, %v", r.Int(0), r.Err())
	}
	if r.Next(); r.Int(0) != 0 || r.Err() == nil {
		t.Error("12.5 passed as a whole number")
	}
}

func TestDatesReadInEveryCommonForm(t *testing.T) {
	want := time.Date(2024, 1, 31, 14, 5, 0, 0, time.UTC)
	for _, cell := range []string{
		"2024-01-31 14:05:00", "2024-01-31T14:05:00.000Z", "2024-01-31T22:05:00+08:00", "2024-01-31 15:05:00+01", "2024/1/31 14:05",
		"31.01.2024 14:05", "31/01/2024 14:05:00", "1/31/2024 2:05 PM", "31 Jan 2024 14:05",
	} {
		r := column(t, cell)
		r.Next()
		if got, ok := r.Date(0); !ok || !got.Equal(want) {
			t.Errorf("%s read as %v (%v)", cell, got, r.Err())
		}
	}
}

func TestDayAndMonthAreNeverGuessed(t *testing.T) {
	for _, c := range []struct {
		order       DateOrder
		first, want string
	}{{"", "1/1/2024", "ambiguous"}, {"", "13/1/2024", "February"}, {"", "1/13/2024", "January"}, {DayFirst, "1/1/2024", "February"}} {
		r := column(t, c.first, "1/2/2024")
		r.DateOrder = c.order
		var last time.Time
		for r.Next() {
			last, _ = r.Date(0)
		}
		if got := fmt.Sprint(last.Month(), r.Err()); !strings.Contains(got, c.want) || (r.Err() != nil) != (c.want == "ambiguous") {
			t.Errorf("%+v: got %s", c, got)
		}
	}
}

func TestLiteralDisarmsFormulasAndTextUndoesIt(t *testing.T) {
	for text, want := range map[string]string{"=1+1": "'=1+1", "-5": "'-5", "'@a": "''@a", "'a": "'a", "a=b": "a=b"} {
		r := column(t, Literal(text))
		if r.Next(); Literal(text) != want || r.Text(0) != text {
			t.Errorf("%q became %q and then %q", text, Literal(text), r.Text(0))
		}
	}
}
