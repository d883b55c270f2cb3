package trace

import (
	"cmp"
	"math"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/vmsched/vmsched/internal/sheet"
)

const (
	// maxAmount, in cores, GB or GPUs, keeps sums of requests far from overflow.
	maxAmount = 1_000_000
	gb        = 1 << 30 // bytes
	maxKnown  = 1 << 14
)

// quantity is what a cell with a unit says.
type quantity struct {
	amount float64
	each   string // "c" if it is for each core, and "n" for each node
}

// amountReader reads the amounts of one resource.
type amountReader struct {
	Measure
	resource int
	key      string
	// columns holds each column that could be meant. They must agree in every row.
	columns    []amountColumn
	times      sheet.Column
	nodes      sheet.Column // Slurm's number of nodes, for memory given per node
	match      *regexp.Regexp
	known      map[string]quantity // cells repeat, and parsing them is slow
	kubernetes bool                // a cell has had a suffix like Gi
	letterCell string              // the first with a suffix like G that was read in 1,024s for want of better knowledge
	// Of the cells with no known unit: how many there are, how many are implausibly large, and the first of those.
	bare, large, largeLine int
	largeCell              string
}

type amountColumn struct {
	sheet.Column
	per     float64 // 0 if neither the config nor the header gives a unit
	numeric bool    // some row has had an amount in it
}

// namesOf returns the columns whose names say that they hold a resource.
func namesOf(resource int, names []string) (found []sheet.Column) {
	for c, name := range names {
		if base, _ := unitsOf(resource).cut(name); len(name) < 64 && resourceNames[resource].MatchString(base) {
			found = append(found, sheet.Column(c))
		}
	}
	return found
}

func (t *Table) findSizes() {
	keys, measures := t.mapping.measures()
	for r, m := range measures {
		var columns []sheet.Column
		if r >= Extra {
			m.Column = cmp.Or(m.Column, strings.TrimPrefix(keys[r], "extra."))
		} else if m.Column == "" {
			columns = namesOf(r, t.Names())
		}
		if r == CPU {
			columns = t.withoutSockets(columns)
		}
		if a := t.newAmountReader(r, keys[r], m, columns); len(a.columns) > 0 {
			t.sizes = append(t.sizes, a)
		} else if m.Column == "" && (r == CPU || m.isSet()) {
			t.lacks(keys[r], keys[r])
		}
	}
}

// newAmountReader reads the given columns, or else the one that m names.
func (t *Table) newAmountReader(resource int, key string, m Measure, columns []sheet.Column) amountReader {
	a := amountReader{Measure: m, resource: resource, key: key, times: sheet.Absent, known: map[string]quantity{}}
	a.nodes = append(sheet.Find(t.Names(), "nnodes|allocnodes|reqnodes"), sheet.Absent)[0]
	for _, c := range columns {
		t.use(key, c)
	}
	if len(columns) == 0 {
		c := t.Find(key, m.Column, "")
		if c == sheet.Absent {
			return a
		}
		columns = []sheet.Column{c}
	}
	var timesUnit float64
	if a.times = t.Find(key+".times", cmp.Or(m.Times, Unread), ""); a.times != sheet.Absent {
		_, timesUnit = unitsOf(resource).cut(t.Names()[a.times])
	}
	for _, c := range columns {
		_, unit := unitsOf(resource).cut(t.Names()[c])
		a.columns = append(a.columns, amountColumn{Column: c, per: cmp.Or(m.Per, unit, timesUnit)})
	}
	if m.Match != "" {
		a.match = regexp.MustCompile(m.Match) // validate has compiled it
	}
	return a
}

// FindAmount returns a function that reads, in the current row, an amount of a resource that is not
// the row's size, such as a reserve. It also reports whether the row has one.
func (t *Table) FindAmount(key string, resource int, m Measure, usual string) func() (float64, bool) {
	var columns []sheet.Column
	if m.Column == "" {
		columns = sheet.Find(unitsOf(resource).bases(t.Names()), usual)
	}
	a := t.newAmountReader(resource, key, m, columns)
	return func() (float64, bool) { return a.read(t) }
}

