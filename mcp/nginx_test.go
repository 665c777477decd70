package mcp_test

import (
	"net/http"
	"net/url"
	"strings"
	"testing"

	"github.com/postern-mcp/postern/mcp"
	"github.com/postern-mcp/postern/mcp/mcptest"
	"github.com/postern-mcp/postern/server/servertest"
)

func TestTheLargestBodyPassesThroughNginx(t *testing.T) {
	t.Parallel()
	upstream, err := url.Parse(setup(t).url)
	check(t, err)
	client := &http.Client{Transport: servertest.StartNginx(t, upstream.Host).Transport("127.0.0.1")}
	post := func(token string, size int) mcptest.Response {
		const call = `{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"drive_upload_file"}`
		body := call + strings.Repeat(" ", size-len(call)-1) + "}"
		return mcptest.New(t, "https://"+servertest.PublicHost+mcp.Path, token).Through(client).In(mcptest.Legacy).Post(body)
	}

	post(everyone, 40<<20).OK()
	// Postern answers these before it has read the body, and its answer must still arrive.
	wantError(t, "a byte more", post(everyone, 40<<20+1), 413, 413)
	wantError(t, "a bad token", post("nonsense", 40<<20), 401, 401)
}
