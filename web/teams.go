package web

import (
	"net/http"

	"github.com/labstack/echo/v4"

	"github.com/postern-mcp/postern/internal/suite/people"
	"github.com/postern-mcp/postern/internal/suite/team"
	"github.com/postern-mcp/postern/views"
)

const teamRowsShown = 100

func (h *Handler) teamRoutes(g *echo.Group) {
	g.GET("/teams", h.teamsPage)
	g.POST("/teams", h.createTeam)
	g.GET("/teams/:id", h.teamPage)
	g.POST("/teams/:id", h.describeTeam)
	g.POST("/teams/:id/delete", h.deleteTeam)
	g.POST("/teams/:id/members", h.setTeamMember(true, "Added them to the team."))
	g.POST("/teams/:id/members/remove", h.setTeamMember(false, "Took them out of the team."))
}

func (h *Handler) teamsPage(c echo.Context) error { return h.showTeams(c, http.StatusOK, views.Form{}) }

func (h *Handler) showTeams(c echo.Context, status int, form views.Form) error {
	list, err := h.Teams.List(c.Request().Context(), principal(c), team.Query{Limit: teamRowsShown, Cursor: c.QueryParam("cursor")})
	if err != nil {
		return err
	}
	return h.render(c, status, views.Teams(list, form))
}

func (h *Handler) createTeam(c echo.Context) error {
	made, err := h.Teams.Create(c.Request().Context(), principal(c), team.Draft{Name: c.FormValue(team.FieldName), Description: c.FormValue(team.FieldDescription)}, "")
	if form, status, ok := mendable(c, err); ok {
		return h.showTeams(c, status, form)
	} else if err != nil {
		return err
	}
	return h.done(c, workspacePath(c, "teams", made.ID.String()), "Created the team.")
}

func (h *Handler) teamPage(c echo.Context) error { return h.showTeam(c, http.StatusOK, views.Form{}) }

func (h *Handler) showTeam(c echo.Context, status int, form views.Form) error {
	id, err := idParam(c, "id")
	if err != nil {
		return err
	}
	roster, err := h.Teams.Members(c.Request().Context(), principal(c), id.String(), teamRowsShown, c.QueryParam("cursor"))
	if err != nil {
		return hidden(err)
	}
	joiners, err := h.chooseOne(c, people.Members, form.Values[team.FieldUser])
	if err != nil {
		return err
	}
	return h.render(c, status, views.Team(roster, joiners, form))
}

func (h *Handler) describeTeam(c echo.Context) error {
	id, err := idParam(c, "id")
	if err != nil {
		return err
	}
	return h.teamSaved(c, h.Teams.Describe(c.Request().Context(), principal(c), id, c.FormValue(team.FieldName), c.FormValue(team.FieldDescription)), "Saved the team.")
}

func (h *Handler) setTeamMember(member bool, message string) echo.HandlerFunc {
	return func(c echo.Context) error {
		id, err := idParam(c, "id")
		if err != nil {
			return err
		}
		_, err = h.Teams.SetMember(c.Request().Context(), principal(c), id.String(), postedPerson(c, team.FieldUser), member)
		return h.teamSaved(c, err, message)
	}
}

func (h *Handler) teamSaved(c echo.Context, err error, message string) error {
	if form, status, ok := mendable(c, err); ok {
		return h.showTeam(c, status, form)
	} else if err != nil {
		return err
	}
	return h.done(c, workspacePath(c, "teams", c.Param("id")), message)
}

func (h *Handler) deleteTeam(c echo.Context) error {
	return hidden(h.act(c, h.Teams.Delete, workspacePath(c, "teams"), "Deleted the team."))
}
