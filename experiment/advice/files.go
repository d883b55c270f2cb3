package advice

import (
	"fmt"
	"os"
	"path/filepath"

	"github.com/vmsched/vmsched/experiment"
	"github.com/vmsched/vmsched/internal/atomicfile"
	"github.com/vmsched/vmsched/internal/table"
)

// PageFile is the name of the page. It is written last.
const PageFile = "report.html"

const (
	resultsFile    = "results.csv"
	configFile     = "config.yaml"
	tunedFile      = "tuned.yaml"
	kubernetesFile = "kube-scheduler.yaml"
	novaFile       = "nova.conf"
	trainingDir    = "training"
)

// Files returns the names of the files that Save may write.
func Files() []string {
	return []string{PageFile, resultsFile, experiment.PolicyFile, configFile, tunedFile, kubernetesFile, novaFile}
}

// checkDir refuses to replace a file. A scheduler may be running on earlier advice, and a user's own
// configuration may have one of these names.
func checkDir(dir string) error {
	for _, name := range Files() {
		if _, err := os.Lstat(filepath.Join(dir, name)); err == nil {
			return fmt.Errorf("%s already holds a %s; choose another -out", dir, name)
		}
	}
	return nil
}

// Save writes the page, and beside it the table, the policy and the configs.
func (a *Advice) Save() error {
	page, err := a.page()
	if err != nil {
		return err
	}
	files := map[string][]byte{experiment.PolicyFile: a.trained.Encode(), configFile: a.question.Config.YAML()}
	if t := &a.tuning; t.setting != nil {
		retuned := *a.question.Config
		retuned.Rules = t.rules
		files[t.file], files[tunedFile] = []byte(t.setting.Configuration()), retuned.YAML()
	}
	dir := a.question.Dir
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return err
	}
	for name, data := range files {
		if err := atomicfile.Write(filepath.Join(dir, name), data); err != nil {
			return err
		}
	}
	if err := a.Table().Save(filepath.Join(dir, resultsFile), table.CSV); err != nil {
		return err
	}
	return atomicfile.Write(filepath.Join(dir, PageFile), page)
}
