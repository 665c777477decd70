// Package checkout lets a test kit find files of the source tree, whichever package is being tested.
package checkout

import (
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
)

// The go command is asked because runtime.Caller knows no directory under -trimpath.
var root = sync.OnceValue(func() string {
	goMod, err := exec.Command("go", "env", "GOMOD").Output()
	if err != nil {
		panic("find the source tree: " + err.Error())
	}
	return filepath.Dir(strings.TrimSpace(string(goMod)))
})

// Path returns where the file with the given slash-separated name is.
func Path(name string) string { return filepath.Join(root(), name) }
