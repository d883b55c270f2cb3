// Package configs embeds the files of this directory, so that an installed binary has them too.
package configs

import (
	"embed"
	"io/fs"
	"strings"
)

//go:embed *
var files embed.FS

const extension = ".yaml"

// Read returns the config with a name such as "fading".
func Read(name string) (data []byte, found bool) {
	data, err := files.ReadFile(name + extension)
	return data, err == nil
}

// Names lists the configs.
func Names() (names []string) {
	for _, pattern := range []string{"*", "*/*"} {
		paths, _ := fs.Glob(files, pattern+extension)
		for _, path := range paths {
			names = append(names, strings.TrimSuffix(path, extension))
		}
	}
	return names
}
