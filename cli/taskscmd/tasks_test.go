package taskscmd_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/vmsched/vmsched/cli"
	"github.com/vmsched/vmsched/cli/taskscmd"
	"github.com/vmsched/vmsched/experiment"
)

func run(t testing.TB, out io.Writer, args ...string) {
	t.Helper()
	console := cli.Console{Out: out, Err: io.Discard}
	if err := taskscmd.Command(experiment.Builtin()).Run(t.Context(), console, append([]string{"-config", "sjf"}, args...)...); err != nil {
		t.Fatal(err)
	}
}

func TestBuiltInExample(t *testing.T) {
	const header = "task,status,vm,host,arrival,run_time,start,finish\n"
	for args, want := range map[string]string{
		"":                  header + "0,finished,0,0,0,160,120.1,280.1\n1,finished,0,0,0,40,0.1,40.1\n2,finished,0,0,0,80,40.1,120.1\n",
		"-set sharing=time": header + "0,finished,0,0,0,280,0.1,280.1\n1,finished,0,0,0,120,0.1,120.1\n2,finished,0,0,0,200,0.1,200.1\n",
		"-summary":          "finished,failed,failed_vms,mean_wait,mean_turnaround,makespan,cost\n3,0,0,53.433333,146.766667,280.1,875.6\n",

		"-set hosts=[{mips:\t900,mem:\t600},{name:\tsnug,mips:\t250,mem:\t600}] -policy best-fit -set tasks={length:\t250}": header + "0,finished,0,snug,0,1,0.1,1.1\n",
	} {
		var got strings.Builder
		if run(t, &got, strings.Split(strings.TrimSpace("-format csv "+args), " ")...); got.String() != want {
			t.Errorf("%s:\n%swant\n%s", args, &got, want)
		}
	}
}

// BenchmarkMillionTasks times the whole command: a CSV file in, a row for each task out.
func BenchmarkMillionTasks(b *testing.B) {
	r, rows := rand.New(rand.NewPCG(1, 0)), bytes.NewBufferString("length,cores,arrival\n")
	for range 1_000_000 {
		fmt.Fprintf(rows, "%d,%d,%.2f\n", 1000+r.IntN(40000), 1+r.IntN(2), 5000*r.Float64())
	}
	path := filepath.Join(b.TempDir(), "tasks.csv")
	if err := os.WriteFile(path, rows.Bytes(), 0o600); err != nil {
		b.Fatal(err)
	}
	for _, sharing := range []string{"space", "time"} {
		for _, format := range []string{"csv", "text", "json"} {
			b.Run(sharing+"/"+format, func(b *testing.B) {
				for b.Loop() {
					run(b, io.Discard, "-set", "tasks="+path, "-set", "sharing="+sharing, "-format", format,
						"-set", "hosts={count: 250, mips: 2000, cores: 8, mem: 65536}", "-set", "vms={count: 1000, mips: 1000, cores: 4, mem: 4096}")
				}
			})
		}
	}
}

func TestItStopsWithItsContext(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	err := taskscmd.Command(experiment.Builtin()).Run(ctx, cli.Console{Out: io.Discard, Err: io.Discard}, "-config", "sjf")
	if !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}
