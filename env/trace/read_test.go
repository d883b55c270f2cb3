package trace

import (
	"context"
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/vmsched/vmsched/internal/settings"
	"github.com/vmsched/vmsched/internal/sheet"
)

const (
	rowHeader   = "vmid,cpu,mem,at,lt\n"
	eventHeader = "vmid,cpu,memory,time,type\n"
)

// mapped returns the options that a trace section gives.
func mapped(section string) (o Options) {
	layer, err := settings.Parse("section", []byte(section))
	if err == nil {
		err = new(settings.Decoder).Decode(&o, "", layer)
	}
	if err != nil {
		panic(err)
	}
	return o
}

func readText(file string, opts Options) (*Trace, error) {
	return read(context.Background(), "f.csv", sheet.NewReader("f.csv", strings.NewReader(file)), opts)
}

func parse(t *testing.T, file string, opts Options) *Trace {
	t.Helper()
	tr, err := readText(file, opts)
	if err != nil {
		t.Fatal(err)
	}
	if !tr.consistent() {
		t.Fatalf("inconsistent trace from %q", file)
	}
	return tr
}

// story spells out the events of a trace, as in "+a@0 -a@5".
func story(tr *Trace) string {
	var events []string
	for vm, created := range tr.Events {
		if created {
			events = append(events, fmt.Sprintf("+%s@%v", tr.ID(vm), tr.VMs[vm].Arrival.Seconds()))
		} else {
			events = append(events, fmt.Sprintf("-%s@%v", tr.ID(vm), tr.VMs[vm].Release.Seconds()))
		}
	}
	return strings.Join(events, " ")
}

// rules holds a file for each rule of docs/traces.md, with its events and its one note, if any.
var rules = []struct{ name, file, story, note string }{
	{"releases come first in an instant", rowHeader + "a,1,1,0,5\nb,1,1,5,\n", "+a@0 -a@5 +b@5", ""},
	{"a lifetime of zero", rowHeader + "a,1,1,0,5\nb,1,1,5,0\nc,1,1,5,\n", "+a@0 -a@5 +b@5 -b@5 +c@5", ""},
	{"deletion times and no ids", "cores,ram,start,end\n1,1,0.5,2.25\n1,1,1,\n", "+0@0.5 +1@1 -0@2.25", ""},
	{"a type column beside lifetimes", "id,type,cpu,mem,at,lt\na,small,1,1,0,1\n", "+a@0 -a@1", ""},
	{"dates", "id,cpu,mem,start,end\na,1,1,1969-12-31 23:59:00,1970-01-01T01:01:00+01:00\n", "+a@0 -a@120", ""},
	{"unsorted rows", rowHeader + "c,1,1,9,\na,1,1,2,\nb,1,1,2,\n", "+a@2 +b@2 +c@9", "sorted by time: 1 (first on line 3)"},
	{"a negative time", rowHeader + "a,1,1,-5,7\nb,1,1,1,\n", "+a@0 +b@6 -a@7", "to start at 0: 1 (first on line 2)"},
	{"a job that never started", rowHeader + "a,1,1,Unknown,5\nb,1,1,1,\nc,1,1,None,5\n", "+b@1", "without a time, skipped: 2 (first on line 2)"},
	{"already running", rowHeader + "b,1,1,1,\na,1,1,,5\nc,1,1,NaN,\n", "+a@0 +c@0 +b@1 -a@5", "already running at time 0: 2 (first on line 3)"},
	{"a row of totals", rowHeader + "a,1,1,2,3\nTotal,1,1,2,3\n", "+a@2 -a@5", "totals, skipped: 1 (first on line 3)"},
	{"a word for a lifetime", rowHeader + "a,1,1,0,NA\n", "+a@0", "placeholders, read as never deleted: 1"},
	{"a short row", rowHeader + "a,1,1,0\n", "+a@0", "end before their lifetime"},
	{"a request of zero", rowHeader + "a,0,0,0,\n", "+a@0", "no CPU or no memory, kept: 1"},
	{"a request larger than any PM", rowHeader + "a,901,9000,0,\n", "+a@0", ""},
	{"a very fine amount", rowHeader + "a,0.333333,1,0,\n", "+a@0", "rounded"},
	{"an empty GPU cell", "id,cpu,mem,gpu,at,lt\na,1,1,,0,\n", "+a@0", ""},
	{"a row that uses an id again", rowHeader + "a,1,1,0,5\na,1,1,5,\n", "+a@0 -a@5 +a@5", "as new VMs: 1 (first on line 3)"},
	{"a row with a running id", rowHeader + "a,1,1,0,5\na,1,1,4,\n", "+a@0 +a@4 -a@5", "of their own: 1 (first on line 3)"},

	{"events keep their order in an instant", eventHeader + "a,1,1,0,0\nb,1,1,5,0\na,1,1,5,1\n", "+a@0 +b@5 -a@5", ""},
	{"a file that ends in deletions", eventHeader + "a,1,1,0,0\nb,1,1,0,0\nb,,,7,1\na,1,1,8.5,1.0\n", "+a@0 +b@0 -b@7 -a@8.5", ""},
	{"words for types", eventHeader + "a,1,1,0,Create\na,1,1,1,DELETE\n", "+a@0 -a@1", ""},
	{"created and deleted in one second", eventHeader + "a,1,1,3,0\nb,1,1,3,0\na,1,1,3,1\n", "+a@3 +b@3 -a@3", ""},
	{"deleted and created in one second", eventHeader + "a,1,1,3,1\na,1,1,3,0\nb,1,1,3,0\n", "+a@3 -a@3 +b@3", "moved after it: 1 (first on line 2)"},
	{"unsorted events", eventHeader + "a,1,1,5,1\na,1,1,0,0\n", "+a@0 -a@5", "sorted by time: 1"},
	{"a deletion without a creation", eventHeader + "z,1,1,0,1\na,1,1,1,0\na,1,1,2,1\na,1,1,2,1\n", "+a@1 -a@2", "not running, skipped: 2 (first on line 2)"},
	{"an id used again", eventHeader + "a,1,1,0,0\na,1,1,1,1\na,2,2,1,0\na,2,2,3,1\n", "+a@0 -a@1 +a@1 -a@3", "as new VMs: 1 (first on line 4)"},
	{"a duplicate creation", eventHeader + "a,1,1,0,0\na,1,1,1,0\na,1,1,2,1\n", "+a@0 -a@2", "columns): 1 (first on line 3)"},
	{"a deletion without a time", eventHeader + "a,1,1,0,0\na,1,1,,1\n", "+a@0", "without a time"},
	{"the opposite coding", eventHeader + "a,1,1,0,1\nb,1,1,1,1\na,,,2,0\n", "+a@0 +b@1 -a@2", "1 is read as a creation"},
}

