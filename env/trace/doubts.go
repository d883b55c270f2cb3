package trace

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/vmsched/vmsched/internal/sheet"
)

// doubt is a column that is left unread, but could change the result. The first cell that would is refused.
type doubt struct {
	column  sheet.Column
	matters func(cell string) bool
	refusal string
}

// lookalikes matches, for a key that found no column, the names that it should have been given.
var lookalikes = map[string]*regexp.Regexp{
	"mem":     regexp.MustCompile(`mem($|[^b])|^ram|ram([kmgt]i?b)?$|^[kmgt]i?b$`),
	"gpu":     regexp.MustCompile(`gpu|accelerator|[gt]res$|^(n|num)?(cards|[avh]100s?)(count)?$`),
	"count":   regexp.MustCompile(`quantity|qty|replicas|copies|multiplicity|anzahl|^(n|num|number|amount|cnt|units)$|^(instance|inst|worker|pod)s?(count|num|cnt)$|^(n|num|numberof)(instances|workers)$`),
	"time":    regexp.MustCompile(`^(creat|submit|launch|arriv|start|begin|date)|(created|timestamp|date)$`),
	"release": regexp.MustCompile(`^(end(s|ed|ing)?(at|on|ts|utc)?$|stop|finish|terminated|delet|destroy|removed|complet|depart|until|ttl|hours$|minutes$|seconds$)|deleted$|duration|lifetime|lifespan|elapsed|walltime`),
}

var (
	// aboutNotOf matches the names of columns that tell of a resource but do not hold its amount.
	aboutNotOf = regexp.MustCompile(`model|type|spec|name|product|vendor|driver|index|id$|util|usage|used|percent|gpumem|gpuram|videoram|by$|reason|protect`)
	emptyCell  = regexp.MustCompile(`(?i)^(0+(\.0*)?|false|no)$`)
)

// findDoubts is called once every key has looked for its column.
func (t *Table) findDoubts() {
	for c, name := range t.Names() {
		folded, _ := units{}.cut(name)
		for _, key := range t.absent {
			if like := lookalikes[key]; like == nil || t.uses[c] != "" || !like.MatchString(folded) || aboutNotOf.MatchString(folded) {
				continue
			}
			d := doubt{column: sheet.Column(c), refusal: fmt.Sprintf("this column would be left unread; set %s.%s to it, or to none", t.Section, key)}
			d.matters = func(cell string) bool { return !isPlaceholder(cell) && !emptyCell.MatchString(cell) }
			switch {
			case key == "count":
				d.matters = t.isSeveral(d.column)
			case key == "release":
				d.refusal = "this column would be left unread; set trace.release or trace.lifetime to it, or trace.release to none"
			case key == "gpu" && strings.HasSuffix(folded, "res"): // Slurm's list of resources
				d.matters = func(cell string) bool { return strings.Contains(cell, "gpu") }
				d.refusal = fmt.Sprintf("its GPUs would be left unread; add -config formats/slurm, or set %s.gpu.column and %[1]s.gpu.match", t.Section)
			}
			t.doubts = append(t.doubts, d)
		}
		if folded == "jobid" && len(t.mapping.Except) == 0 {
			t.doubts = append(t.doubts, doubt{sheet.Column(c), jobStep.MatchString,
				fmt.Sprintf(`a step of a Slurm job would be counted beside the job; add -config formats/slurm, or set %s.except to {%s: "*.*"}`, t.Section, name)})
		}
	}
}

var jobStep = regexp.MustCompile(`^[\d_]+\.(ba|ex|interactive)`)

func (t *Table) isSeveral(c sheet.Column) func(string) bool {
	return func(cell string) bool {
		x, _ := t.Number(c, cell)
		return x > 1
	}
}

var (
	coresPerCPU    = regexp.MustCompile(`coresper(cpu|processor)`)
	coresPerSocket = regexp.MustCompile(`coresper(cpu|processor|socket)`)
	sockets        = regexp.MustCompile(`^` + filler + `(cpu)?sockets?` + filler + `$`)
)

// withoutSockets narrows the columns that could hold the cores, where the header shows which count
// sockets. It doubts a single one that may count sockets, or the cores of one socket.
func (t *Table) withoutSockets(columns []sheet.Column) []sheet.Column {
	find := func(pattern *regexp.Regexp) sheet.Column {
		return sheet.Column(slices.IndexFunc(t.Names(), func(name string) bool { return pattern.MatchString(sheet.Fold(name)) }))
	}
	cores := slices.DeleteFunc(slices.Clone(columns), func(c sheet.Column) bool { return !strings.Contains(sheet.Fold(t.Names()[c]), "core") })
	factor, perSocket := sheet.Absent, find(coresPerSocket) != sheet.Absent
	switch {
	case len(columns) > 1 && len(cores) == 1 && perSocket:
		t.notes = append(t.notes, fmt.Sprintf("the cores are read from the column %q; %s.cpu names another", t.Names()[cores[0]], t.Section))
		return cores
	case len(columns) != 1:
	case len(cores) == 0:
		factor = find(coresPerCPU)
	case !perSocket:
		factor = find(sockets)
	}
	if factor != sheet.Absent {
		t.doubts = append(t.doubts, doubt{factor, t.isSeveral(factor), fmt.Sprintf(
			"this may multiply the column %q; set %s.cpu.column to that one and, if it does, %[2]s.cpu.times to this one", t.Names()[columns[0]], t.Section)})
	}
	return columns
}

// judge counts an amount of no known unit, and whether it is too large to be cores or GB.
func (a *amountReader) judge(t *Table, text string, x float64) {
	var large bool
	switch a.resource {
	case Mem: // real machines and VMs have up to about 110 GB a core
		perCore := x / max(t.Amounts[CPU], 1)
		large = perCore >= 200 || perCore >= 64 && x >= 2048
	case CPU, GPU:
		large = x >= 1000 || x >= 250 && int(x)%50 == 0 && t.subject == VMRows
	}
	a.bare++
	if large && a.large == 0 {
		a.largeCell, a.largeLine = text, t.Line()
	}
	if large {
		a.large++
	}
}

// checkUnits refuses a column of no known unit in which most amounts are implausibly large.
func (t *Table) checkUnits() {
	for _, a := range t.sizes {
		if a.large*2 <= a.bare {
			continue
		}
		unit, per := "thousandths", 1000
		if a.resource == Mem {
			unit, per = "MB", 1024
		}
		t.FailAt(a.largeLine, "%s: %s %s looks like %s; set %s.%s.per to %d if it is, or to 1 if it is not",
			t.Names()[a.columns[0].Column], a.largeCell, UnitNames[a.resource], unit, t.Section, a.key, per)
	}
}
