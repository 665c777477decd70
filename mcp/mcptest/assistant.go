package mcptest

import (
	"bufio"
	"fmt"
	"io"
	"testing"

	"github.com/go-json-experiment/json"
)

// Assistant is the official TypeScript client, signing in through OAuth with nothing but the endpoint's URL.
type Assistant struct {
	t       testing.TB
	input   io.Writer
	answers *bufio.Scanner
}

// Listing is how an Assistant's attempt to list tools went.
type Listing struct {
	Tools []string `json:"tools"`
	// Authorization is the header that it sent, and Status that of the answer.
	Authorization string `json:"authorization"`
	Status        int    `json:"status"`
	// Consent is where it wants to send a browser, if it has no token that works.
	Consent string `json:"consent"`
}

// StartAssistant returns the client once it has discovered and registered, with
// the address of consent, which it then waits for. It skips as Node does.
func StartAssistant(t testing.TB, url string) (a *Assistant, consent string) {
	t.Helper()
	cmd := Node(t, "assistant.js", url)
	cmd.Stderr = t.Output()
	input, err := cmd.StdinPipe()
	if err != nil {
		t.Fatal(err)
	}
	output, err := cmd.StdoutPipe()
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = cmd.Wait() }) // the end of the test's context has killed it
	a = &Assistant{t: t, input: input, answers: bufio.NewScanner(output)}
	return a, a.answer().Consent
}

// List has the client list its tools.
func (a *Assistant) List() Listing {
	a.t.Helper()
	fmt.Fprintln(a.input) // if the script has ended, there is no answer either
	return a.answer()
}

func (a *Assistant) answer() (listing Listing) {
	a.t.Helper()
	if !a.answers.Scan() {
		a.t.Fatal("the TypeScript client has ended")
	}
	if err := json.Unmarshal(a.answers.Bytes(), &listing); err != nil {
		a.t.Fatalf("the TypeScript client says %q: %v", a.answers.Text(), err)
	}
	return listing
}
