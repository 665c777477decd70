package web

import (
	"net/http"
	"net/url"

	"github.com/labstack/echo/v4"

	"github.com/postern-mcp/postern/internal/suite/chat"
	"github.com/postern-mcp/postern/internal/suite/people"
	"github.com/postern-mcp/postern/views"
)

func (h *Handler) channelRoutes(g *echo.Group) {
	g.GET("/chat/new", h.newChannelPage)
	g.POST("/chat/new", h.createChannel)
	g.GET("/chat/:id/settings", h.channelSettingsPage)
	g.POST("/chat/:id/settings", h.updateChannel)
	g.POST("/chat/:id/members", h.addToChannel)
	g.POST("/chat/:id/members/:member/remove", h.removeFromChannel)
}

func (h *Handler) newChannelPage(c echo.Context) error {
	return h.render(c, http.StatusOK, views.NewChannel(views.Form{Values: url.Values{"privacy": {"public"}}}))
}

func channelSettings(c echo.Context) chat.Settings {
	return chat.Settings{Name: c.FormValue("name"), Topic: c.FormValue("topic"), Archived: c.FormValue("archived") != ""}
}

func (h *Handler) createChannel(c echo.Context) error {
	private := c.FormValue("privacy") != "public"
	id, err := h.Chat.CreateChannel(c.Request().Context(), principal(c), channelSettings(c), private)
	switch {
	case err != nil:
		return h.retry(c, err, views.NewChannel)
	case private:
		return h.done(c, workspacePath(c, "chat", id.String(), "settings"), "Made the channel. Now add its members.")
	default:
		return h.done(c, workspacePath(c, "chat", id.String()), "Made the channel.")
	}
}

func (h *Handler) channelSettingsPage(c echo.Context) error {
	return h.showChannelSettings(c, http.StatusOK, views.Form{})
}

func (h *Handler) showChannelSettings(c echo.Context, status int, form views.Form) error {
	id, err := idParam(c, "id")
	if err != nil {
		return err
	}
	channel, members, err := h.Chat.Channel(c.Request().Context(), principal(c), id)
	if err != nil {
		return hidden(err)
	}
	joiners, err := h.chooseOne(c, people.Members, form.Values["member"])
	if err != nil {
		return err
	}
	return h.render(c, status, views.ChannelSettings(channel, members, joiners, form))
}

func (h *Handler) updateChannel(c echo.Context) error {
	id, err := idParam(c, "id")
	if err != nil {
		return err
	}
	err = h.Chat.UpdateChannel(c.Request().Context(), principal(c), id, channelSettings(c))
	return chatted(c, err, h.showChannelSettings, workspacePath(c, "chat", id.String()))
}

func (h *Handler) addToChannel(c echo.Context) error {
	id, err := idParam(c, "id")
	if err != nil {
		return err
	}
	err = h.Chat.AddMember(c.Request().Context(), principal(c), id, postedPerson(c, "member"))
	return chatted(c, err, h.showChannelSettings, workspacePath(c, "chat", id.String(), "settings"))
}

func (h *Handler) removeFromChannel(c echo.Context) error {
	id, err := idParam(c, "id")
	if err != nil {
		return err
	}
	member, err := idParam(c, "member")
	if err != nil {
		return err
	}
	next := workspacePath(c, "chat", id.String(), "settings")
	if member == principal(c).Member.ID {
		next = workspacePath(c, "chat")
	}
	return chatted(c, h.Chat.RemoveMember(c.Request().Context(), principal(c), id, member), h.showChannelSettings, next)
}
