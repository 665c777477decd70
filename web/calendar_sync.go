package web

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"mime/multipart"
	"net/http"
	"net/url"
	"time"

	"github.com/labstack/echo/v4"

	"github.com/postern-mcp/postern/internal/base/fault"
	"github.com/postern-mcp/postern/internal/suite/ical"
	"github.com/postern-mcp/postern/internal/tenant/access"
	"github.com/postern-mcp/postern/views"
)

// feedPath ends in .ics, which some calendars insist on.
func feedPath(token string) string { return "/feeds/" + token + "/calendar.ics" }

func (h *Handler) calendarSyncRoutes(g *echo.Group) {
	g.GET("/calendar/sync", func(c echo.Context) error { return h.showCalendarSync(c, http.StatusOK, views.CalendarSync{}) })
	g.POST("/calendar/feed", h.openFeed)
	g.POST("/calendar/feed/close", h.closeFeed)
	h.upload(g, "/calendar/import", ical.MaxBytes+uploadEnvelope, h.importCalendar)
}

func (h *Handler) showCalendarSync(c echo.Context, status int, page views.CalendarSync) (err error) {
	if page.Feed, err = h.Calendars.Feed(c.Request().Context(), principal(c)); err != nil {
		return err
	}
	if page.Feed != nil && page.Feed.Token != "" {
		page.Link = h.link(feedPath(page.Feed.Token))
	}
	return h.render(c, status, views.CalendarSyncPage(page))
}

func (h *Handler) openFeed(c echo.Context) error {
	if err := h.Calendars.OpenFeed(c.Request().Context(), principal(c)); err != nil {
		return err
	}
	return h.done(c, workspacePath(c, "calendar", "sync"), "Your link is ready.")
}

func (h *Handler) closeFeed(c echo.Context) error {
	if err := h.Calendars.CloseFeed(c.Request().Context(), principal(c)); err != nil {
		return err
	}
	return h.done(c, workspacePath(c, "calendar", "sync"), "Turned off the link.")
}

// serveFeed needs no session: the token is the whole authority.
func (h *Handler) serveFeed(c echo.Context) error {
	file, err := h.Calendars.Fetch(c.Request().Context(), c.Param("token"))
	if err != nil {
		return err
	}
	header := c.Response().Header()
	header.Set(echo.HeaderContentType, "text/calendar; charset=utf-8")
	header.Set("ETag", fmt.Sprintf(`"%x"`, sha256.Sum256(file)))
	http.ServeContent(c.Response(), c.Request(), "", time.Time{}, bytes.NewReader(file))
	return nil
}

func (h *Handler) importCalendar(c echo.Context, parts *multipart.Reader) error {
	if !principal(c).Opens(access.CalendarWrite) {
		return access.Denied(access.Update, "calendar")
	}
	file, values, err := readCalendarUpload(parts)
	if err != nil {
		return err
	}
	imported, err := h.Calendars.Import(c.Request().Context(), principal(c), file, values.Has("prune"))
	if refusal, ok := fault.As(err); ok {
		return h.showCalendarSync(c, statusOf(refusal), views.CalendarSync{Form: views.Form{Values: values, Problem: refusal.On("file")}})
	} else if err != nil {
		return err
	}
	return h.showCalendarSync(c, http.StatusOK, views.CalendarSync{Imported: &imported})
}

func readCalendarUpload(parts *multipart.Reader) (file []byte, values url.Values, err error) {
	values = url.Values{}
	for {
		part, err := parts.NextPart()
		switch {
		case errors.Is(err, io.EOF):
			return file, values, nil
		case err == nil && part.FormName() == "file":
			file, err = io.ReadAll(part)
		case err == nil && part.FormName() == "prune":
			values.Set("prune", "on")
		}
		if err != nil {
			return nil, nil, unreadable(err)
		}
	}
}
