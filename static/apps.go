package static

import (
	"embed"
	"io/fs"
)

//go:embed apps
var appFiles embed.FS

// AppStyles returns the style sheet of an MCP App view: the web app's controls, and then those of the parts that have one.
func AppStyles(parts ...string) string {
	return layerOrder + join(files, "base.css", "layout.css", "controls.css", "components.css") + join(appFiles, inApps(".css", append([]string{"app"}, parts...))...)
}

// AppScript returns the script of an MCP App view: the bridge, and then its parts, in one scope.
func AppScript(parts ...string) string {
	return "'use strict';\n" + join(appFiles, inApps(".js", append([]string{"bridge", "dom"}, parts...))...)
}

func inApps(extension string, parts []string) (names []string) {
	for _, part := range parts {
		names = append(names, "apps/"+part+extension)
	}
	return names
}

func join(folder fs.FS, names ...string) string {
	var all []byte
	for _, name := range names {
		content, _ := fs.ReadFile(folder, name) // a part may have only a script, or only styles
		all = append(all, content...)
	}
	return string(all)
}