func TestEachOddityFollowsItsRuleAndIsNoted(t *testing.T) {
	for _, rule := range rules {
		t.Run(rule.name, func(t *testing.T) {
			tr := parse(t, rule.file, Options{})
			if got := story(tr); got != rule.story {
				t.Errorf("got %q, want %q", got, rule.story)
			}
			if slices.Contains(tr.Notes, noDeletionsNote) != (len(tr.Releases) == 0) {
				t.Errorf("got notes %q with %d deletions", tr.Notes, len(tr.Releases))
			}
			tr.Notes = slices.DeleteFunc(tr.Notes, func(note string) bool { return note == noDeletionsNote })
			if len(tr.Notes) != min(len(rule.note), 1) || !strings.Contains(strings.Join(tr.Notes, ""), rule.note) {
				t.Errorf("got notes %q, want %q", tr.Notes, rule.note)
			}
		})
	}
}

var refusals = []struct {
	file, want string
	opts       Options
}{
	{file: rowHeader, want: "f.csv: no VM is created"},
	{file: eventHeader + "a,1,1,0,1\n", want: "no VM is created in this file; deletions of a VM that is not running"},
	{file: "vmid,mem,at,lt\n", want: "f.csv:1: the header has no column cpu; set trace.cpu to one of vmid, mem"},
	{file: rowHeader + "a,1,1,45293.5,\n", want: "set trace.time_unit to 86400"},
	{file: "cpu,mem,time,type\n1,1,0,0\n", want: "no column vmid"},
	{file: rowHeader + "a,1,1,0,1\nb,-1,1,0,1\n", want: "f.csv:3: cpu: -1 is negative"},
	{file: rowHeader + "a,1,,0,1\n", want: "no VM is created in this file; rows without a size"},
	{file: rowHeader + "a,1,4294967296,0,1\n", want: "set trace.mem.per"},
	{file: rowHeader + "a,1,1,1700000000000,1\n", want: "set trace.time_unit"},
	{file: rowHeader + "a,1,1,4000000000,4000000000\n", want: "past the limit"},
	{file: rowHeader + "a,1,1,5,-1\n", want: "f.csv:2: lt: -1 deletes the VM before it is created"},
	{file: rowHeader + "a,1,1,noon,1\n", want: "neither a number nor a date"},
	{file: rowHeader + "a,1,1,5,1\nb,1,1,2024-01-01,1\n", want: "f.csv:3: at: \"2024-01-01\" is a date"},
	{file: rowHeader + "a,1,1,2024-01-01,1\nb,1,1,5,1\n", want: "f.csv:3: at: \"5\" is not a date"},
	{file: rowHeader + "a,1,1,01/02/2024,1\n", want: "set trace.dates"},
	{file: eventHeader + "a,1,1,0,2\n", want: "f.csv:2: type: \"2\" is neither"},
	{file: eventHeader + ",1,1,0,0\n", want: "f.csv:2: vmid: the id is missing"},
	{file: eventHeader + "a,,,0,0\n", want: "rows without a size, skipped: 1 (first on line 2)"},
	{rowHeader, "no column gpu", mapped("gpu: {per: 1000}")},
	{"a,1,1,0,1\n", "the 4 columns", mapped("columns: [cpu, mem, at, lt]")},
	{rowHeader, "trace.cpu.per", mapped("cpu: {per: -1}")},
	{rowHeader, "trace.time_unit", Options{TimeUnit: math.NaN()}},
	{rowHeader, "trace.dates", Options{Dates: "american"}},
	{rowHeader, "only one of", mapped("{lifetime: lt, create: 1}")},
}

