// Package catalog downloads public traces into the user's cache, and finds them there by name.
package catalog

import (
	"crypto/sha1" //nolint:gosec // git names its blobs by SHA-1
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

// Entry is a public trace. It has one of the two checksums.
type Entry struct {
	Name    string
	About   string
	Credit  string
	Licence string
	URL     string
	SHA256  string
	GitBlob string // the id that git gives to the file's content
}

const (
	huaweiCredit  = "Huawei Cloud; Sheng et al., \"VMAgent: Scheduling Simulator for Reinforcement Learning\", arXiv 2112.04785"
	huaweiLicence = "CC BY-NC 4.0: give credit, no commercial use (https://creativecommons.org/licenses/by-nc/4.0/)"
)

// Entries lists the traces that can be fetched.
var Entries = []Entry{
	{
		Name:    "huawei-east-1",
		About:   "a month of creations and deletions in Huawei Cloud's East China region",
		Credit:  huaweiCredit,
		Licence: huaweiLicence,
		URL:     "https://raw.githubusercontent.com/huaweicloud/VM-placement-dataset/2a04fcb21a58c1442b4668bf31dba6fd285fc9dd/Huawei-East-1/data/Huawei-East-1.csv",
		GitBlob: "bd99b76efa7e01a195e56a1f977992cc81fc9cc2",
	},
	{
		Name:    "huawei-east-1-lt",
		About:   "the same month, one row per VM, without the 7.3% of VMs that are never deleted",
		Credit:  huaweiCredit + "; as prepared for SPANE, arXiv 2504.14946",
		Licence: huaweiLicence,
		URL:     "https://raw.githubusercontent.com/ChanTinPing/SPANE/f1d7df9e9f717780513bded3fefd1c1d9484200c/data/Huawei-East-1-lt.csv",
		SHA256:  "2094a0c8a793b45c0698451a91a28e6a608447e6aeb439064b645c580dda8cd3",
	},
}

// Find returns the entry with the given name, in any letter case.
func Find(name string) (Entry, bool) {
	for _, e := range Entries {
		if strings.EqualFold(e.Name, name) {
			return e, true
		}
	}
	return Entry{}, false
}

// Resolve returns the file that a user means by nameOrPath: the cached copy if it names an entry and
// no file of that name exists, and otherwise nameOrPath itself.
func Resolve(nameOrPath string) (string, error) {
	e, known := Find(nameOrPath)
	if info, err := os.Stat(nameOrPath); !known || err == nil && !info.IsDir() {
		return nameOrPath, nil
	}
	path, err := e.cached()
	if err != nil {
		return "", fmt.Errorf("%w; run: vmsched trace fetch %s", err, e.Name)
	}
	return path, nil
}

// path returns where the cache keeps e.
func (e Entry) path() (string, error) {
	dir, err := os.UserCacheDir()
	return filepath.Join(dir, "vmsched", "traces", e.Name+".csv"), err
}

// cached returns the path of an intact copy of e.
func (e Entry) cached() (string, error) {
	path, err := e.path()
	if err != nil {
		return "", err
	}
	content, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return "", fmt.Errorf("the trace %s has not been downloaded", e.Name)
	} else if err != nil {
		return "", err
	}
	if err := e.verify(content); err != nil {
		return "", fmt.Errorf("%s has changed since it was downloaded: %w", path, err)
	}
	return path, nil
}

func (e Entry) verify(content []byte) error {
	hash, want := sha256.New(), e.SHA256
	if e.GitBlob != "" {
		hash, want = sha1.New(), e.GitBlob //nolint:gosec // see the import
		hash.Write(fmt.Appendf(nil, "blob %d\x00", len(content)))
	}
	hash.Write(content)
	if got := hex.EncodeToString(hash.Sum(nil)); got != want {
		return fmt.Errorf("its checksum is %s, not %s", got, want)
	}
	return nil
}
