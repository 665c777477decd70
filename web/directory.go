package web

import (
	"context"
	"net/http"

	"github.com/google/uuid"
	"github.com/labstack/echo/v4"

	"github.com/postern-mcp/postern/internal/base/fault"
	"github.com/postern-mcp/postern/internal/suite/people"
	"github.com/postern-mcp/postern/internal/tenant/access"
	"github.com/postern-mcp/postern/internal/workspace/record"
	"github.com/postern-mcp/postern/internal/workspace/ref"
	"github.com/postern-mcp/postern/views"
)

const matchesShown = 8

// directory looks up the references among a form's values, and the members if it offers them.
func (h *Handler) directory(ctx context.Context, p access.Principal, values []string, withMembers bool) (views.Directory, error) {
	d := views.Directory{Known: map[string]record.Link{}, Candidates: map[string][]record.Hit{}}
	var ids []uuid.UUID
	var members []string
	for _, value := range values {
		if r, err := ref.Parse(value); err == nil && r.Kind == ref.Record {
			ids = append(ids, r.ID)
		} else if err == nil && r.Kind == ref.User {
			members = append(members, value)
		}
	}
	found, err := h.Records.Find(ctx, p, ids)
	if err != nil {
		return d, err
	}
	for _, r := range found {
		d.Known[r.ID.String()] = record.Link{ID: r.ID, Label: r.Title, Trashed: r.TrashedAt != nil}
	}
	if !withMembers {
		return d, nil
	}
	choice, err := h.People.Choose(ctx, p, people.Members, members)
	link := func(person people.Person) record.Link {
		return record.Link{ID: ref.ToUser(person.ID), Label: person.Name}
	}
	d.ManyMembers = choice.Many
	for _, person := range choice.Offered {
		d.Members = append(d.Members, link(person))
	}
	for _, person := range choice.Chosen {
		d.Known[ref.ToUser(person.ID).String()] = link(person)
	}
	return d, err
}

// matches returns the records of an object that a name, or the start of one, may mean.
func (h *Handler) matches(ctx context.Context, p access.Principal, object, name string) ([]record.Hit, error) {
	hits, err := h.Records.Search(ctx, p, record.Search{Text: name, Objects: []string{object}, Limit: matchesShown})
	if fault.CodeOf(err) != "" { // no name is that long
		return []record.Hit{}, nil
	}
	return hits, err
}

// typeAhead answers a picker's script.
func (h *Handler) typeAhead(c echo.Context) error {
	object, err := objectParam(c)
	if err != nil {
		return err
	}
	hits, err := h.matches(c.Request().Context(), principal(c), object.Name, c.QueryParam("q"))
	if err != nil {
		return err
	}
	return c.JSON(http.StatusOK, hits)
}
