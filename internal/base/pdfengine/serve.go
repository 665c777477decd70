package pdfengine

import (
	"encoding/gob"
	"fmt"
	"os"
	"os/signal"
	"syscall"
)

// childFlag is a flag, so that a program or test binary that does not know it refuses to start.
// Its name is then the error's advice.
const childFlag = "--pdfengine.ServeIfChild"

// ServeIfChild never returns in a process that a Pool has started. Call it first in main or TestMain.
func ServeIfChild() {
	if len(os.Args) != 3 || os.Args[1] != childFlag {
		return
	}
	// These reach the whole process group, but the parent may want to finish what it is doing.
	signal.Ignore(syscall.SIGINT, syscall.SIGTERM)
	fmt.Fprintln(os.Stderr, serve(os.Args[2]))
	os.Exit(1)
}

func serve(cacheDir string) error {
	requests := make(chan request)
	go receive(requests)
	e, err := newEngine(cacheDir)
	if err != nil {
		return err
	}
	responses := gob.NewEncoder(os.Stdout)
	var res response
	for {
		if err := responses.Encode(res); err != nil {
			return err
		}
		if res, err = e.answer(<-requests); err != nil {
			return err
		}
	}
}

// receive reads on while a request is worked on, to end the process as soon as the parent is gone.
func receive(requests chan<- request) {
	for input := gob.NewDecoder(os.Stdin); ; {
		var req request
		if input.Decode(&req) != nil {
			os.Exit(0)
		}
		requests <- req
	}
}
