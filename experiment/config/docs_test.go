package config_test

import (
	"flag"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/vmsched/vmsched/experiment/benchmark"
	"github.com/vmsched/vmsched/experiment/config"
	"github.com/vmsched/vmsched/internal/envtest"
	"github.com/vmsched/vmsched/internal/settings"
	"github.com/vmsched/vmsched/internal/table"
)

var update = flag.Bool("update", false, "rewrite the tables of keys in docs/configuration.md")

func TestEveryKeyIsDocumentedWithItsDefault(t *testing.T) {
	const path, marker = "../../docs/configuration.md", "<!-- The rest is written by: go test ./experiment/config -update -->\n"
	page := strings.ReplaceAll(string(envtest.Must(os.ReadFile(path))(t)), "\r\n", "\n")
	prose, _, _ := strings.Cut(page, marker)
	var want strings.Builder
	want.WriteString(prose + marker)
	keys := settings.Describe(config.Default())
	for _, section := range []string{"cluster_args", "env_args", "prices", "trace", "rules", "train", "eval", "agent"} {
		var own []settings.Key
		keys = slices.DeleteFunc(keys, func(k settings.Key) (found bool) {
			if k.Name, found = strings.CutPrefix(k.Name, section+"."); found {
				own = append(own, k)
			}
			return found
		})
		writeKeys(t, &want, "## "+section, own)
	}
	if len(keys) > 0 {
		t.Errorf("no section lists %v", keys)
	}
	for _, a := range algorithms {
		writeKeys(t, &want, fmt.Sprintf("### %s\n\nBy default it trains for %s steps.", a.Name, table.Number(float64(a.Steps), 0)), settings.Describe(a.Defaults()))
	}
	writeKeys(t, &want, "## Benchmark files", settings.Describe(benchmark.DefaultSpec()))
	if *update {
		if err := os.WriteFile(path, []byte(want.String()), 0o666); err != nil {
			t.Fatal(err)
		}
	} else if page != want.String() {
		t.Error("docs/configuration.md is out of date; run go test ./experiment/config -update")
	}
}

func writeKeys(t *testing.T, page *strings.Builder, heading string, keys []settings.Key) {
	fmt.Fprintf(page, "\n%s\n\n| key | default | meaning |\n|---|---|---|\n", heading)
	for _, k := range keys {
		if k.Doc == "" {
			t.Errorf("%s has no doc tag", k.Name)
		}
		if k.Value != "" {
			k.Value = "`" + k.Value + "`"
		}
		if k.Allowed != "" {
			k.Doc += " Allowed: " + k.Allowed + "."
		}
		fmt.Fprintf(page, "| `%s` | %s | %s |\n", k.Name, k.Value, strings.ReplaceAll(k.Doc, "|", `\|`))
	}
}