// readSizes sets Amounts. A row that lacks its CPU or its memory has no size; any other resource is then 0.
func (t *Table) readSizes() {
	t.sized = true
	for i := range t.sizes {
		a := &t.sizes[i]
		x, ok := a.read(t)
		t.Amounts[a.resource] = x
		t.sized = t.sized && (ok || a.resource > Mem)
	}
}

// read returns the amount in the current row, and whether there is one.
func (a *amountReader) read(t *Table) (amount float64, present bool) {
	var first sheet.Column
	for i := 0; i < len(a.columns); i++ {
		c := a.columns[i]
		x, has, valid := a.cell(t, c)
		a.columns[i].numeric = c.numeric || has && valid
		switch {
		case !valid && !c.numeric && len(a.columns) > 1: // it holds text, such as the name of a model
			t.uses[c.Column], a.columns = "", slices.Delete(a.columns, i, i+1)
			i--
		case !valid:
			t.Fail(c.Column, "%.40q is not a number or an amount like 500m or 2Gi; give it a number in %[2]s.%[3]s.values, or set %[2]s.%[3]s to another column, or to none", t.Cell(c.Column), t.Section, a.key)
		case x < 0:
			t.Fail(c.Column, "%.40s is negative; %s.%s.values can give it another meaning", t.Cell(c.Column), t.Section, a.key)
		case has && !present:
			amount, present, first = x, true, c.Column
		case has && math.Abs(x-amount) > amount/100:
			t.Fail(sheet.Absent, "the columns %q and %q could both be %s, and they differ; set %s.%[3]s to the right one, and %[4]s.%[3]s.times to the other if it multiplies that", t.Names()[first], t.Names()[c.Column], a.key, t.Section)
		}
	}
	if a.times != sheet.Absent && present {
		if t.Missing(a.times) {
			return 0, false
		}
		amount *= t.Float(a.times)
	}
	if amount > maxAmount || amount < 0 {
		t.Fail(first, "%.0f is not from 0 to the limit of %d; set %s.%s.per if it is in a smaller unit, such as 1073741824 for bytes", amount, maxAmount, t.Section, a.key)
		return 0, false
	}
	return amount, present
}

// cell returns the amount in one column, whether the cell has one, and whether it makes sense.
func (a *amountReader) cell(t *Table, c amountColumn) (x float64, has, valid bool) {
	text := t.Cell(c.Column)
	if a.match != nil {
		if t.Aligned() && strings.HasSuffix(text, "+") {
			t.Fail(c.Column, "%.40q has been cut short; export the file with separators, as sacct -P does", text)
		}
		found := a.match.FindStringSubmatch(text)
		if found == nil {
			return 0, false, true
		}
		text = found[1]
	}
	if len(a.Values) > 0 {
		if x, listed := a.Values[text]; listed {
			return x / cmp.Or(c.per, 1), true, true
		}
	}
	if isPlaceholder(text) {
		return 0, text == "<none>", true // kubectl's word for a request that is not made
	}
	if !a.isList(t, text) {
		x, valid = a.amount(t, c, text)
		return x, true, valid
	}
	for part := range strings.SplitSeq(text, ",") {
		amount, valid := a.amount(t, c, strings.TrimSpace(part))
		if !valid && part != "<none>" {
			return 0, true, false
		}
		x += amount
	}
	return x, true, true
}

var listed = regexp.MustCompile(`[\pL>],`)

// isList reports whether the commas in text part the requests of a pod's containers, as kubectl writes them.
func (a *amountReader) isList(t *Table, text string) bool {
	if strings.IndexByte(text, ',') < 0 {
		return false
	}
	counts := a.resource == CPU || a.resource == GPU
	return listed.MatchString(text) || counts && (strings.HasSuffix(text, "m") || t.Aligned() || t.mapping.Kilo == 1000)
}

var (
	withUnit  = regexp.MustCompile(`^(.*[\d.])[\s\x{a0}\x{202f}]*(\pL+)$`)
	countUnit = regexp.MustCompile(`(?i)^(v?cpus?|cores?|gpus?|x)$`)
	// byteUnit matches a prefix, the signs of bytes, and Slurm's letter for "per core" or "per node".
	byteUnit = regexp.MustCompile(`(?i)^([kmgtp]?)(i?)(b|bytes?)?([cn]?)$`)
)

