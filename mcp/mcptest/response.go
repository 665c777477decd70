package mcptest

import (
	"net/http"
	"testing"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/postern-mcp/postern/internal/base/fault"
	"github.com/postern-mcp/postern/mcp/tool"
)

// Response is what came back. Its methods end the test if it is not of the kind that they read.
type Response struct {
	Message

	Status int
	Header http.Header
	Body   string

	t testing.TB
}

// Message is a JSON-RPC response.
type Message struct {
	ID     jsontext.Value `json:"id"`
	Result jsontext.Value `json:"result"`
	// Error is zero beside a result.
	Error struct {
		Code    int    `json:"code"`
		Message string `json:"message"`
	} `json:"error"`
}

type callResult struct {
	Content []struct {
		Kind string `json:"type"`
		Text string `json:"text"`
		Type string `json:"mimeType"`
		Data []byte `json:"data"`
	} `json:"content"`
	Structured jsontext.Value `json:"structuredContent"`
	IsError    bool           `json:"isError"`
}

// Decode unmarshals the JSON-RPC result.
func (r Response) Decode(result any) {
	r.t.Helper()
	if err := json.Unmarshal(r.Result, result); err != nil || r.Status != http.StatusOK {
		r.t.Fatalf("want a result, got %d %.500s (%v)", r.Status, r.Body, err)
	}
}

// Tools returns the entries of a list.
func (r Response) Tools() []tool.Entry {
	r.t.Helper()
	var list struct {
		Tools []tool.Entry `json:"tools"`
	}
	r.Decode(&list)
	return list.Tools
}

// Names returns the names in a list.
func (r Response) Names() []string {
	r.t.Helper()
	names := []string{}
	for _, entry := range r.Tools() {
		names = append(names, entry.Name)
	}
	return names
}

// Text returns the text of a call's result, and whether it is an error. It checks
// that a success carries the same JSON as structured content, and an error none.
func (r Response) Text() (text string, isError bool) {
	r.t.Helper()
	var result callResult
	if r.Decode(&result); len(result.Content) == 0 {
		r.t.Fatalf("the result has no content: %.500s", r.Body)
	}
	text = result.Content[0].Text
	if result.IsError && result.Structured != nil || !result.IsError && !sameJSON(result.Structured, jsontext.Value(text)) {
		r.t.Errorf("structuredContent does not go with the text: %.500s", r.Body)
	}
	return text, result.IsError
}

// Images returns the pictures in a call's result.
func (r Response) Images() (images []tool.Image) {
	r.t.Helper()
	var result callResult
	r.Decode(&result)
	for _, content := range result.Content {
		if content.Kind == "image" {
			images = append(images, tool.Image{Type: content.Type, Data: content.Data})
		}
	}
	return images
}

// OK returns the JSON of a call that succeeded.
func (r Response) OK() string {
	r.t.Helper()
	text, isError := r.Text()
	if isError {
		r.t.Fatalf("the call was refused: %s", text)
	}
	return text
}

// Into unmarshals the result of a call that succeeded.
func (r Response) Into(result any) {
	r.t.Helper()
	if err := json.Unmarshal([]byte(r.OK()), result); err != nil {
		r.t.Fatal(err)
	}
}

// Refusal returns the error of a call that its tool refused.
func (r Response) Refusal() fault.Error {
	r.t.Helper()
	var refusal fault.Error
	if text, isError := r.Text(); !isError || json.Unmarshal([]byte(text), &refusal) != nil {
		r.t.Fatalf("want a refusal, got %.500s", text)
	}
	return refusal
}

// sameJSON ignores how strings are escaped, and nothing else.
func sameJSON(a, b jsontext.Value) bool {
	a, b = a.Clone(), b.Clone()
	return a.Format() == nil && b.Format() == nil && string(a) == string(b)
}
