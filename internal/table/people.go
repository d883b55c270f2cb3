package table

import (
	"bufio"
	"cmp"
	"fmt"
	"regexp"
	"strings"
	"unicode"
)

// printable keeps line breaks and terminal codes out of a cell.
func printable(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) {
			return ' '
		}
		return r
	}, text)
}

// text folds a table that is wider than screen, unless that is 0.
func (t *Table) text(w *bufio.Writer, screen int) {
	if t.Title != "" {
		fmt.Fprintf(w, "%s\n\n", printable(t.Title))
	}
	for i, l := range t.layOut(style{text: printable, gap: "  "}).fold(screen) {
		if i > 0 {
			fmt.Fprintln(w)
		}
		l.writeHeader(w)
		t.writeRows(w, l.appendRow)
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

func escapeMarkdown(text string) string { return markdownEscapes.Replace(printable(text)) }

// listMarker is what would make a list, or a rule, of a paragraph.
var listMarker = regexp.MustCompile(`^(\d+)([.)])|^()([-+])`)

func markdownParagraph(text string) string {
	return listMarker.ReplaceAllString(strings.TrimSpace(escapeMarkdown(text)), `$1$3\$2$4`)
}

func (t *Table) markdown(w *bufio.Writer) {
	if t.Title != "" {
		fmt.Fprintf(w, "**%s**\n\n", strings.TrimSpace(escapeMarkdown(t.Title)))
	}
	l := t.layOut(style{text: escapeMarkdown, start: "| ", gap: " | ", stop: " |", bold: [2]string{"**", "**"}})
	l.writeHeader(w)
	for _, c := range l.columns {
		end := "-"
		if c.numeric {
			end = ":"
		}
		fmt.Fprint(w, "|", strings.Repeat("-", c.width+1), end)
	}
	fmt.Fprintln(w, "|")
	t.writeRows(w, l.appendRow)
	for _, note := range t.Notes {
		fmt.Fprintf(w, "\n%s\n", markdownParagraph(note))
	}
}

// Brackets and stars are braced because a line break before them would take them as its argument.
var latexEscapes = strings.NewReplacer(
	`\`, `\textbackslash{}`, "{", `\{`, "}", `\}`, "$", `\$`, "&", `\&`, "#", `\#`, "%", `\%`, "_", `\_`,
	"^", `\textasciicircum{}`, "~", `\textasciitilde{}`, "<", `\textless{}`, ">", `\textgreater{}`, "|", `\textbar{}`,
	"[", "{[}", "]", "{]}", "*", "{*}", "×", `$\times$`, "`", `\textasciigrave{}`, `"`, `{\ttfamily\char34}`)

// ligatures are the runs that TeX would set as dashes or quotation marks.
var ligatures = regexp.MustCompile(`--+|''+|,,+`)

var latexNumbers = strings.NewReplacer("-", "$-$", "%", `\%`)

func escapeLaTeX(text string) string {
	return ligatures.ReplaceAllStringFunc(latexEscapes.Replace(printable(text)), func(run string) string {
		return strings.Join(strings.Split(run, ""), `\/`)
	})
}

// shrinkToFit opens a box no wider than the text. Without graphicx, the box keeps its own width.
const shrinkToFit = `\providecommand{\resizebox}[3]{#3}% load graphicx to shrink a wide table
\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%
`

var notInLabels = regexp.MustCompile(`[^A-Za-z0-9_-]+`)

func (t *Table) label() string {
	opening, _, _ := strings.Cut(t.Title, ",")
	return strings.Trim(notInLabels.ReplaceAllString(cmp.Or(t.Label, opening), "-"), "-")
}

// latex writes a float that needs the booktabs package.
func (t *Table) latex(w *bufio.Writer) {
	l := t.layOut(style{text: escapeLaTeX, number: latexNumbers.Replace, gap: " & ", stop: ` \\`, bold: [2]string{`\textbf{`, "}"}})
	fmt.Fprint(w, "\\begin{table}\n\\centering\n")
	if caption := strings.Join(append([]string{t.Title + "."}, t.Notes...), " "); t.Title != "" {
		fmt.Fprintf(w, "\\caption{%s}\n", escapeLaTeX(caption))
		fmt.Fprintf(w, "\\label{tab:%s}\n", t.label())
	}
	fmt.Fprint(w, shrinkToFit, `\begin{tabular}{`)
	for _, c := range l.columns {
		fmt.Fprint(w, map[bool]string{false: "l", true: "r"}[c.numeric])
	}
	fmt.Fprint(w, "}\n\\toprule\n")
	l.writeHeader(w)
	fmt.Fprint(w, "\\midrule\n")
	t.writeRows(w, l.appendRow)
	fmt.Fprint(w, "\\bottomrule\n\\end{tabular}}\n\\end{table}\n")
}
