package view

import (
	"embed"
	"encoding/base64"
	"encoding/json"
	"io"
	"io/fs"
	"path"
	"text/template"
)

//go:embed web third_party
var assets embed.FS

// page is a text template: all that comes from users goes through JSON, which escapes markup.
var page = template.Must(template.New("page.html").Funcs(template.FuncMap{
	"file": func(name string) (string, error) {
		text, err := assets.ReadFile(name)
		return string(text), err
	},
	"json": func(value any) (string, error) {
		text, err := json.Marshal(value)
		return string(text), err
	},
	"modules": modules,
}).ParseFS(assets, "web/page.html"))

// writePage writes a page that runs web/<script>.js on data, in the style of web/<script>.css.
func writePage(w io.Writer, script string, data any) error {
	return page.Execute(w, map[string]any{"Script": script, "Data": data})
}

// modules returns an import map's entries. They hold the scripts themselves, so that these stay
// ordinary modules and need no bundler.
func modules() (map[string]string, error) {
	names, err := fs.Glob(assets, "web/*.js")
	imports := map[string]string{}
	for _, name := range names {
		source, err := assets.ReadFile(name)
		if err != nil {
			return nil, err
		}
		source = append(source, "//# sourceURL="+name...)
		imports["view/"+path.Base(name)] = "data:text/javascript;base64," + base64.StdEncoding.EncodeToString(source)
	}
	return imports, err
}
