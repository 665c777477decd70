package pdfengine

import (
	"bytes"
	"encoding/gob"
	"fmt"
	"io"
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
	respond := responder(os.Stdout, maxResponse)
	var res response
	for {
		if err := respond(res); err != nil {
			return err
		}
		if res, err = e.answer(<-requests); err != nil {
			return err
		}
	}
}

// responder returns what writes a response, or ErrTooLarge in the place of one past limit.
// The first carries gob's types, so it must be within that.
func responder(to io.Writer, limit int) func(response) error {
	var out bytes.Buffer
	responses := gob.NewEncoder(&out)
	return func(res response) error {
		err := responses.Encode(res)
		if out.Len() > limit {
			out = bytes.Buffer{}
			err = responses.Encode(failed(ErrTooLarge))
		}
		if err == nil {
			_, err = out.WriteTo(to)
		}
		return err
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
