// Package static holds the style sheets, scripts and images of the web app.
//
// Every .css file in this folder is served as one style sheet and every .js file
// as one script, so a screen brings its own files and edits no list.
package static

import (
	"bytes"
	"crypto/sha256"
	"embed"
	"fmt"
	"io/fs"
	"net/http"
	"path"
	"time"
)

//go:embed *.css *.js *.svg
var files embed.FS

// The assets that pages link to.
var (
	Styles  = bundle("app.css", "text/css; charset=utf-8", "*.css", layerOrder, "%s\n")
	Scripts = bundle("app.js", "text/javascript; charset=utf-8", "*.js", "'use strict';\n", "{\n%s}\n")
	Favicon = bundle("favicon.svg", "image/svg+xml", "favicon.svg", "", "%s")
)

// layerOrder, and not the order of the files, decides which rule wins.
const layerOrder = "@layer base, layout, components, pages, utilities;\n"

// Asset is a file whose address changes with its content, so browsers keep it for good.
type Asset struct {
	Path        string
	contentType string
	content     []byte
}

// All returns every asset.
func All() []Asset { return []Asset{Styles, Scripts, Favicon} }

// bundle joins the files that match pattern, each set in the format wrap, after head.
func bundle(name, contentType, pattern, head, wrap string) Asset {
	content := []byte(head)
	// The files are compiled in and the patterns are constant, so neither call can fail.
	names, _ := fs.Glob(files, pattern)
	for _, name := range names {
		part, _ := files.ReadFile(name)
		content = fmt.Appendf(content, wrap, part)
	}
	sum := sha256.Sum256(content)
	return Asset{Path: path.Join("/static", fmt.Sprintf("%x", sum[:6]), name), contentType: contentType, content: content}
}

func (a Asset) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("Content-Type", a.contentType)
	w.Header().Set("Cache-Control", "public, max-age=31536000, immutable")
	w.Header().Set("X-Content-Type-Options", "nosniff")
	http.ServeContent(w, r, "", time.Time{}, bytes.NewReader(a.content))
}
