package web

import (
	"net/http"
	"net/url"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/labstack/echo/v4"

	"github.com/postern-mcp/postern/internal/base/fault"
	"github.com/postern-mcp/postern/internal/tenant/access"
	"github.com/postern-mcp/postern/internal/tenant/credential"
	"github.com/postern-mcp/postern/mcp/tool"
	"github.com/postern-mcp/postern/views"
)

func (h *Handler) explainRoutes(g *echo.Group) {
	g.GET("/credentials/:id", h.explainPage)
	g.GET("/credentials/:id/try/:tool", h.tryPage)
	g.POST("/credentials/:id/try/:tool", h.try)
}

func (h *Handler) explainPage(c echo.Context) error {
	explained, err := h.namedCredential(c)
	if err != nil {
		return err
	}
	return h.render(c, http.StatusOK, views.Explain(explained, h.Tools, gridObjects(c)))
}

// trial is a tool, and the visitor's own credential to call it as.
type trial struct {
	credential credential.Credential
	as         access.Principal
	tool       *tool.Tool
}

func (h *Handler) trial(c echo.Context) (t trial, err error) {
	if t.credential, err = h.namedCredential(c); err != nil {
		return t, err
	}
	if t.as, err = t.credential.ActAs(principal(c)); err != nil {
		return t, err
	}
	var known bool
	if t.tool, known = h.Tools.Find(c.Param("tool")); !known {
		return t, errNoPage
	}
	return t, nil
}

func (h *Handler) tryPage(c echo.Context) error {
	t, err := h.trial(c)
	if err != nil {
		return err
	}
	form := views.Form{Values: url.Values{"arguments": {indented(string(t.tool.Example))}}}
	return h.render(c, http.StatusOK, views.Try(form, t.credential, t.tool, nil))
}

// try leaves it to the dispatcher whether the credential may call the tool.
func (h *Handler) try(c echo.Context) error {
	t, err := h.trial(c)
	if err != nil {
		return err
	}
	arguments, err := argumentsIn(c.Request().PostForm.Get("arguments"))
	if form, status, ok := refused(c, err); ok {
		return h.render(c, status, views.Try(form, t.credential, t.tool, nil))
	}
	text, ok := h.MCP.Try(c.Request(), t.as, t.tool.Name, arguments)
	answer := &views.Answer{Text: indented(text), OK: ok}
	return h.render(c, http.StatusOK, views.Try(views.Form{Values: c.Request().PostForm}, t.credential, t.tool, answer))
}

func argumentsIn(text string) (arguments jsontext.Value, err error) {
	if strings.TrimSpace(text) == "" {
		return nil, nil
	}
	if err := json.Unmarshal([]byte(text), &arguments); err != nil {
		return nil, fault.New(fault.ValueInvalid, "This is not JSON: %.200s.", strings.TrimPrefix(err.Error(), "jsontext: ")).On("arguments")
	}
	return arguments, nil
}

// indented lays JSON out for people, and leaves any other text as it is.
func indented(text string) string {
	value := jsontext.Value(text)
	if value.Indent(jsontext.WithIndent("  ")) != nil {
		return text
	}
	return string(value)
}
