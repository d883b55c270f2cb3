// Package vmsched identifies this build. The simulator is in package env, trained schedulers are in
// package policy, and package experiment trains and compares them.
package vmsched

import (
	"bytes"
	"crypto/sha256"
	"embed"
	"fmt"
	"io/fs"
	"os"
	"path"
	"runtime/debug"
	"strings"
	"sync"
)

const (
	module  = "github.com/vmsched/vmsched"
	release = "1.1.0"
)

// sources holds the code that decides what a run learns. A pattern cannot leave out tests, so the hash does.
//
//go:embed go.mod agents baselines energy/*.go env/*.go env/trace/*.go policy/*.go policy/features policy/lifetime policy/mlp policy/moves
//go:embed internal/finite internal/heap internal/kernel internal/safetensors internal/sheet internal/workbook
//go:embed experiment/config experiment/evaluation internal/stats experiment/training/*.go
var sources embed.FS

// SourceVersion returns the release and a hash of the code that decides results, so it is equal for every
// command and platform built from the same source.
func SourceVersion() string { return sourceVersion() }

// Version is SourceVersion, except in a program of another module, which may bring learners and rewards
// of its own. There the hash also covers the executable.
func Version() string { return version() }

var sourceVersion = sync.OnceValue(func() string {
	hash := sha256.New()
	_ = fs.WalkDir(sources, ".", func(name string, _ fs.DirEntry, _ error) error { // embedded files cannot fail
		if kind := path.Ext(name); kind == ".s" || kind == ".mod" || kind == ".go" && !strings.HasSuffix(name, "_test.go") {
			text, _ := sources.ReadFile(name)
			fmt.Fprintf(hash, "%s\x00%s\x00", name, bytes.ReplaceAll(text, []byte("\r\n"), []byte("\n")))
		}
		return nil
	})
	return label(hash.Sum(nil))
})

var version = sync.OnceValue(func() string {
	if build, known := debug.ReadBuildInfo(); !known || build.Main.Path == module || build.Main.Path == "" {
		return SourceVersion()
	}
	name, _ := os.Executable()
	program, _ := os.ReadFile(name) // without it, the hash follows from the sources alone
	sum := sha256.Sum256(append(program, SourceVersion()...))
	return label(sum[:])
})

func label(hash []byte) string { return fmt.Sprintf("%s+%x", release, hash[:6]) }
