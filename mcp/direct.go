package mcp

import (
	"encoding/base64"
	"net/http"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
)

// requestParams are the params of tools/list and tools/call.
type requestParams struct {
	Name      string         `json:"name"`
	Arguments jsontext.Value `json:"arguments"`
	listParams
	Meta struct {
		Revision     string                  `json:"io.modelcontextprotocol/protocolVersion"`
		Capabilities *sdk.ClientCapabilities `json:"io.modelcontextprotocol/clientCapabilities"`
		Client       jsontext.Value          `json:"io.modelcontextprotocol/clientInfo"`
	} `json:"_meta"`
	InputResponses jsontext.Value `json:"inputResponses"`
	RequestState   string         `json:"requestState"`
}

// answerDirectly is the fast path, which spares the two busy methods the SDK's
// session, goroutines and repeated parsing. It declines whatever is not plainly
// well formed, so the SDK alone words the errors of the protocol.
func (e *Endpoint) answerDirectly(x *exchange, m *message) (reply, bool) {
	var params requestParams
	switch {
	case e.sdkOnly, m.Method != methodList && m.Method != methodCall:
		return reply{}, false
	case m.Params == nil && m.Method == methodList:
	case m.Params.Kind() != '{' || json.Unmarshal(m.Params, &params) != nil:
		return reply{}, false
	}
	if !wellFormed(x, m.Method, &params) {
		return reply{}, false
	}

	if m.Method == methodList {
		listed, refusal := e.list(x, params.listParams)
		if refusal != nil {
			return refusal.in(x.modern()).reply(m.ID), true
		}
		return e.listReply(x, m.ID, listed), true
	}
	result, refusal := e.call(x, params.Name, params.Arguments)
	if refusal != nil {
		return refusal.in(x.modern()).reply(m.ID), true
	}
	return e.callReply(x, m.ID, result), true
}

func wellFormed(x *exchange, method string, params *requestParams) bool {
	header, meta := x.request.Header, &params.Meta
	if params.InputResponses != nil || len(header["Mcp-Protocol-Version"]) > 1 {
		return false
	}
	if !x.modern() {
		return meta.Revision == ""
	}
	says := func(name, want string) bool { return len(header[name]) == 1 && header[name][0] == want }
	return meta.Revision == modernRevision && meta.Capabilities != nil &&
		(meta.Client == nil || meta.Client.Kind() == '{' && json.Unmarshal(meta.Client, &sdk.Implementation{}) == nil) &&
		says("Mcp-Method", method) &&
		// A name that had to be escaped is not one of ours.
		(method == methodList || says("Mcp-Name", params.Name) && printable(params.Name) == params.Name)
}

func (e *Endpoint) listReply(x *exchange, id jsontext.Value, listed listing) reply {
	body := append(e.openResult(x, id, 0), `"ttlMs":0,"cacheScope":"`+cacheScope+`","tools":`...)
	return reply{status: http.StatusOK, body: body, rest: listed.joined}
}

func (e *Endpoint) callReply(x *exchange, id jsontext.Value, result callResult) reply {
	// The text goes twice, and its quotes are escaped once.
	size := len(result.text) * 9 / 4
	for _, image := range result.images {
		const punctuation = 64
		size += base64.StdEncoding.EncodedLen(len(image.Data)) + punctuation
	}
	body := append(e.openResult(x, id, size), `"content":[{"type":"text","text":`...)
	body, _ = jsontext.AppendQuote(body, result.text) // it fails only on bad UTF-8, which encoding has replaced
	for _, image := range result.images {
		body, _ = jsontext.AppendQuote(append(body, `},{"type":"image","mimeType":`...), image.Type)
		body = append(base64.StdEncoding.AppendEncode(append(body, `,"data":"`...), image.Data), '"')
	}
	if result.isError {
		body = append(body, `}],"isError":true`...)
	} else {
		body = append(append(body, `}],"structuredContent":`...), result.text...)
	}
	return reply{status: http.StatusOK, body: append(body, "}}"...)}
}

// openResult starts a response, up to the first of the result's own fields, with room for size more.
func (e *Endpoint) openResult(x *exchange, id jsontext.Value, size int) []byte {
	const punctuation = 128
	body := make([]byte, 0, punctuation+len(id)+len(e.modernFields)+size)
	body = append(append(append(body, `{"jsonrpc":"2.0","id":`...), id...), `,"result":{`...)
	if x.modern() {
		body = append(body, e.modernFields...)
	}
	return body
}

func modernFields(identity *sdk.Implementation) string {
	return `"resultType":"complete","_meta":{"` + sdk.MetaKeyServerInfo + `":` + string(encode(identity)) + `},`
}
