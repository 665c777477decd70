package web

import (
	"net/http"
	"net/url"
	"strconv"
	"time"

	"github.com/a-h/templ"
	"github.com/google/uuid"
	"github.com/labstack/echo/v4"

	"github.com/postern-mcp/postern/internal/base/db"
	"github.com/postern-mcp/postern/internal/base/fault"
	"github.com/postern-mcp/postern/internal/tenant/access"
	"github.com/postern-mcp/postern/internal/tenant/credential"
	"github.com/postern-mcp/postern/views"
)

func (h *Handler) keyRoutes(g *echo.Group) {
	g.GET("/keys", h.keysPage)
	g.GET("/keys/new", h.newKeyPage)
	g.POST("/keys/new", h.createKey)
	g.POST("/keys/preview", h.previewKey)
	g.GET("/keys/:id/rotate", h.rotationPage)
	g.POST("/keys/:id/rotate", h.rotateKey)
	g.POST("/keys/:id/end-overlap", h.endOverlap)
	g.POST("/keys/:id/revoke", h.revokeKey)
}

func (h *Handler) keysPage(c echo.Context) error {
	list, err := h.credentialList(c, credential.Key, true)
	if err != nil {
		return err
	}
	return h.render(c, http.StatusOK, views.Keys(list))
}

func (h *Handler) newKeyPage(c echo.Context) error {
	var scopes []string
	if !principal(c).Policy.SwitchesOff(access.WorkspaceRead) {
		scopes = []string{string(access.WorkspaceRead)}
	}
	return h.renderKeyForm(c, http.StatusOK, views.Form{Values: url.Values{
		"id":       {db.NewID().String()},
		"member":   {c.QueryParam("member")},
		"scopes":   scopes,
		"lifetime": {strconv.Itoa(int(credential.UsualLifetime(principal(c).Policy) / credential.Day))},
	}})
}

func (h *Handler) previewKey(c echo.Context) error {
	return h.renderKeyForm(c, http.StatusOK, views.Form{Values: c.Request().PostForm})
}

func (h *Handler) renderKeyForm(c echo.Context, status int, form views.Form) error {
	wanted, _ := uuid.Parse(form.Values.Get("member")) // the preview refuses anything else
	holders, more, err := h.Credentials.KeyHolders(c.Request().Context(), principal(c), wanted)
	if err != nil {
		return err
	}
	return h.renderPreviewed(c, status, form, h.keyPreview, func(form views.Form, choices views.AccessChoices) templ.Component {
		return views.NewKey(form, views.KeyChoices{AccessChoices: choices, Holders: holders, MoreHolders: more})
	})
}

func (h *Handler) keyPreview(c echo.Context, values url.Values) (access.Principal, error) {
	key, err := describedKey(values)
	if err != nil {
		return access.Principal{}, err
	}
	return h.Credentials.PreviewKey(c.Request().Context(), principal(c), key)
}

func describedKey(values url.Values) (key credential.NewKey, err error) {
	key = credential.NewKey{Name: values.Get("name"), Scopes: views.Texts[access.Scope](values["scopes"]), Role: values.Get("role")}
	key.ID, _ = uuid.Parse(values.Get("id")) // it only guards against sending the form twice
	if member := values.Get("member"); member != "" {
		if key.Member, err = uuid.Parse(member); err != nil {
			return key, fault.New(fault.NotFound, "There is no such member.")
		}
	}
	key.Lifetime, err = keyLifetime(values)
	return key, err
}

// keyLifetime returns zero if the form leaves the choice to the service.
func keyLifetime(values url.Values) (time.Duration, error) {
	switch text := values.Get("lifetime"); text {
	case "":
		return 0, nil
	case views.NeverExpires:
		return credential.Forever, nil
	default:
		days, err := strconv.ParseUint(text, 10, 16)
		if err != nil || days == 0 {
			return 0, fault.New(fault.ValueInvalid, "Choose when the key expires.").On("lifetime")
		}
		return time.Duration(days) * credential.Day, nil
	}
}

func (h *Handler) createKey(c echo.Context) error {
	key, err := describedKey(c.Request().PostForm)
	var issued credential.Issued
	if err == nil {
		issued, err = h.Credentials.CreateKey(c.Request().Context(), principal(c), key)
	}
	if form, status, ok := refused(c, err); ok && form.Problem.Code != fault.Duplicate {
		return h.renderKeyForm(c, status, form)
	}
	if err != nil {
		return err
	}
	return h.revealKey(c, issued)
}

// revealKey answers the POST itself: a redirect would have to carry the key in a URL or a cookie.
func (h *Handler) revealKey(c echo.Context, key credential.Issued) error {
	tools := h.Tools.Visible(key.Principal(principal(c).Workspace))
	return h.render(c, http.StatusOK, views.RevealKey(key, tools, h.link("/mcp")))
}

func (h *Handler) rotationPage(c echo.Context) error {
	key, err := h.namedCredential(c)
	if err != nil {
		return err
	}
	if err := key.RequireRotatable(principal(c)); err != nil {
		return err
	}
	return h.render(c, http.StatusOK, views.RotateKey(key))
}

func (h *Handler) rotateKey(c echo.Context) error {
	id, err := idParam(c, "id")
	if err != nil {
		return err
	}
	hours, err := strconv.ParseUint(c.FormValue("overlap"), 10, 16)
	if err != nil {
		return fault.New(fault.ValueInvalid, "Choose when the old key stops.")
	}
	rotation := credential.Rotation{Overlap: time.Duration(hours) * time.Hour, Replaces: c.FormValue("replaces")}
	if rotation.Lifetime, err = keyLifetime(c.Request().PostForm); err != nil {
		return err
	}
	issued, err := h.Credentials.Rotate(c.Request().Context(), principal(c), id, rotation)
	if err != nil {
		return err
	}
	return h.revealKey(c, issued)
}

func (h *Handler) endOverlap(c echo.Context) error {
	return h.act(c, h.Credentials.EndOverlap, workspacePath(c, "keys"), "The old key has stopped working.")
}

func (h *Handler) revokeKey(c echo.Context) error {
	return h.act(c, h.Credentials.Revoke, workspacePath(c, "keys"), "The key is revoked.")
}
