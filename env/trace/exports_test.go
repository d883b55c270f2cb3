package trace

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// exports holds files as people have them, a trace section, and the rows that they must give:
// id, cores, GB, arrival, lifetime and what else there is. A semicolon ends a row.
var exports = []struct{ name, file, section, want string }{
	{"Kubernetes quantities", "name,cpu,memory,created,deleted\na,500m,2Gi,0,\nb,2,1288490188800m,1,\nc,250m,536870912,2,\n", "", "a,0.5,2,0,;b,2,1.2,1,;c,0.25,0.5,2,"},
	{"a decimal suffix after a binary one", "cpu,mem\n1,1Gi\n1,1.073741824G\n", "", "0,1,1,0,;1,1,1,0,"},
	{"decimal suffixes by key", "cpu,mem\n1,1073.741824M\n", "kilo: 1000", "0,1,1,0,"},
	{"Slurm's suffixes", "JobID|NCPUS|NNodes|ReqMem\n1|4|1|48G\n2|2|1|2048Mc\n3|8|2|4Gn\n4|1|1|1T\n", "", "1,4,48,0,;2,2,4,0,;3,8,8,0,;4,1,1024,0,"},
	{"units in words", "cpu;mem\n2 vCPUs;1,5 GB\n1 core;512 MB\n1;512m\n", "", "0,2,1.5,0,;1,1,0.5,0,;2,1,0.5,0,"},
	{"units in the header", "CPU (millicores),CPU %,RAM (MB),Disk (TB),start_ms,Duration (h)\n500,9,4096,2,1500,2\n", "", "0,0.5,4,1.5,7200,2048"},
	{"units joined to the name", "numCpu,memoryMiB,durationMinutes\n1,512,2\n", "", "0,1,0.5,0,120"},
	{"a key's unit is not applied twice", "cpu,memory_mb\n1,2048\n", "mem: {per: 1024}", "0,1,2,0,"},
	{"lengths of time", "cpu,mem,duration\n1,1,01:10:00\n1,1,2-01:00:00\n1,1,5d3h\n1,1,1 days 00:00:01\n1,1,PT1H30M\n1,1,2 min\n", "",
		"0,1,1,0,4200;1,1,1,0,176400;2,1,1,0,442800;3,1,1,0,86401;4,1,1,0,5400;5,1,1,0,120"},
	{"hours and minutes by key", "cpu,mem,duration\n1,1,1:30\n", "time_unit: 60", "0,1,1,0,5400"},
	{"ends that mean still running", "cpu,mem,start,end\n1,1,2024-01-01,Unknown\n1,1,2024-01-01,N/A\n1,1,2024-01-01,<none>\n1,1,2024-01-01,9999-12-31\n1,1,2024-01-01,0000-00-00 00:00:00\n", "",
		"0,1,1,0,;1,1,1,0,;2,1,1,0,;3,1,1,0,;4,1,1,0,"},
	{"other such ends by key", "cpu,mem,start,end\n1,1,5,0.0\n1,1,6,open\n1,1,7,10\n", "never: [0, Open]", "0,1,1,5,;1,1,1,6,;2,1,1,7,3"},
	{"an elapsed time beside the end", "cpu,mem,start,end,elapsed\n1,1,0,60,00:01:00\n1,1,0,Unknown,00:09:00\n", "", "0,1,1,0,60;1,1,1,0,"},
	{"rounding to the nearest by key", "cpu,mem\n0.020833,1\n", "round: nearest", "0,0.0208359375,1,0,"},
	{"buckets", "cores,memory\n>24,>64\n", `{cpu: {values: {">24": 30}}, mem: {values: {">64": 70}}}`, "0,30,70,0,"},
	{"running before dates begin", "id,cpu,mem,created_at,deleted_at,deleted\nb,1,1,2024-01-01 00:01,,0\na,1,1,,2024-01-01 00:00,7\n", "", "a,1,1,0,0;b,1,1,60,"},
	{"running before seconds since 1970", "id,cpu,mem,start,end\na,1,1,,1700000100\nb,1,1,1700000000,\n", "", "a,1,1,0,100;b,1,1,0,"},
	{"running in an event trace", "id,cpu,mem,time,event,group\nb,1,1,2024-01-01 00:00,create,\na,1,1,,create,g\na,,,2024-01-01 00:01,delete,\n", "", "b,1,1,0,,;a,1,1,0,60,g"},
	{"a row without a size", rowHeader + "a,,,0,1\nb,1,N/A,0,1\nc,1,1,0,1\n", "", "c,1,1,0,1"},
	{"no memory", "id,cpu_request,num_gpus\na,2,1\n", "", "a,2,0,0,,1"},
	{"a type that is no event", "id,type,cpu,mem,created\na,m5.large,2,8,3\n", "", "a,2,8,3,"},
	{"copies", "id,cpu,mem,replicas\na,1,1,2\nb,1,1,0\nc,1,1,\n", "", "a,1,1,0,;a#2,1,1,0,;c,1,1,0,"},
	{"copies in other words", "cpu,mem,# of VMs\n1,1,2\n", "", "0,1,1,0,;1,1,1,0,"},
	{"dates of six digits", "cpu,mem,start,end\n1,8,240131,240201\n", "dates: digits", "0,1,8,0,86400"},
	{"columns that agree", "cpus,cores,mem_mb,mem_gb,gpu,gpu_count\n2,2,1024,1,A100,1\n", "", "0,2,1,0,,1"},
	{"sockets that the header gives away", "CPUs,Cores per CPU,Cores,mem\n2,8,16,1\n", "", "0,16,1,0,"},
	{"sockets by key", "sockets,cores,mem\n2,8,1\n", "cpu: {column: cores, times: sockets}", "0,16,1,0,"},
	{"a column left unread by key", "cpu,mem,disk,gpu_limit\n1,1,40,2\n", "{disk: none, gpu: none}", "0,1,1,0,"},
	{"an unread column that changes nothing", "cpu,mem,gpu_limit,number\n1,1,0,1\n", "", "0,1,1,0,"},
	{"an amount inside a cell", "cpu,mem,tres\n1,1,\"cpu=1,gres/gpu=2\"\n1,1,cpu=1\n", `gpu: {column: tres, match: 'gpu=(\d+)'}`, "0,1,1,0,,2;1,1,1,0,,0"},
	{"unlabelled totals", "name,cpu,mem,at\na,1,2,0\nb,3,4,1\n,4,6,\nc,1,1,2\nd,1,1,3\n,2,2,\nGrand total,6,8,\n", "", "a,1,2,0,;b,3,4,1,;c,1,1,2,;d,1,1,3,"},
	{"sums by chance", "name,cpu,mem,at\na,1,2,0\nb,1,2,1\nc,2,4,2\nd,4,8,3\n", "", "a,1,2,0,;b,1,2,1,;c,2,4,2,;d,4,8,3,"},
	{"filters", "id,cpu,mem,phase,role\n1,1,1,Pending,a\n2,1,1,Running,a\n2.batch,1,1,Running,a\n3,1,1,Running,b\n", `{where: {role: A}, except: {phase: pending, id: "*.*", qos: BE}, optional: [qos]}`, "2,1,1,0,"},
	{"thousands by key", "cpu,mem\n1,\"16,384\"\n", `{thousands: ",", mem: {per: 1024}}`, "0,1,16,0,"},
	{"two-digit years", "cpu,mem,start,end\n1,8,1/31/24 9:30,2/1/24 9:30\n", "", "0,1,8,0,86400"},
	{"long dates in digits", "cpu,mem,start,end\n1,8,20240131235900,20240201000000\n", "", "0,1,8,0,60"},
	{"short dates in digits", "cpu,mem,start,end\n1,8,20240131,20240201\n", "dates: digits", "0,1,8,0,86400"},
	{"kubectl's columns", "NAME   CPU         MEMORY        CREATED\nweb    100m,400m   512Mi,512Mi   5\nidle   <none>      <none>        6\ntwo    1,2         1Gi,1Gi       7\n", "", "web,0.5,1,5,;idle,0,0,6,;two,3,2,7,"},
	{"lists of events and ids of two columns", "time,type,job,index,cpus,memory\n0,0,7,0,1,1\n1,3,7,0,1,1\n2,3,7,1,1,1\n3,10,7,1,1,1\n61,6,7,0,,\n122,7,7,1,1,1\n",
		"{id: [job, index], create: 3, delete: [6, 7]}", "7/0,1,1,1,60;7/1,1,1,2,120"},
	{"terms", "id,cpu,mem,app,max,spec,split,pinned\na,1,1,web,2,V100| T4,1,yes\nb,1,1,web,-1,,false,\n", "{group: app, limit: max, labels: spec}", "a,1,1,0,,web,2,T4|V100,true,true;b,1,1,0,,web,0,,false,false"},
	{"extra resources", "cpu,mem,rdma,hugepages\n1,1,25,512Mi\n", "extra: {rdma: , huge: hugepages}", "0,1,1,0,,0.5,25"},
}

