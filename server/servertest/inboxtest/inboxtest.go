// Package inboxtest reads and triages a simulated mailbox over the wire, for tests.
package inboxtest

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/postern-mcp/postern/internal/base/fault"
	"github.com/postern-mcp/postern/internal/mail/gmailsim"
	"github.com/postern-mcp/postern/internal/tenant/access"
	"github.com/postern-mcp/postern/mcp/mcptest"
	"github.com/postern-mcp/postern/server"
	"github.com/postern-mcp/postern/server/servertest"
)

// The owner's addresses.
const (
	Owner = "mara@example.com"
	Alias = "sales@example.com"
)

// Desk is a member with a linked mailbox, and a client with every scope.
type Desk struct {
	mcptest.Client
	*gmailsim.Account

	T      *testing.T
	Server *servertest.Gmail
	User   servertest.User
	Token  string
}

// Start runs a server and links Owner's mailbox.
func Start(t *testing.T, configure ...func(*server.Config)) Desk {
	t.Helper()
	d := Desk{T: t, Server: servertest.StartGmail(t, configure...)}
	d.User = d.Server.Workspace("acme")
	d.Account = d.Server.Link(d.User, Owner)
	d.AddAlias(gmailsim.Alias{Address: Alias})
	return d.As(d.User)
}

// As returns the desk with a new key of user's, which has the given scopes or else all.
func (d Desk) As(user servertest.User, scopes ...access.Scope) Desk {
	d.T.Helper()
	d.User, d.Token = user, d.Server.Key(user, scopes...).Token
	d.Client = mcptest.New(d.T, d.Server.URL+"/mcp", d.Token)
	return d
}

// Fill delivers n threads of one mail, a minute apart, and returns the mails newest first.
func (d Desk) Fill(n int) []gmailsim.Message {
	mails := make([]gmailsim.Message, n)
	for i := range mails {
		mails[i] = d.Deliver(gmailsim.Mail{Subject: fmt.Sprint("Mail ", i), Text: "Hello", Date: d.Server.Now().Add(-time.Duration(i+1) * time.Minute)})
	}
	return mails
}

// Send takes a tool's name and its arguments in one format.
func (d Desk) Send(format string, args ...any) mcptest.Response {
	d.T.Helper()
	name, arguments, _ := strings.Cut(fmt.Sprintf(format, args...), " ")
	return d.Call(name, arguments)
}

// Ask is Send for a call that succeeds, in an answer that every client shows whole.
func (d Desk) Ask(format string, args ...any) (answer Answer) {
	d.T.Helper()
	response := d.Send(format, args...)
	if response.Into(&answer); len(response.OK()) > 30_000 {
		d.T.Errorf("%.100s: the answer has %d bytes", fmt.Sprintf(format, args...), len(response.OK()))
	}
	return answer
}

// Pages is Ask for every page. The format ends with its arguments' closing brace.
func (d Desk) Pages(format string, args ...any) (pages []Answer) {
	d.T.Helper()
	call := strings.TrimSuffix(fmt.Sprintf(format, args...), "}")
	for cursor := ""; len(pages) < 100; {
		pages = append(pages, d.Ask(`%s,"cursor":%q}`, call, cursor))
		if cursor = pages[len(pages)-1].NextCursor; cursor == "" {
			return pages
		}
	}
	d.T.Fatalf("%s} has no last page", call)
	return nil
}

// Refused is Send for a call that is refused with code.
func (d Desk) Refused(code fault.Code, format string, args ...any) fault.Error {
	d.T.Helper()
	refusal := d.Send(format, args...).Refusal()
	Same(d.T, fmt.Sprintf(format, args...)+": "+refusal.Message, refusal.Code, code)
	return refusal
}

// Spend returns what calls cost at Gmail.
func (d Desk) Spend(calls func()) gmailsim.Usage {
	d.ResetUsage()
	calls()
	return d.Usage()
}

// SQL returns the one value that a statement gives, as text.
func (d Desk) SQL(statement string) (value string) {
	d.T.Helper()
	err := d.Server.DB.UnscopedBatch(d.T.Context(), func(batch *pgx.Batch) {
		batch.Queue(`WITH result(value) AS (` + statement + `) SELECT coalesce(min(value::text), '') FROM result`).QueryRow(func(row pgx.Row) error { return row.Scan(&value) })
	})
	if err != nil {
		d.T.Fatal(err)
	}
	return value
}

// Same fails the test unless got and want print alike.
func Same(t *testing.T, what string, got, want any) {
	t.Helper()
	if a, b := fmt.Sprint(got), fmt.Sprint(want); a != b {
		t.Errorf("%s: got %.600q, want %.600q", what, a, b)
	}
}
