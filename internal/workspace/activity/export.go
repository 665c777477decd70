package activity

import (
	"context"
	"io"
	"strconv"
	"strings"

	"github.com/google/uuid"

	"github.com/postern-mcp/postern/internal/tenant/access"
	"github.com/postern-mcp/postern/internal/tenant/audit"
	"github.com/postern-mcp/postern/internal/tenant/roster"
	"github.com/postern-mcp/postern/internal/workspace/sheet"
)

const exportTime = "2006-01-02T15:04:05.000Z07:00"

var exportColumns = []string{
	"time", "person", "email", "credential", "summary", "details", "tool", "action", "outcome", "code",
	"objects", "targets", "duration_ms", "member_id", "credential_id", "id",
}

// Export checks f and audits the export. It returns the function that streams
// the events as CSV, newest first, which can fail but is never refused.
func (s *Service) Export(ctx context.Context, p access.Principal, f audit.Filter) (write func(io.Writer) error, err error) {
	v, err := s.viewOf(ctx, p, f)
	if err != nil {
		return nil, err
	}
	if f, err = v.confine(f); err != nil {
		return nil, err
	}
	if err := roster.Read(ctx, s.db, p, func(r *roster.Roster) error { return r.Audit("activity.export") }); err != nil {
		return nil, err
	}
	return func(w io.Writer) error {
		out := sheet.NewWriter(w)
		if err := out.Write(textCells(exportColumns...)); err != nil {
			return err
		}
		err := audit.Reader{DB: s.db, Workspace: p.Workspace.ID}.Each(ctx, f, func(entries []audit.Entry) error {
			if err := v.learn(s.db.TenantSender(ctx, p.Workspace.ID), entries); err != nil {
				return err
			}
			for _, entry := range entries {
				if err := out.Write(v.describe(entry).cells()); err != nil {
					return err
				}
			}
			return nil
		})
		if err != nil {
			return err
		}
		return out.Flush()
	}, nil
}

func (e Event) cells() []sheet.Cell {
	details := make([]string, len(e.Details))
	for i, d := range e.Details {
		if details[i] = d.Name + ": " + d.To; d.From != "" {
			details[i] = d.Name + ": " + d.From + " → " + d.To
		}
	}
	return textCells(
		e.At.Format(exportTime), e.Name, e.Email, e.Credential.Name, e.Text(), strings.Join(details, "; "),
		e.Tool, e.Action, string(e.Outcome), string(e.Code), strings.Join(e.Objects, " "), strings.Join(e.Targets, " "),
		strconv.FormatFloat(e.Duration.Seconds()*1000, 'f', 2, 64), idText(e.MemberID), idText(e.Credential.ID), e.ID.String(),
	)
}

func textCells(texts ...string) []sheet.Cell {
	cells := make([]sheet.Cell, len(texts))
	for i, text := range texts {
		cells[i] = sheet.Text(text)
	}
	return cells
}

func idText(id uuid.UUID) string {
	if id == uuid.Nil {
		return ""
	}
	return id.String()
}