func TestExportsGiveTheRightRequests(t *testing.T) {
	for _, c := range exports {
		t.Run(c.name, func(t *testing.T) {
			_, rows, _ := strings.Cut(written(t, parse(t, c.file, mapped(c.section)), RowForm), "\n")
			if got := strings.ReplaceAll(strings.TrimSpace(rows), "\n", ";"); got != c.want {
				t.Errorf("got  %s\nwant %s", got, c.want)
			}
		})
	}
}

// Each of these would give a wrong result if it were read. The error names the cause, and the key that settles it.
var misreads = []struct{ file, cause, key string }{
	{"CPUs,Cores,mem\n1,8,16\n", `"CPUs" and "Cores" could both be cpu`, "trace.cpu"},
	{"cpu,mem,memory_request\n1,8,16\n", "could both be mem", "trace.mem"},
	{"cpu,mem,num_gpu,gpu_milli\n1,1,1,500\n", "could both be gpu", "trace.gpu.times"},
	{"sockets,cores,mem\n2,8,16\n", `f.csv:2: sockets: this may multiply the column "cores"`, "trace.cpu.times"},
	{"CPUs,Cores per CPU,mem\n2,8,16\n", `may multiply the column "CPUs"`, "trace.cpu.times"},
	{"cpu,mem,start,duration,end\n1,1,0,2,7200\n", `"duration" and "end" disagree`, "trace.release"},
	{"cpu,mem,gpus_per_task\n1,1,0\n1,1,4\n", "f.csv:3: gpus_per_task: this column would be left unread", "trace.gpu"},
	{"cpu,mem,AllocTRES\n1,1,gres/gpu=1\n", "its GPUs would be left unread", "formats/slurm"},
	{"JobID,cpu,mem\n7,1,1\n7.batch,1,1\n", "a step of a Slurm job", "trace.except"},
	{"cpu,mem,desired_replicas\n1,1,3\n", "desired_replicas: this column", "trace.count"},
	{"cpu,memory_limit\n1,1\n", "memory_limit: this column", "trace.mem"},
	{"cpu,mem,submitted\n1,1,5\n", "submitted: this column", "trace.time"},
	{"cpu,mem,start,stopped\n1,1,5,9\n", "stopped: this column", "trace.release"},
	{"cpu,mem\n1,512\n4,8192\n", "f.csv:2: mem: 512 GB looks like MB", "trace.mem.per"},
	{"cpu,mem\n500,1\n2000,4\n", "500 cores looks like thousandths", "trace.cpu.per"},
	{"cpu,mem\n1,1G\n1,1Gi\n", `"1G" counts in thousands if`, "trace.kilo"},
	{"cpu,mem\n>24,1\n", `cpu: ">24" is not a number`, "trace.cpu.values"},
	{"cpu,mem\n1,\"16,384\"\n", "is ambiguous", "trace.thousands"},
	{"cpu,mem,start\n1,1,20240131\n1,1,20240201\n", "dates written as digits", "trace.dates"},
	{"cpu,mem,start,end\n1,1,5,0\n", "deletes the VM before it is created", "trace.never"},
	{"cpu,mem,duration\n1,1,01:30\n", `duration: "01:30" is ambiguous`, "trace.time_unit"},
	{"cpu,mem,at\n1,2,0\n3,4,1\n4,6,\n", "f.csv:4: this looks like a row of totals", "trace.totals"},
	{"cpu,mem,at\n1,8,0\n2,8,5\n4,8,7\n7,24,12\n", "f.csv:5: this looks like a row of totals", "trace.totals"},
	{"name,cpu,mem,at\na,1,8,0\nb,2,8,5\nsite,3,16,\n", "f.csv:4: this looks like a row of totals", "trace.totals"},
	{"cpu,mem,start\n1,1,240131\n", "dates written as digits", "trace.dates"},
	{"name,cpu,mem\n,4,6\na,1,2\nb,3,4\n", "f.csv:2: this looks like a row of totals", "trace.totals"},
	{"id,cpu,mem,time,type\na,1,1,0,boot\na,1,1,5,halt\n", "may hold event types", "trace.create"},
	{"id,cpu,mem,time,event,count\na,1,1,0,create,2\n", "an event cannot have copies", "trace.count"},
	{"cpu,mem,split\n1,1,train\n", "neither true nor false", "trace.split"},
}

func TestLikelyMisreadsAreRefusedWithTheKeyThatSettlesThem(t *testing.T) {
	for _, c := range misreads {
		if _, err := readText(c.file, Options{}); err == nil || !strings.Contains(err.Error(), c.cause) || !strings.Contains(err.Error(), c.key) {
			t.Errorf("%q: got %v, want %q and %q", c.file, err, c.cause, c.key)
		}
	}
}

func TestFractionsOfAPMFillItExactly(t *testing.T) {
	for n := Quantity(1); n <= 300; n++ {
		size := parse(t, "cpu,mem\n"+formatAmount(1/float64(n))+",1\n", Options{}).Flavors[0][CPU]
		if Unit/size != n || size%2 != 0 {
			t.Errorf("%d VMs of 1/%d fit", Unit/size, n)
		}
	}
}

func TestReadingStopsWhenItsContextEnds(t *testing.T) {
	path := filepath.Join(t.TempDir(), "t.csv")
	if err := os.WriteFile(path, []byte("cpu,mem\n"+strings.Repeat("1,1\n", 5000)), 0o600); err != nil {
		t.Fatal(err)
	}
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := ReadContext(ctx, path, Options{}); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}
