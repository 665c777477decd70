package web

import (
	"net/http"
	"net/url"
	"strconv"
	"time"

	"github.com/a-h/templ"
	"github.com/labstack/echo/v4"

	"github.com/postern-mcp/postern/internal/suite/profile"
	"github.com/postern-mcp/postern/views"
)

func (h *Handler) profileRoutes(g *echo.Group) {
	g.GET("/profile", h.profilePage)
	g.POST("/profile", h.saveProfile)
}

func (h *Handler) profilePage(c echo.Context) error {
	own, err := h.Profiles.Get(c.Request().Context(), principal(c))
	if err != nil {
		return err
	}
	values := url.Values{"timeZone": {own.Zone.String()}, "start": {own.Start.String()}, "end": {own.End.String()}}
	for _, day := range own.Days {
		values.Add("days", strconv.Itoa(int(day)))
	}
	return h.render(c, http.StatusOK, views.Profile(views.Form{Values: values}, own.Chosen))
}

func (h *Handler) saveProfile(c echo.Context) error {
	settings := profile.Settings{TimeZone: c.FormValue("timeZone"), Start: c.FormValue("start"), End: c.FormValue("end")}
	for _, value := range c.Request().PostForm["days"] {
		if day, err := strconv.Atoi(value); err == nil {
			settings.Days = append(settings.Days, time.Weekday(day))
		}
	}
	if err := h.Profiles.Set(c.Request().Context(), principal(c), settings); err != nil {
		return h.retry(c, err, func(form views.Form) templ.Component { return views.Profile(form, true) })
	}
	return h.done(c, workspacePath(c, "profile"), "Saved your time zone and working hours.")
}
