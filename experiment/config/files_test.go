package config_test

import (
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/xuri/excelize/v2"

	"github.com/vmsched/vmsched/configs"
	"github.com/vmsched/vmsched/env"
	"github.com/vmsched/vmsched/env/trace"
	"github.com/vmsched/vmsched/experiment/config"
	"github.com/vmsched/vmsched/internal/envtest"
)

// loadWith moves to a directory with the given files, and loads a built-in config and assignments.
func loadWith(t *testing.T, files map[string]string, builtin string, assignments ...string) (*config.Config, error) {
	t.Helper()
	t.Chdir(t.TempDir())
	for name, text := range files {
		if err := os.WriteFile(name, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	return config.Load(nil, envtest.Must(config.Layers([]string{builtin}, assignments...))(t)...)
}

func TestTraitsAreAlikeInTheClusterInGroupsAndInNodeLists(t *testing.T) {
	const traits = "labels: [ssd, T4], cost: 1.5, extra: {rdma: 50}, reserved: {cpu: 2, mem: 4}, overcommit: {cpu: 4}"
	machine := env.Machine{Capacity: trace.Size(56, 60), Physical: trace.Size(16, 64), Reserved: trace.Size(2, 4), Labels: "T4|ssd", Cost: 1.5}
	machine.Capacity[trace.Extra+1], machine.Physical[trace.Extra+1] = 50*trace.Unit, 50*trace.Unit
	want := env.Layout{Machines: []env.Machine{machine, machine}, Names: []string{"a", "b"}, Nodes: 2, SplitAbove: 32 * trace.Unit}
	want.Machines[1].Closed = true
	for _, cluster := range []string{
		"{CPU: 16, MEM: 64, names: [a, b], closed: b, " + traits + "}",
		"{groups: [{names: a, cpu: 16, mem: 64}, {names: b, cpu: 16, mem: 64, closed: true}], " + traits + "}",
		"{closed: 1, cost: 9, groups: [{names: [a, b], cpu: 16, mem: 64, " + traits + "}]}",
		"{nodes: a.csv}",
	} {
		const list = "Host,Cores,Memory (MB),rdma,labels,closed,cost,reserved_cpu,reserved_memory_mb,cpu_allocation_ratio\n" +
			"a,32,131072,100,ssd|T4,no,1.5,4,8192,4\nb,32,128Gi,100,\"T4, ssd\",TRUE,1.5,4000m,8192,4\nidle,,,,,,,,,\nTotal,64,262144,200,,,3,8,16384,\n"
		if got, err := layoutOf(t, "fading", cluster, list, "trace.extra={rdma: , pods: }"); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%s: %v\n got %+v\nwant %+v", cluster, err, got, want)
		}
	}
}

func TestNodeListsAreReadAsTracesAre(t *testing.T) {
	for list, want := range map[string][]float64{
		"model,cpu,mem,quantity\nsmall,8,16,2\nlarge,32,64,1\n":               {4, 4, 16},
		"Host,# CPU,Cores per CPU,# Cores,# vCPUs,Memory\nh,2,16,32,90,256\n": {16},
		"NAME     CPU      MEMORY\nnode-1   7910m    32500000Ki\n":            {3.955},
		"name,cpu\na,8\n":                         {4},
		"name,cpu,mem\na,8,16\nb,16,16\n,24,32\n": {4, 8},
	} {
		if got, err := layoutOf(t, "fading", "{nodes: a.csv}", list); err != nil || !reflect.DeepEqual(coresOf(got), want) {
			t.Errorf("%q: %v, %v", list, coresOf(got), err)
		}
	}
	for want, c := range map[string][2]string{
		"looks like MB; set cluster_args.nodes.mem.per":     {"{nodes: a.csv}", "cores,memory\n64,131072\n"},
		"a.csv:2: units: this column would be left unread":  {"{nodes: a.csv}", "cpu,mem,units\n8,8,4\n"},
		"a.csv:4: this looks like a row of totals":          {"{nodes: a.csv}", "model,cpu,mem,qty\nx,8,16,2\ny,32,64,1\n,48,96,3\n"},
		"a.csv:2: a NUMA node would have 0.5 GPUs":          {"{nodes: a.csv}", "cpu,mem,gpu\n8,8,1\n"},
		"only some PMs have a cost":                         {"{nodes: a.csv}", "cpu,mem,cost\n8,8,$2\n8,8,\n"},
		"limit of 64 GPUs":                                  {"{GPU: 33}", ""},
		"leaves nothing":                                    {"{reserved: {cpu: 40}}", ""},
		"name its column in trace.extra":                    {"{extra: {rdma: 1}}", ""},
		`"c" is neither the name of a PM nor a number from`: {"{names: [a, b], closed: c}", ""},
	} {
		if _, err := layoutOf(t, "fading", c[0], c[1]); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestAConfigRemembersTheFilesThatItHasRead(t *testing.T) {
	files := map[string]string{"n.csv": "cpu,mem\n8,8\n", "p.csv": "cpu,watts,throughput\n0,100,0\n100,200,900\n"}
	c := envtest.Must(loadWith(t, files, "fading", "cluster_args={nodes: n.csv, state: s.csv, power: {profile: p.csv}}", "trace=t.csv"))(t)
	var names []string
	for _, path := range c.Sources() {
		names = append(names, filepath.Base(path))
	}
	if !slices.Equal(names, []string{"n.csv", "p.csv", "s.csv", "t.csv"}) {
		t.Errorf("got %q", names)
	}
}

// stateOf spells out the PMs of a state, and where each VM is.
func stateOf(t *testing.T, state, nodes string, assignments ...string) (string, error) {
	t.Helper()
	assignments = append(assignments, "cluster_args.state=s.csv")
	if nodes != "" {
		assignments = append(assignments, "cluster_args.nodes=n.csv")
	}
	s, err := envtest.Must(loadWith(t, map[string]string{"s.csv": state, "n.csv": nodes}, "recovering", assignments...))(t).ReadState()
	if err != nil {
		return "", err
	}
	text := fmt.Sprint(s.Layout.Names)
	for _, vm := range s.Residents {
		text += fmt.Sprintf(" %s@%d.%d", vm.Name, vm.PM, vm.Node)
	}
	return text, nil
}

func TestAStateFilePutsVMsOnPMs(t *testing.T) {
	const header, hosts = "vm,pm,node,cpu,mem\n", "name,cpu,mem\nx,8,16\ny,8,16\n0,8,16\n"
	for _, c := range [][3]string{
		{header + "a,10,1,1,1\nb,2,0,1,1\nc,10,1,1,20\n", "", "[2 10] a@1.1 b@0.0 c@1.0"},
		{header + "a,y,1,1,1\nb,x,0,1,1\n", "", "[y x] a@0.1 b@1.0"},
		{header + "a,y,1,1,1\nb,1,0,1,1\nc,0,0,1,1\n", hosts, "[x y 0] a@1.1 b@1.0 c@2.0"},
		{"Name;Host;vCPUs;RAM (MB)\na;x;1;1024\nb;x;1;1024\nc;x;2;1024\nidle;;1;512\nTotal;;5;3584\n", hosts, "[x y 0] a@0.1 b@0.1 c@0.0"},
		{"NAME   NODE     CPU    MEM\nweb    y        500m   1Gi\nnew    <none>   1      1Gi\n", hosts, "[x y 0] web@1.0"},
		{header + "a,e\u0301,0,1,1\n", "name,cpu,mem\né,8,16\n", "[é] a@0.0"},
		{header, hosts, "[x y 0]"},
	} {
		if got, err := stateOf(t, c[0], c[1]); got != c[2] {
			t.Errorf("%q: got %q, %v, want %q", c[0], got, err, c[2])
		}
	}
	for want, state := range map[string]string{
		`s.csv:2: "z" is neither the name of a PM`: header + "a,z,0,1,1\n",
		"s.csv:2: node: a PM has no NUMA node 2":   header + "a,x,2,1,1\n",
		`s.csv:3: the VM "a" is on line 2 too`:     header + "a,x,0,1,1\na,y,0,1,1\n",
		"set cluster_args.state.mem.per":           header + "a,x,0,1,2048\n",
		"set cluster_args.state.pm":                "vm,cpu,mem\na,1,1\n",
		"not a list of different cards":            "pm,cpu,mem,gpu,cards\nx,1,1,2,0 0\n",
	} {
		if _, err := stateOf(t, state, hosts); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestAStateFileGivesCardsAgesAndTerms(t *testing.T) {
	files := map[string]string{"s.csv": "vm,pm,cpu,mem,gpu,cards,age,group,limit,labels,pinned\na,h,1,2,2,2 3,1d2h,web,1,T4,true\n"}
	s := envtest.Must(envtest.Must(loadWith(t, files, "recovering", "cluster_args={state: s.csv, GPU: 2, closed: h}"))(t).ReadState())(t)
	want := env.Resident{
		Name: "a", Node: 1, Size: trace.Vector{trace.Unit, 2 * trace.Unit, 2 * trace.Unit}, Cards: []int{2, 3}, Age: 26 * 3600 * trace.Second,
		Terms: trace.Terms{Group: "web", Limit: 1, Accepts: "T4", Pinned: true},
	}
	if !reflect.DeepEqual(s.Residents, []env.Resident{want}) || !s.Layout.Machines[0].Closed {
		t.Errorf("got %+v", s)
	}
}

func TestAzuresStateReadsWhole(t *testing.T) {
	path := envtest.Shared(t, "data/azure-2017-state.csv.gz")
	s := envtest.Must(envtest.Must(loadWith(t, nil, "fleet-azure", "cluster_args.state="+path))(t).ReadState())(t)
	if len(s.Residents) != 24_312 || len(s.Layout.Machines) != 944 || len(s.Reading.Notes) > 0 {
		t.Errorf("%d VMs on %d PMs; notes %q", len(s.Residents), len(s.Layout.Machines), s.Reading.Notes)
	}
}

// rowsOf returns the rows of the config's trace, as convert writes them, with semicolons between.
func rowsOf(t *testing.T, c *config.Config) string {
	t.Helper()
	var out strings.Builder
	if err := envtest.Must(c.Trace.Read())(t).Write(&out, trace.RowForm); err != nil {
		t.Fatal(err)
	}
	return strings.Join(strings.Fields(out.String())[1:], ";")
}

// formats holds, for each named format, invented rows in the publisher's layout and what they must give.
var formats = map[string][2]string{
	"rvtools": {"VM,Powerstate,Template,PowerOn,CPUs,Memory\na,poweredOn,False,2024/03/01 10:00:00,2,\"16,384\"\nb,poweredOff,False,,1,512\n", "a,2,16,0,"},
	"slurm": {"JobID|Account|AllocCPUS|NNodes|ReqMem|AllocTRES|Start|End\n1|lab|4|1|2Gc|cpu=4,gres/gpu=2,mem=8G|2024-03-01T10:00:00|2024-03-01T11:00:00\n" +
		"1.batch|lab|4|1|2Gc|cpu=4|2024-03-01T10:00:00|2024-03-01T11:00:00\n2|lab|1|1|512M|cpu=1|2024-03-01T10:01:00|Unknown\n3|lab|0|1|1G||Unknown|Unknown\n", "1,4,8,0,3600,2,lab;2,1,0.5,60,,0,lab"},
	"azure-vmtable": {"v,s,d,300,900,90.5,3.25,40.1,Unknown,>24,>64\n", "v,30,70,300,600,s"},
	"azure-packing": {"vmId,tenantId,starttime,endtime,core,memory,hdd,ssd,nic\n0,9,-0.5,,0.25,0.125,,0.5,0.01\n1,9,0,0.25,0.25,0.125,0,0,0\n", "0,0.25,0.125,0,,0,0.01,0.5,9;1,0.25,0.125,43200,21600,0,0,0,9"},
	"google-2019": {"time,type,collection_id,instance_index,alloc_collection_id,cpus,memory\n0,0,7,0,0,0.5,0.25\n1000000,3,7,0,0,0.5,0.25\n1000000,3,7,1,,0.5,0.25\n" +
		"2000000,3,8,0,7,0.1,0.1\n3000000,4,7,0,0,0.5,0.25\n9223372036854775807,7,7,1,0,0.5,0.25\n", "7/0,0.5,0.25,1,2,7;7/1,0.5,0.25,1,,7"},
	"alibaba-2018":      {"M1,2,j,1,Terminated,100,160,50,0.5\nM2,1,j,1,Running,120,0,100,0.25\nM3,1,j,1,Waiting,0,0,100,1\n", "j/M1,0.5,0.5,100,60,j;j/M1#2,0.5,0.5,100,60,j;j/M2,1,0.25,120,,j"},
	"alibaba-gpu-2020":  {"j,worker,1.0,Terminated,10.0,70.0,600.0,29.296875,50.0,MISC\nk,ps,1.0,Running,20.0,,100.0,2.0,,\n", "j/worker,6,29.296875,10,60,0.5,j;k/ps,1,2,20,,0,k"},
	"alibaba-gpu-2023":  {"name,cpu_milli,memory_mib,num_gpu,gpu_milli,gpu_spec,pod_phase,creation_time,deletion_time\np,4000,8192,1,500,T4,Running,5,9\nq,1000,1024,0,0,,Pending,6,9\n", "p,4,8,5,4,0.5,T4"},
	"alibaba-gpu-2025":  {"instance_sn,app_name,cpu_request,cpu_limit,gpu_request,memory_request,disk_request,max_instance_per_node,creation_time,deletion_time\ni,app,12,16,1,120.0,600.0,8,,500.0\n", "i,12,120,0,500,1,app,8"},
	"alibaba-spot-2026": {"job_name,organization,gpu_model,cpu_request,gpu_request,worker_num,submit_time,duration,job_type\n1,13,A10,20,1,2,5,60,HP\n", "1,20,0,5,60,1,13,A10;1#2,20,0,5,60,1,13,A10"},
}

func TestEveryNamedFormatReadsItsPublishersLayout(t *testing.T) {
	for _, name := range configs.Names() {
		if short, isFormat := strings.CutPrefix(name, "formats/"); isFormat {
			t.Run(short, func(t *testing.T) {
				c := envtest.Must(loadWith(t, map[string]string{"t.csv": formats[short][0]}, name, "trace=t.csv"))(t)
				if got := rowsOf(t, c); got != formats[short][1] {
					t.Errorf("got  %s\nwant %s", got, formats[short][1])
				}
			})
		}
	}
}

func TestAlibabasInferenceServicesReadWhole(t *testing.T) {
	path := envtest.Shared(t, "data/disaggregated_DLRM_trace.csv")
	tr := envtest.Must(envtest.Must(loadWith(t, nil, "formats/alibaba-gpu-2025", "trace="+path))(t).Trace.Read())(t)
	if len(tr.VMs) != 23_871 || !strings.Contains(strings.Join(tr.Notes, ""), "already running at time 0: 7280") {
		t.Errorf("%d VMs; notes %q", len(tr.VMs), tr.Notes)
	}
}

func TestAnRVToolsWorkbookIsATraceANodeListAndAState(t *testing.T) {
	book, start := excelize.NewFile(), time.Date(2024, 3, 1, 10, 0, 0, 0, time.UTC)
	for name, rows := range map[string][][]any{
		"vInfo": {
			{"VM", "Powerstate", "Template", "PowerOn", "CPUs", "Memory", "Cluster", "Host"},
			{"app", "poweredOn", false, start, 2, 16384, "c", "esx2"},
			{"db", "poweredOn", false, start.Add(61 * time.Second), 4, 1536, "c", "esx1"},
			{"image", "poweredOn", true, nil, 1, 1024, "c", "esx1"},
		},
		"vHost": {
			{"Host", "Cluster", "in Maintenance Mode", "# CPU", "Cores per CPU", "# Cores", "# Memory", "Memory usage %", "# vCPUs"},
			{"esx1", "c", false, 2, 16, 32, 262144, 60, 90},
			{"esx2", "c", true, 2, 8, 16, 131072, 10, 2},
		},
	} {
		envtest.Must(book.NewSheet(name))(t)
		for y, row := range rows {
			if err := book.SetSheetRow(name, fmt.Sprint("A", y+1), &row); err != nil {
				t.Fatal(err)
			}
		}
	}
	files := map[string]string{"rv.xlsx": envtest.Must(book.WriteToBuffer())(t).String()}
	c := envtest.Must(loadWith(t, files, "formats/rvtools", "trace=rv.xlsx", "cluster_args={nodes: rv.xlsx, state: rv.xlsx}"))(t)
	if got := rowsOf(t, c); got != "app,2,16,0,;db,4,1.5,61," {
		t.Errorf("the trace is %s", got)
	}
	s := envtest.Must(c.ReadState())(t)
	machines := []env.Machine{{Capacity: trace.Size(32, 256), Labels: "c"}, {Capacity: trace.Size(16, 128), Labels: "c", Closed: true}}
	if !reflect.DeepEqual(s.Layout.Machines, machines) || len(s.Residents) != 2 || s.Residents[0].PM != 1 || s.Residents[0].Terms.Accepts != "c" {
		t.Errorf("the state is %+v", s)
	}
}
