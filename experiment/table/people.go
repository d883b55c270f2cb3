package table

import (
	"bufio"
	"fmt"
	"math"
	"strconv"
	"strings"
	"unicode"

	"github.com/rivo/uniseg"
)

// Number returns x for people: rounded, with commas between thousands.
func Number(x float64, digits int) string { return Column{Digits: digits}.number(x) }

func (c Column) number(x float64) string {
	if math.IsNaN(x) || math.IsInf(x, 0) {
		return ""
	}
	sign, unit := "", ""
	if c.Percent {
		x, unit = 100*x, "%"
	}
	text := strconv.FormatFloat(math.Abs(x), 'f', c.Digits, 64)
	switch {
	case strings.Trim(text, "0.") == "":
	case x < 0:
		sign = "-"
	case c.Signed:
		sign = "+"
	}
	whole, _, _ := strings.Cut(text, ".")
	for at := len(whole) - 3; at > 0; at -= 3 {
		text = text[:at] + "," + text[at:]
	}
	return sign + text + unit
}

// show returns a cell for people, and whether it is a number.
func (c Column) show(cell any) (text string, numeric bool) {
	switch cell := cell.(type) {
	case nil:
		return "", false
	case float64:
		return c.number(cell), true
	case int:
		return Number(float64(cell), 0), true
	case int64:
		return Number(float64(cell), 0), true
	case Interval:
		if math.IsNaN(cell.Low) {
			return c.number(cell.Value), true
		}
		return fmt.Sprintf("%s [%s, %s]", c.number(cell.Value), c.number(cell.Low), c.number(cell.High)), true
	}
	return fmt.Sprint(cell), false
}

// layout is a table as people see it: the header, then the rows, each cell padded to its column.
type layout struct {
	lines   [][]string
	widths  []int
	numeric []bool
}

func (t *Table) layOut(escape func(text string, numeric bool) string) layout {
	l := layout{lines: make([][]string, len(t.Rows)+1)}
	for c, column := range t.Columns {
		if column.Header == "" {
			continue
		}
		cells, right := append(make([]string, 0, len(l.lines)), escape(column.Header, false)), false
		for _, row := range t.Rows {
			text, numeric := column.show(row[c])
			cells, right = append(cells, escape(text, numeric)), right || numeric
		}
		widest, widths := 0, make([]int, len(cells))
		for i, cell := range cells {
			widths[i] = width(cell)
			widest = max(widest, widths[i])
		}
		for i, cell := range cells {
			if padding := strings.Repeat(" ", widest-widths[i]); right {
				cell = padding + cell
			} else {
				cell += padding
			}
			l.lines[i] = append(l.lines[i], cell)
		}
		l.widths, l.numeric = append(l.widths, widest), append(l.numeric, right)
	}
	return l
}

func width(text string) int {
	if strings.ContainsFunc(text, func(r rune) bool { return r > unicode.MaxASCII }) {
		return uniseg.StringWidth(text)
	}
	return len(text)
}

// printable keeps line breaks and terminal codes out of a cell.
func printable(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) {
			return ' '
		}
		return r
	}, text)
}

func (t *Table) text(w *bufio.Writer) {
	if t.Title != "" {
		fmt.Fprintf(w, "%s\n\n", printable(t.Title))
	}
	for _, line := range t.layOut(func(text string, _ bool) string { return printable(text) }).lines {
		fmt.Fprintln(w, strings.TrimRight(strings.Join(line, "  "), " "))
	}
	if len(t.Notes) > 0 {
		fmt.Fprintln(w)
	}
	for _, note := range t.Notes {
		fmt.Fprintln(w, printable(note))
	}
}

var markdownEscapes = strings.NewReplacer(
	`\`, `\\`, "`", "\\`", "*", `\*`, "_", `\_`, "[", `\[`, "]", `\]`, "|", `\|`, "~", `\~`, "$", `\$`, "#", `\#`,
	"<", "&lt;", ">", "&gt;", "&", "&amp;")

func escapeMarkdown(text string, numeric bool) string {
	if numeric {
		return text
	}
	return markdownEscapes.Replace(printable(text))
}

func (t *Table) markdown(w *bufio.Writer) {
	if t.Title != "" {
		fmt.Fprintf(w, "**%s**\n\n", escapeMarkdown(t.Title, false))
	}
	l := t.layOut(escapeMarkdown)
	for i, line := range l.lines {
		if fmt.Fprintf(w, "| %s |\n", strings.Join(line, " | ")); i > 0 {
			continue
		}
		for c, width := range l.widths {
			end := "-"
			if l.numeric[c] {
				end = ":"
			}
			fmt.Fprint(w, "|", strings.Repeat("-", width+1), end)
		}
		fmt.Fprintln(w, "|")
	}
	for _, note := range t.Notes {
		fmt.Fprintf(w, "\n%s\n", escapeMarkdown(note, false))
	}
}

// Brackets and stars are braced because a line break before them would take them as its argument.
var latexEscapes = strings.NewReplacer(
	`\`, `\textbackslash{}`, "{", `\{`, "}", `\}`, "$", `\$`, "&", `\&`, "#", `\#`, "%", `\%`, "_", `\_`,
	"^", `\textasciicircum{}`, "~", `\textasciitilde{}`, "<", `\textless{}`, ">", `\textgreater{}`, "|", `\textbar{}`,
	"[", "{[}", "]", "{]}", "*", "{*}", "×", `$\times$`)

var latexNumbers = strings.NewReplacer("-", "$-$", "%", `\%`)

func escapeLaTeX(text string, numeric bool) string {
	if numeric {
		return latexNumbers.Replace(text)
	}
	return latexEscapes.Replace(printable(text))
}

// latex writes a float that needs the booktabs package.
func (t *Table) latex(w *bufio.Writer) {
	l := t.layOut(escapeLaTeX)
	fmt.Fprint(w, "\\begin{table}\n\\centering\n")
	if caption := strings.Join(append([]string{t.Title + "."}, t.Notes...), " "); t.Title != "" {
		fmt.Fprintf(w, "\\caption{%s}\n", escapeLaTeX(caption, false))
	}
	w.WriteString(`\begin{tabular}{`)
	for _, numeric := range l.numeric {
		w.WriteString(map[bool]string{false: "l", true: "r"}[numeric])
	}
	w.WriteString("}\n\\toprule\n")
	for i, line := range l.lines {
		if fmt.Fprintf(w, "%s \\\\\n", strings.Join(line, " & ")); i == 0 {
			w.WriteString("\\midrule\n")
		}
	}
	w.WriteString("\\bottomrule\n\\end{tabular}\n\\end{table}\n")
}
