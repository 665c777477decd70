package web

import (
	"net/http"
	"net/url"

	"github.com/a-h/templ"
	"github.com/labstack/echo/v4"

	"github.com/postern-mcp/postern/internal/tenant/access"
	"github.com/postern-mcp/postern/internal/tenant/account"
	"github.com/postern-mcp/postern/internal/tenant/roster"
	"github.com/postern-mcp/postern/views"
)

func (h *Handler) memberRoutes(g *echo.Group) {
	g.GET("/members", h.membersPage)
	g.GET("/members/invite", h.invitePage)
	g.POST("/members/invite", h.invite)
	g.POST("/members/invitations/:id/withdraw", h.withdrawInvitation)
	g.GET("/members/service", h.serviceMemberPage)
	g.POST("/members/service", h.addServiceMember)
	g.GET("/members/:id/role", h.memberRolePage)
	g.POST("/members/:id/role", h.changeRole)
	g.GET("/members/:id/remove", h.removalPage)
	g.POST("/members/:id/remove", h.removeMember)
	g.GET("/people/:among", h.suggestPeople)
}

func (h *Handler) membersPage(c echo.Context) error {
	query := account.ListQuery{Search: searchParam(c), People: pageNumber(c, "page"), Services: pageNumber(c, "services"), Invitations: pageNumber(c, "invitations")}
	listing, err := h.Accounts.List(c.Request().Context(), principal(c), query)
	if err != nil {
		return err
	}
	return h.render(c, http.StatusOK, views.Members(views.MemberList{Listing: listing, Search: query.Search}))
}

// memberForm shows a form that adds a member: afresh with role chosen, or again with the refusal in problem.
func (h *Handler) memberForm(c echo.Context, page func(views.Form, []roster.Role) templ.Component, role string, problem error) error {
	if err := principal(c).RequirePermission(access.ManageMembers); err != nil {
		return err
	}
	roles, err := h.Accounts.Roles(c.Request().Context(), principal(c))
	if err != nil {
		return err
	}
	if problem != nil {
		return h.retry(c, problem, func(form views.Form) templ.Component { return page(form, roles) })
	}
	if usual, _ := access.BuiltIn(role); !principal(c).Rights.Cover(usual) {
		role = access.ViewerRole
	}
	return h.render(c, http.StatusOK, page(views.Form{Values: url.Values{"role": {role}}}, roles))
}

func (h *Handler) invitePage(c echo.Context) error {
	return h.memberForm(c, views.Invite, access.MemberRole, nil)
}

// invite answers with the link itself, because a redirect would have to carry it.
func (h *Handler) invite(c echo.Context) error {
	invitation, token, err := h.Accounts.Invite(c.Request().Context(), principal(c), c.FormValue("email"), c.FormValue("role"))
	if err != nil {
		return h.memberForm(c, views.Invite, "", err)
	}
	return h.render(c, http.StatusOK, views.Invited(invitation, h.link(InvitationPath(token))))
}

func (h *Handler) withdrawInvitation(c echo.Context) error {
	return h.act(c, h.Accounts.Withdraw, workspacePath(c, "members"), "The invitation is withdrawn.")
}

func (h *Handler) serviceMemberPage(c echo.Context) error {
	return h.memberForm(c, views.NewServiceMember, access.ViewerRole, nil)
}

func (h *Handler) addServiceMember(c echo.Context) error {
	member, err := h.Accounts.AddServiceMember(c.Request().Context(), principal(c), c.FormValue("name"), c.FormValue("role"))
	if err != nil {
		return h.memberForm(c, views.NewServiceMember, "", err)
	}
	return h.done(c, workspacePath(c, "members"), member.Name+" is added. Next, make a key for it.")
}

func (h *Handler) memberRolePage(c echo.Context) error {
	id, err := idParam(c, "id")
	if err != nil {
		return err
	}
	member, err := h.Accounts.Manageable(c.Request().Context(), principal(c), id)
	if err != nil {
		return err
	}
	roles, err := h.Accounts.Roles(c.Request().Context(), principal(c))
	if err != nil {
		return err
	}
	return h.render(c, http.StatusOK, views.ChangeRole(member, roles))
}

func (h *Handler) changeRole(c echo.Context) error {
	id, err := idParam(c, "id")
	if err != nil {
		return err
	}
	if err := h.Accounts.ChangeRole(c.Request().Context(), principal(c), id, c.FormValue("role")); err != nil {
		return err
	}
	return h.done(c, workspacePath(c, "members"), "The role is changed.")
}

func (h *Handler) removalPage(c echo.Context) error {
	id, err := idParam(c, "id")
	if err != nil {
		return err
	}
	removal, err := h.Accounts.PreviewRemoval(c.Request().Context(), principal(c), id)
	if err != nil {
		return err
	}
	return h.render(c, http.StatusOK, views.Removal(removal))
}

func (h *Handler) removeMember(c echo.Context) error {
	if p := principal(c); c.Param("id") == p.Member.ID.String() {
		return h.act(c, h.Accounts.Remove, "/", "You have left "+p.Workspace.Name+".")
	}
	return h.act(c, h.Accounts.Remove, workspacePath(c, "members"), "The member is removed, and their keys are revoked.")
}
