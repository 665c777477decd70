package pdfengine

// Parent and child speak gob over the child's standard input and output. The child says that it
// is ready with an empty response, then answers each request with one response. It keeps nothing
// between requests, so any child can take any of them.
//
// An operation is a field of request, a field of response and a branch in run.

type request struct {
	PDF    []byte
	Memory int

	Text *textRequest
}

type response struct {
	Failure failure

	Text Text
}

// failure carries one of the errors that are a file's fault across the pipe.
type failure int

const (
	none failure = iota
	corrupt
	encrypted
	tooLarge
)

var failures = [...]error{none: nil, corrupt: ErrCorrupt, encrypted: ErrEncrypted, tooLarge: ErrTooLarge}

func (f failure) err() error { return failures[f] }
