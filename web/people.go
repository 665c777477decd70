package web

import (
	"context"
	"net/http"
	"slices"

	"github.com/labstack/echo/v4"

	"github.com/postern-mcp/postern/internal/suite/people"
	"github.com/postern-mcp/postern/internal/tenant/access"
	"github.com/postern-mcp/postern/internal/workspace/record"
	"github.com/postern-mcp/postern/views"
)

// chooseOne prepares a form's choice of one person, from what its controls hold.
func (h *Handler) chooseOne(c echo.Context, among people.Among, values []string) (people.Choice, error) {
	var names []string
	if name := views.PickedPerson(values); name != "" {
		names = []string{name}
	}
	return h.People.Choose(c.Request().Context(), principal(c), among, names)
}

// chooseGuests is chooseOne for the people of an event or a call.
func (h *Handler) chooseGuests(c echo.Context, values []string) (people.Choice, error) {
	return h.People.Choose(c.Request().Context(), principal(c), people.Guests, views.PickedPeople(values))
}

// postedPerson returns the id or name that a choice of one person sent.
func postedPerson(c echo.Context, field string) string {
	return views.PickedPerson(c.Request().PostForm[field])
}

// peopleMatching returns the first few people that part of a name or an address may mean.
func (h *Handler) peopleMatching(ctx context.Context, p access.Principal, among people.Among, text string) ([]record.Hit, error) {
	found, err := h.People.Suggest(ctx, p, among, text)
	hits := make([]record.Hit, len(found))
	for i, person := range found {
		hits[i] = views.PersonHit(person)
	}
	return hits, err
}

// suggestPeople answers a picker's script.
func (h *Handler) suggestPeople(c echo.Context) error {
	among := people.Among(c.Param("among"))
	if !slices.Contains([]people.Among{people.Members, people.Guests, people.Actors}, among) {
		return errNoPage
	}
	hits, err := h.peopleMatching(c.Request().Context(), principal(c), among, c.QueryParam("q"))
	if err != nil {
		return err
	}
	return c.JSON(http.StatusOK, hits)
}
