package tasks_test

import (
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/vmsched/vmsched/internal/chart"
	"github.com/vmsched/vmsched/internal/envtest"
	"github.com/vmsched/vmsched/internal/settings"
	"github.com/vmsched/vmsched/internal/table"
	"github.com/vmsched/vmsched/tasks"
)

const machines = "hosts: {mips: 1000, mem: 2048}\nvms: {mips: 250}\n"

// load reads a config that has the file a.csv beside it.
func load(t *testing.T, config, csv string) (*tasks.Setup, error) {
	dir := t.TempDir()
	for name, text := range map[string]string{"c.yaml": config, "a.csv": csv} {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	return tasks.Load(envtest.Must(settings.ReadFile(filepath.Join(dir, "c.yaml")))(t))
}

func TestCSVAndYAMLGiveTheSameModel(t *testing.T) {
	want := envtest.Must(load(t, machines+"tasks: [{name: a, length: 1.5, cores: 2, arrival: 7}, {name: b, length: 0, count: 2, arrival: 3}]", ""))(t)
	if tasks := want.Tasks; len(tasks) != 3 || tasks[2].Name != "b-1" || tasks[2].Cores != 1 || tasks[0].Length != 1.5 {
		t.Fatalf("%+v", tasks)
	}
	got := envtest.Must(load(t, machines+"tasks: {file: a.csv, arrival: 3}", "Jobs\r\nTask;Arrival;Length (MI);PEs;Count\r\na;7;1,5;2;\r\n\r\nb;;0;;2\r\n"))(t)
	if !reflect.DeepEqual(got.Model, want.Model) {
		t.Errorf("got %+v, want %+v", got, want)
	}
	got = envtest.Must(load(t, "hosts: a.csv\nvms: a.csv\ntasks: {length: 1}", "id,mips,cores,ram,bw,storage,image,ready\nx,1,2,3,4,5,6,7\n"))(t)
	host := tasks.Machine{Name: "x", MIPS: 1, Cores: 2, Mem: 3, Bandwidth: 4, Storage: 5}
	vm := host
	if vm.Storage, vm.Ready = 6, 7; got.Hosts[0] != host || got.VMs[0] != vm || len(got.Notes) != 2 || !strings.HasSuffix(got.Notes[0], `["image" "ready"]`) {
		t.Errorf("%+v", got)
	}
}

func TestErrorsNameTheirPlace(t *testing.T) {
	for want, files := range map[string][2]string{
		"c.yaml:5: tasks[1]: length is missing":    {machines + "tasks:\n- length: 1\n- cores: 2"},
		"did you mean length?":                     {machines + "tasks: {lengths: 1}"},
		"may hold at most":                         {machines + "tasks: {length: 1, count: 1e12}"},
		"there are no tasks":                       {machines},
		"a.csv:1: there are no rows":               {machines + "tasks: a.csv", "length\n"},
		"a.csv:3: this looks like a row of totals": {machines + "tasks: a.csv", "id,length\na,1\nTotal,1\n"},
		"a.csv:3: length is -5":                    {machines + "tasks: a.csv", "length\n1\n-5\n"},
		"a.csv:2: length: a number is missing":     {machines + "tasks: a.csv", "id,length\n1,\n"},
		"a.csv:2: cores is 0":                      {machines + "tasks: a.csv", "length,cores\n1,0\n"},
		"a.csv:1: the header has no column mem":    {"hosts: a.csv", "mips\n1\n"},
	} {
		if _, err := load(t, files[0], files[1]); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestReportNamesFailuresAndKeepsNamesAsText(t *testing.T) {
	m := textbook(tasks.FirstCome, tasks.SpaceShared)
	m.VMs = append(m.VMs, tasks.Machine{Name: "fast", MIPS: 5000, Cores: 1})
	m.Tasks[0].Name, m.Tasks[1].Name, m.Tasks[1].Cores = "<b>&", "=1+1", 2
	r := run(t, m)
	var csv strings.Builder
	if err := r.Table().Write(&csv, table.CSV); err != nil || !strings.Contains(csv.String(), "\n'=1+1,failed,,,0,,,\n2,finished,0,0,0,80,160.1,240.1\n") {
		t.Errorf("%v\n%s", err, &csv)
	}
	if notes := strings.Join(r.Table().Notes, "\n"); !strings.Contains(notes, "cores: fast.") || !strings.Contains(notes, "cores: =1+1.") {
		t.Error(notes)
	}
	path := filepath.Join(t.TempDir(), "g.svg")
	if err := chart.Save(path, r.Gantt()); err != nil || !strings.Contains(string(envtest.Must(os.ReadFile(path))(t)), "&lt;b&gt;&amp;") {
		t.Errorf("the chart lacks the task's name: %v", err)
	}
}

func TestGanttStaysSmallForAnyModel(t *testing.T) {
	failed := textbook(tasks.FirstCome, tasks.SpaceShared)
	failed.VMs[0].Cores = 99
	for _, m := range []tasks.Model{failed, random(2, 200, 50_000, 4, 100)} {
		path := filepath.Join(t.TempDir(), "g.svg")
		if err := chart.Save(path, run(t, m).Gantt()); err != nil || envtest.Must(os.Stat(path))(t).Size() > 100_000 {
			t.Errorf("%d tasks: too large, or %v", len(m.Tasks), err)
		}
	}
}
