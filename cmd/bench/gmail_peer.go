package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/postern-mcp/postern/internal/base/checkout"
	"github.com/postern-mcp/postern/internal/mail/gmailsim"
)

const (
	peerDir     = "cmd/bench/testdata/gmail-peer"
	peerPackage = "@gongrzhe/server-gmail-autoauth-mcp"
)

var errNoPeer = errors.New("the peer is not installed")

// gmailPeer is a Gmail MCP server from npm, unchanged, on standard input and output. It serves one mailbox.
type gmailPeer struct {
	in  io.Writer
	out *jsontext.Decoder
}

func (b *bench) startGmailPeer(ctx context.Context, simulator string, box *gmailsim.Account) (*gmailPeer, error) {
	script := checkout.Path(peerDir + "/node_modules/" + peerPackage + "/dist/index.js")
	if _, err := os.Stat(script); errors.Is(err, fs.ErrNotExist) {
		return nil, errNoPeer
	}
	home, err := os.MkdirTemp("", "postern-peer-")
	if err != nil {
		return nil, err
	}
	b.onClose(func() error { return os.RemoveAll(home) })
	keys, credentials := filepath.Join(home, "keys.json"), filepath.Join(home, "credentials.json")
	if err := errors.Join(
		os.WriteFile(keys, fmt.Appendf(nil, `{"installed":{"client_id":%q,"client_secret":%q}}`, gmailsim.ClientID, gmailsim.ClientSecret), 0o600),
		os.WriteFile(credentials, fmt.Appendf(nil, `{"refresh_token":%q}`, box.Grant()), 0o600),
	); err != nil {
		return nil, err
	}

	node := exec.CommandContext(ctx, "node", "--require", checkout.Path(peerDir+"/loopback.cjs"), script)
	node.Dir, node.Stderr = home, os.Stderr
	node.Env = []string{"HOME=" + home, "GMAIL_SIMULATOR=" + simulator, "GMAIL_OAUTH_PATH=" + keys, "GMAIL_CREDENTIALS_PATH=" + credentials}
	stdin, stdout, err := b.converse(node)
	if err != nil {
		return nil, err
	}
	peer := &gmailPeer{stdin, jsontext.NewDecoder(stdout)}
	_, err = peer.ask("initialize", `{"protocolVersion":"2024-11-05","capabilities":{},"clientInfo":{"name":"bench","version":"1"}}`)
	return peer, err
}

// ask returns the text of the result, if it has any.
func (p *gmailPeer) ask(method, params string) (string, error) {
	if _, err := fmt.Fprintf(p.in, `{"jsonrpc":"2.0","id":1,"method":%q,"params":%s}`+"\n", method, params); err != nil {
		return "", err
	}
	var answer struct {
		Error  jsontext.Value `json:"error"`
		Result struct {
			Content []struct {
				Text string `json:"text"`
			} `json:"content"`
		} `json:"result"`
	}
	switch err := json.UnmarshalDecode(p.out, &answer); {
	case err != nil:
		return "", fmt.Errorf("the peer's %s: %w", method, err)
	case answer.Error != nil:
		return "", fmt.Errorf("the peer's %s: %s", method, answer.Error)
	case len(answer.Result.Content) == 0:
		return "", nil
	}
	return answer.Result.Content[0].Text, nil
}

var peerRows = regexp.MustCompile(`(?m)^ID: (.*)\nSubject: (.*)$`)

// list fails unless the peer lists want. It gives its errors as text, which then holds no rows.
func (p *gmailPeer) list(want []mailRow) error {
	text, err := p.ask("tools/call", fmt.Sprintf(`{"name":"search_emails","arguments":{"query":"in:inbox","maxResults":%d}}`, len(want)))
	if err != nil {
		return err
	}
	var got []mailRow
	for _, row := range peerRows.FindAllStringSubmatch(text, -1) {
		got = append(got, mailRow{row[1], row[2]})
	}
	if err := sameRows(got, want); err != nil {
		return fmt.Errorf("the peer said %.200q: %w", text, err)
	}
	return nil
}
