package servecmd_test

import (
	"strings"
	"testing"

	"github.com/vmsched/vmsched/cli"
	"github.com/vmsched/vmsched/cli/servecmd"
	"github.com/vmsched/vmsched/experiment"
)

func run(t *testing.T, line string) (out string, err error) {
	var stdout, stderr strings.Builder
	err = servecmd.Command(experiment.Builtin()).Run(t.Context(), cli.Console{Out: &stdout, Err: &stderr}, strings.Fields(line)...)
	return stdout.String(), err
}

func TestWhatIsPrintedFollowsTheFlags(t *testing.T) {
	for line, want := range map[string]string{
		"-print scheduler -listen 127.0.0.1:99":                        `urlPrefix: "http://127.0.0.1:99"`,
		"-print scheduler -tls-cert c -tls-key k -client-ca a":         "keyFile:",
		"-print rule -policy nova-pack -set rules.nova-pack.ram=-2.5":  "ram_weight_multiplier = -2.5",
		"-print rule -policy k8s-default -set rules.k8s-default.mem=3": "{name: memory, weight: 3}",
		"-print rbac": "verbs: [list, watch]",
	} {
		if out, err := run(t, line); err != nil || !strings.Contains(out, want) {
			t.Errorf("%s gives %v and\n%s", line, err, out)
		}
	}
	if out, _ := run(t, "-print scheduler -shadow"); !strings.Contains(out, "extenders") || strings.Contains(out, "percentageOfNodesToScore") {
		t.Errorf("shadow mode gives\n%s", out)
	}
}

func TestBadInputIsRefusedBeforeAnythingListens(t *testing.T) {
	const rule = "-listen 127.0.0.1:0 -set trace.vms=500 -policy "
	for line, want := range map[string]string{
		"":                                 "give a policy",
		"-print rbak":                      "did you mean rbac?",
		"-print rule -policy best-fit":     "needs -policy k8s-default",
		"-print scheduler -token-file t":   "cannot send a token",
		"-print scheduler -listen :8787":   "not a loopback address",
		rule + "bestfit":                   "did you mean best-fit?",
		rule + "servecmd.go":               "servecmd.go",
		rule + "best-fit -kubeconfig none": "-kubeconfig",
		rule + "best-fit -token-file none": "-token-file",
		rule + "best-fit -tls-cert none":   "go together",
	} {
		if out, err := run(t, line); err == nil || !strings.Contains(err.Error(), want) || out != "" {
			t.Errorf("%s gives %v, want %s", line, err, want)
		}
	}
}