// amount reads a number that may have a unit.
func (a *amountReader) amount(t *Table, c amountColumn, text string) (float64, bool) {
	if x, ok := t.Number(c.Column, text); ok {
		switch {
		case c.per != 0:
			return x / c.per, true
		case x > maxAmount && (a.resource == Mem || a.resource == Disk) && (a.kubernetes || t.mapping.Kilo == 1000):
			return x / gb, true
		}
		a.judge(t, text, x)
		return x, true
	}
	q, known := a.known[text]
	if !known {
		if q, known = a.parse(t, c, text); known && len(a.known) < maxKnown {
			a.known[text] = q
		}
	}
	switch q.each {
	case "c":
		return q.amount * t.Amounts[CPU], known
	case "n":
		return q.amount * t.FloatOr(a.nodes, 1), known
	}
	return q.amount, known
}

// parse reads a number with a unit.
func (a *amountReader) parse(t *Table, c amountColumn, text string) (q quantity, ok bool) {
	part := withUnit.FindStringSubmatch(text)
	if part == nil {
		return q, false
	}
	x, ok := t.Number(c.Column, part[1])
	suffix, scale := part[2], 1.0
	switch unit := byteUnit.FindStringSubmatch(suffix); {
	case countUnit.MatchString(suffix):
		suffix = ""
	case a.resource == CPU || a.resource == GPU:
		ok = ok && slices.Contains([]string{"m", "u", "n"}, suffix)
	case suffix == "m" && a.resource >= Extra:
	case suffix == "m" && x > maxAmount: // Kubernetes writes a fraction of a byte so; others mean megabytes
		scale = 1.0 / gb
	case unit == nil:
		return q, false
	default:
		suffix, scale, q.each = a.byteSuffix(t, text, unit), 1.0/gb, strings.ToLower(unit[4])
	}
	parsed, err := resource.ParseQuantity(formatAmount(x) + suffix)
	q.amount = parsed.AsApproximateFloat64() * scale
	return q, ok && err == nil
}

// byteSuffix returns Kubernetes' spelling of a unit that byteUnit has matched. A bare letter, as in
// 48G, counts in thousands there and in 1,024s everywhere else.
func (a *amountReader) byteSuffix(t *Table, text string, unit []string) string {
	prefix, bareLetter := strings.ToUpper(unit[1]), len(unit[0]) == 1 && unit[0] != "m"
	a.kubernetes = a.kubernetes || unit[2] != "" && unit[3] == ""
	switch kilo := t.mapping.Kilo; {
	case prefix == "":
		return ""
	case bareLetter && (kilo == 1000 || kilo == 0 && a.kubernetes):
		return strings.Replace(prefix, "K", "k", 1)
	case bareLetter && kilo == 0:
		a.letterCell = cmp.Or(a.letterCell, text)
	case a.kubernetes && a.letterCell != "":
		t.Fail(sheet.Absent, "%q counts in thousands if this file is from Kubernetes, as %q suggests, and else in 1,024s; set %s.kilo to 1000 or 1024", a.letterCell, text, t.Section)
	}
	return prefix + "i"
}

// Request returns the size of the current row as that of a VM. An amount between two Quantities is
// rounded down by default, so that 48 VMs that each ask for 1/48 of a PM fit on it.
func (t *Table) Request() (size Vector) {
	for i := range t.sizes {
		r := t.sizes[i].resource
		x := t.Amounts[r]
		if whole := Quantity(x); float64(whole) == x {
			size[r] = whole * Unit
		} else if size[r] = Amount(x); math.Abs(size[r].Float()-x) > 1e-9 {
			if t.mapping.Round != "nearest" {
				size[r] = 2 * Quantity(x*float64(Unit/2))
			}
			t.tally.add(roundedRequest, t.Line())
		}
	}
	return size
}

// Reads reports whether the file has a column for a resource.
func (t *Table) Reads(resource int) bool {
	return slices.ContainsFunc(t.sizes, func(a amountReader) bool { return a.resource == resource })
}
