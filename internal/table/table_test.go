package table

import (
	"encoding/csv"
	"encoding/json"
	"math"
	"reflect"
	"regexp"
	"strings"
	"testing"
)

func written(t *testing.T, table *Table, format Format) string {
	t.Helper()
	var out strings.Builder
	if err := table.Write(&out, format); err != nil {
		t.Fatal(err)
	}
	return out.String()
}

var example = &Table{
	Title: "Results",
	Columns: []Column{
		{Key: "policy", Header: "policy"}, {Key: "wait", Header: "wait", Digits: 1}, {Header: "full", Percent: true},
		{Key: "gain", Header: "gain", Signed: true}, {Key: "cut"},
	},
	Rows:  [][]any{{"bound", 1234567.891, nil, nil, false}, {"调度", math.NaN(), 0.954, Interval{2, -0.25, 3.75}, true}},
	Notes: []string{"A note."},
}

func TestEachFormatOfOneTable(t *testing.T) {
	for format, want := range map[Format]string{
		Text: `Results

policy         wait  full        gain
bound   1,234,567.9
调度                  95%  +2 [0, +4]

A note.
`,
		Markdown: `**Results**

| policy |        wait | full |       gain |
|--------|------------:|-----:|-----------:|
| bound  | 1,234,567.9 |      |            |
| 调度   |             |  95% | +2 [0, +4] |

A note.
`,
		CSV: "policy,wait,gain,gain_low,gain_high,cut\nbound,1234567.891,,,,false\n调度,,2,-0.25,3.75,true\n",
		LaTeX: `\begin{table}
\centering
\caption{Results. A note.}
\label{tab:Results}
\providecommand{\resizebox}[3]{#3}% load graphicx to shrink a wide table
\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%
\begin{tabular}{lrrr}
\toprule
policy &        wait & full &       gain \\
\midrule
bound  & 1,234,567.9 &      &            \\
调度   &             & 95\% & +2 [0, +4] \\
\bottomrule
\end{tabular}}
\end{table}
`,
	} {
		if got := written(t, example, format); got != want {
			t.Errorf("%s:\n%s", format, got)
		}
	}
}

func TestJSONKeepsEveryDigitAndHasNullForNaN(t *testing.T) {
	var got struct{ Rows []map[string]any }
	if err := json.Unmarshal([]byte(written(t, example, JSON)), &got); err != nil {
		t.Fatal(err)
	}
	want := map[string]any{"policy": "调度", "wait": nil, "gain": 2.0, "gain_low": -0.25, "gain_high": 3.75, "cut": true}
	if got.Rows[0]["wait"] != 1234567.891 || !reflect.DeepEqual(got.Rows[1], want) {
		t.Errorf("got %v", got.Rows)
	}
}

func TestTextStaysText(t *testing.T) {
	const name = "=A1|<b>_\\x,\"%\n\x1b"
	table := &Table{Columns: []Column{{Key: "name", Header: "name"}}, Rows: [][]any{{name}}}
	for format, want := range map[Format]string{
		Text:     "=A1|<b>_\\x,\"%\n",
		Markdown: `=A1\|&lt;b&gt;\_\\x,"%  `,
		LaTeX:    `=A1\textbar{}\textless{}b\textgreater{}\_\textbackslash{}x,{\ttfamily\char34}\%  `,
	} {
		if got := written(t, table, format); !strings.Contains(got, want) || strings.Contains(got, "\x1b") {
			t.Errorf("%s: %q", format, got)
		}
	}
	if rows, err := csv.NewReader(strings.NewReader(written(t, table, CSV))).ReadAll(); err != nil || rows[1][0] != "'"+name {
		t.Errorf("CSV: %q, %v", rows, err)
	}
}

func TestTitlesHeadersAndNotesStayText(t *testing.T) {
	for _, c := range []struct {
		format     Format
		text, want string
	}{
		{Markdown, "<b>*a*", `&lt;b&gt;\*a\*`},
		{LaTeX, `\input{a}$`, `\textbackslash{}input\{a\}\$`},
		{LaTeX, "a---b''!`\"", `a-\/-\/-b'\/'!\textasciigrave{}{\ttfamily\char34}`},
	} {
		table := &Table{Title: c.text, Columns: []Column{{Header: c.text}}, Notes: []string{c.text}}
		if got := written(t, table, c.format); strings.Count(got, c.want) != 3 {
			t.Errorf("%s: %s", c.format, got)
		}
	}
	if got := written(t, &Table{Columns: []Column{{Key: "=A1"}}}, CSV); got != "'=A1\n" {
		t.Errorf("CSV: %s", got)
	}
}

func TestAMarkdownNoteIsAPlainParagraph(t *testing.T) {
	for note, want := range map[string]string{"1. small": `1\. small`, "- a": `\- a`, "    + a": `\+ a`, "5 PMs - 1.": "5 PMs - 1."} {
		if got := written(t, &Table{Notes: []string{note}}, Markdown); !strings.HasSuffix(got, "\n"+want+"\n") {
			t.Errorf("%q gives %q", note, got)
		}
	}
}

func TestTheWinnersAreBoldAndTheTableHasALabel(t *testing.T) {
	scores := &Table{Title: "gpu {packing}, 5 PMs", Columns: []Column{{Key: "a", Header: "a"}, {Key: "b", Header: "b", Digits: 1}}}
	scores.Add(9.0, 0.0)
	scores.Add(Interval{3, 2, 4}, 1.01)
	scores.Add(nil, 1.04)
	scores.Add(2.0, 1.1)
	scores.MarkBest(0, 1, true)
	scores.MarkBest(1, 1, false)
	for format, want := range map[Format]string{
		LaTeX:    `\label{tab:gpu-packing} \textbf{3} [2, 4] \textbf{1.0} \textbf{1.0}`,
		Markdown: `**3** [2, 4] **1.0** **1.0**`,
		Text:     "",
	} {
		var text strings.Builder
		if err := scores.Write(&text, format); err != nil {
			t.Fatal(err)
		}
		marked := regexp.MustCompile(`\\label\S+|(\\textbf\S+|\*\*[\d.]+\*\*)( \[.*\])?`).FindAllString(text.String(), -1)
		if strings.Join(marked, " ") != want {
			t.Errorf("%s:\n%s", format, &text)
		}
	}
}

func TestCountHasASingular(t *testing.T) {
	for n, want := range map[int]string{0: "0 PMs", 1: "1 PM", 1200: "1,200 PMs"} {
		if got := Count(n, "PM"); got != want {
			t.Errorf("%q, want %q", got, want)
		}
	}
}
