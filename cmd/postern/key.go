package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"strconv"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/google/uuid"

	"github.com/postern-mcp/postern/internal/base/fault"
	"github.com/postern-mcp/postern/internal/tenant/access"
	"github.com/postern-mcp/postern/internal/tenant/credential"
	"github.com/postern-mcp/postern/server"
)

type keyCreateCommand struct {
	inWorkspace

	Member     string         `required:"" placeholder:"EMAIL" help:"Whose key it is: a member's email address, or a service member's name."`
	Scopes     []access.Scope `required:"" placeholder:"SCOPE" help:"What it may do, such as mcp:read,mcp:write. No scope implies another."`
	Role       string         `placeholder:"NAME" help:"A second role, which narrows the member's."`
	Name       string         `default:"Command line" help:"Its name in the list of keys."`
	Expires    lifetime       `placeholder:"DAYS" help:"Days until it expires, or never. The default is 90, or less if the workspace's policy says so."`
	NoApproval bool           `help:"Let its guarded calls run without asking a person first."`
}

type lifetime time.Duration

func (l *lifetime) UnmarshalText(text []byte) error {
	days, err := strconv.ParseUint(string(text), 10, 16)
	switch {
	case string(text) == "never":
		*l = lifetime(credential.Forever)
	case err != nil || days == 0:
		return fmt.Errorf("expected a number of days, or never, not %q", text)
	default:
		*l = lifetime(time.Duration(days) * 24 * time.Hour)
	}
	return nil
}

func (c keyCreateCommand) Run(ctx context.Context) error {
	return withServer(ctx, server.ToAdminister, func(s *server.Server) error {
		member, err := s.Accounts.Operator().As(ctx, c.Workspace, c.Member)
		if err != nil {
			return err
		}
		key, err := s.Credentials.CreateKey(ctx, member, credential.NewKey{
			Name: c.Name, Scopes: c.Scopes, Role: c.Role, Lifetime: time.Duration(c.Expires), NoApproval: c.NoApproval,
		})
		if err != nil {
			return err
		}
		note("Made the key %s (expires: %s). It is not shown again.", key.ID, day(key.ExpiresAt))
		_, err = fmt.Println(key.Token)
		return err
	})
}

type keyListCommand struct{ inWorkspace }

func (c keyListCommand) Run(ctx context.Context) error {
	return c.asOperator(ctx, func(s *server.Server, operator access.Principal) error {
		keys, err := s.Credentials.List(ctx, operator, credential.Key)
		if err != nil {
			return err
		}
		table := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
		fmt.Fprintln(table, "ID\tKEY\tNAME\tMEMBER\tSTATUS\tEXPIRES\tLAST USED\tROLE\tSCOPES")
		for _, key := range keys {
			role := "-"
			if key.Role != nil {
				role = key.Role.Name
			}
			fmt.Fprintf(table, "%s\t%s\t%s\t%s\t%s\t%s\t%s\t%s\t%s\n", key.ID, cmp.Or(key.Hint(), "-"), key.Name,
				cmp.Or(key.Member.Email, key.Member.Name), status(key, operator.Workspace), day(cmp.Or(key.AgesOut(), key.ExpiresAt)), day(key.LastUsedAt), role, commas(key.Scopes))
		}
		return table.Flush()
	})
}

// status tells apart the active keys that policy blocks or caps.
func status(key credential.Credential, workspace access.Workspace) string {
	switch p := key.Principal(workspace); {
	case key.Status == credential.Active && p.Standing() != access.Allowed:
		return "blocked"
	case p.Capped():
		return "capped"
	default:
		return string(key.Status)
	}
}

func day(t *time.Time) string {
	if t == nil {
		return "never"
	}
	return t.Format(time.DateOnly)
}

func commas(scopes []access.Scope) string {
	names := make([]string, len(scopes))
	for i, scope := range scopes {
		names[i] = string(scope)
	}
	return strings.Join(names, ",")
}

type keyRevokeCommand struct {
	inWorkspace

	Key string `arg:"" help:"The key's id from key list, or the key itself."`
}

func (c keyRevokeCommand) Run(ctx context.Context) error {
	return c.asOperator(ctx, func(s *server.Server, operator access.Principal) error {
		id, err := c.id(ctx, s.Credentials)
		if err != nil {
			return err
		}
		if err := s.Credentials.Revoke(ctx, operator, id); err != nil {
			return err
		}
		note("Revoked the key %s.", id)
		return nil
	})
}

func (c keyRevokeCommand) id(ctx context.Context, credentials *credential.Service) (uuid.UUID, error) {
	if id, err := uuid.Parse(c.Key); err == nil {
		return id, nil
	}
	holder, err := credentials.Authenticate(ctx, c.Key)
	if holder.Credential != nil { // policy may be blocking it, which is not for good
		return holder.CredentialID(), nil
	}
	if fault.CodeOf(err) == fault.Unauthenticated {
		err = errors.New("that is neither a key's id nor a key that still works")
	}
	return uuid.Nil, err
}
