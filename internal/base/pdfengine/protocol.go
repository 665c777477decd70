package pdfengine

import "slices"

// Parent and child speak gob over the child's standard input and output. The child says that it
// is ready with an empty response, then answers each request with one response. It keeps nothing
// between requests, so any child can take any of them.
//
// An operation is a field of request, a field of response and a step in run.

// maxResponse bounds what a file can make the parent hold. It has room for a repaired file and four pictures of noise.
const maxResponse = 64 << 20

type request struct {
	PDF    []byte
	Memory int
	Fonts  []string

	Edit    *Edit
	Inspect bool
	Text    *textRequest
	View    View
}

type response struct {
	Failure failure

	Edited     Edited
	Inspection Inspection
	Text       Text
	Sight      Sight
}

// failure carries one of the errors that are a file's fault across the pipe, as its place in failures.
type failure int

var failures = []error{nil, ErrCorrupt, ErrEncrypted, ErrTooLarge, ErrTooManyPages, ErrOnlyXFA, ErrSignedAndDamaged}

func failed(err error) response { return response{Failure: failure(slices.Index(failures, err))} }

func (f failure) err() error { return failures[f] }