func TestBadFilesAndOptionsAreRefusedWithTheCause(t *testing.T) {
	for _, c := range refusals {
		if _, err := readText(c.file, c.opts); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%q: got %v, want %q", c.file, err, c.want)
		}
	}
}

func TestOtherFormsOfATraceHaveItsDigest(t *testing.T) {
	clean := parse(t, rowHeader+"0,0.5,2,0,90\n1,4,8,60,\n", Options{})
	for file, opts := range map[string]Options{
		"May\r\n\r\nLT;Memory (GB);note;CPU;AT\r\n;8;x;4;60\r\n90;2;;0,5;0\r\n":    {},
		"cpu,mem,at,lt\n.5,2,1/2/2024 10:00,90\n4,8,1/2/2024 10:01,\n":             {Dates: "day-first"},
		"cpu,mem,at,lt\n.5,2,100,1.5\n4,8,101,\n":                                  {TimeUnit: 60},
		"0,x,90,0.5,2\n60,y,,4,8\n":                                                mapped("columns: [at, owner, release, cpu, mem]"),
		"c,n,m,from,to\n250,2,2048,0,90\n4000,1,8192,60,\n":                        mapped("{cpu: {column: c, times: n, per: 1000}, mem: {column: m, per: 1024}, time: from, release: to}"),
		eventHeader + "a,.5,2,0,1\nb,4,8,60,1\na,,,90,0\n":                         mapped("create: 1"),
		"key,cpu,mem,time,op\na,.5,2,0,boot\nb,4,8,60,Boot\na,.5,2,90,terminate\n": mapped("{id: key, type: op, create: boot, delete: terminate}"),
	} {
		if got := parse(t, file, opts); got.Digest() != clean.Digest() {
			t.Errorf("%q read as %s with flavours %v", file, story(got), got.Flavors)
		}
	}
}

func TestAnyChangeToTheRequestsChangesTheDigest(t *testing.T) {
	seen := map[string]bool{}
	for _, events := range []string{
		"a,1,1,0,0\nb,1,1,5,0\na,1,1,5,1", "a,1,1,0,0\na,1,1,5,1\nb,1,1,5,0", "a,1,1,0,0\nb,1,1,5,0\nb,1,1,5,1",
		"a,1,1,0,0\nb,1,2,5,0\na,1,1,5,1", "a,1,1,0,0\nb,1,1,5,0\na,1,1,6,1", "a,1,1,0,0\nb,1,1,5,0",
	} {
		digest := parse(t, eventHeader+events, Options{}).Digest()
		if seen[digest] {
			t.Errorf("%q has another trace's digest", events)
		}
		seen[digest] = true
	}
}

// FuzzRead checks that whatever is read is consistent, and is read again from what Write makes of it.
func FuzzRead(f *testing.F) {
	for _, rule := range rules {
		f.Add(rule.file)
	}
	for _, refusal := range refusals {
		f.Add(refusal.file)
	}
	for _, export := range exports {
		f.Add(export.file)
	}
	f.Add("\ufeffTitle\r\nID;CPU;Mem;GPU;At;LT\r\n\"=a\"\"\";0,5;1.024,5;1;31.01.2024 10:00;1e3\r\n")
	f.Fuzz(func(t *testing.T, file string) {
		tr, err := readText(file, Options{})
		if err != nil {
			return
		}
		if !tr.consistent() {
			t.Fatal("the trace is inconsistent")
		}
		for _, form := range []Form{RowForm, EventForm} {
			if back := rewritten(t, tr, form); tr.Losses(form) == nil && (back.Digest() != tr.Digest() || story(back) != story(tr)) {
				t.Errorf("%s: %q came back as %q", form, story(tr), story(back))
			}
		}
	})
}
