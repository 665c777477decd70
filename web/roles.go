package web

import (
	"maps"
	"net/http"
	"slices"

	"github.com/a-h/templ"
	"github.com/labstack/echo/v4"

	"github.com/postern-mcp/postern/internal/tenant/access"
	"github.com/postern-mcp/postern/internal/tenant/account"
	"github.com/postern-mcp/postern/views"
)

func (h *Handler) roleRoutes(g *echo.Group) {
	g.GET("/roles", h.rolesPage)
	g.GET("/roles/new", h.newRolePage)
	g.POST("/roles/new", h.createRole)
	g.GET("/roles/:id", h.rolePage)
	g.POST("/roles/:id", h.updateRole)
	g.POST("/roles/:id/delete", h.deleteRole)
}

func (h *Handler) rolesPage(c echo.Context) error {
	uses, err := h.Accounts.RoleUses(c.Request().Context(), principal(c))
	if err != nil {
		return err
	}
	return h.render(c, http.StatusOK, views.Roles(uses))
}

func (h *Handler) findRole(c echo.Context, id string) (account.RoleUse, error) {
	uses, err := h.Accounts.RoleUses(c.Request().Context(), principal(c))
	if err != nil {
		return account.RoleUse{}, err
	}
	if i := slices.IndexFunc(uses, func(use account.RoleUse) bool { return use.ID.String() == id }); i >= 0 {
		return uses[i], nil
	}
	return account.RoleUse{}, errNoPage
}

func (h *Handler) newRolePage(c echo.Context) error {
	if err := principal(c).RequirePermission(access.ManageRoles); err != nil {
		return err
	}
	var rights access.Rights
	if from := c.QueryParam("from"); from != "" {
		original, err := h.findRole(c, from)
		if err != nil {
			return err
		}
		rights = original.Rights
		if own := principal(c).Rights; !own.Cover(rights) {
			rights = rights.Intersect(own)
		}
	}
	return h.render(c, http.StatusOK, views.NewRole(views.Form{Values: views.RoleValues("", rights)}, gridObjects(c)))
}

func (h *Handler) createRole(c echo.Context) error {
	role, err := h.Accounts.CreateRole(c.Request().Context(), principal(c), c.FormValue("name"), views.RightsFrom(c.Request().PostForm))
	if err != nil {
		return h.retry(c, err, func(form views.Form) templ.Component { return views.NewRole(form, gridObjects(c)) })
	}
	return h.done(c, workspacePath(c, "roles"), "The role "+role.Name+" is ready to give to a member or a key.")
}

func (h *Handler) rolePage(c echo.Context) error {
	use, err := h.findRole(c, c.Param("id"))
	if err != nil {
		return err
	}
	return h.render(c, http.StatusOK, roleView(c, use)(views.Form{Values: views.RoleValues(use.Name, use.Rights)}))
}

func (h *Handler) updateRole(c echo.Context) error {
	use, err := h.findRole(c, c.Param("id"))
	if err != nil {
		return err
	}
	p := principal(c)
	switch err := h.Accounts.UpdateRole(c.Request().Context(), p, use.ID, c.FormValue("name"), views.RightsFrom(c.Request().PostForm)); {
	case err == nil:
		return h.done(c, workspacePath(c, "roles"), "The role is saved.")
	case views.MayEditRole(p, use.Role):
		return h.retry(c, err, roleView(c, use))
	default:
		return err
	}
}

func (h *Handler) deleteRole(c echo.Context) error {
	return h.act(c, h.Accounts.DeleteRole, workspacePath(c, "roles"), "The role is deleted.")
}

// roleView gives a row to every object that an editable role names, even one that
// its editor cannot read: saving would otherwise drop those rights unseen.
func roleView(c echo.Context, use account.RoleUse) func(views.Form) templ.Component {
	objects := gridObjects(c)
	if views.MayEditRole(principal(c), use.Role) {
		for _, name := range slices.Sorted(maps.Keys(use.Rights.Objects)) {
			if !slices.ContainsFunc(objects, func(o views.ObjectName) bool { return o.Name == name }) {
				objects = append(objects, views.ObjectName{Name: name, Label: name})
			}
		}
	}
	return func(form views.Form) templ.Component { return views.Role(form, objects, use) }
}

// gridObjects returns the objects that the principal may read.
func gridObjects(c echo.Context) []views.ObjectName {
	var objects []views.ObjectName
	for _, object := range visitOf(c).objects {
		objects = append(objects, views.ObjectName{Name: object.Name, Label: object.Label})
	}
	return objects
}
