package web

import (
	"net/http"
	"net/url"
	"slices"

	"github.com/a-h/templ"
	"github.com/google/uuid"
	"github.com/labstack/echo/v4"

	"github.com/postern-mcp/postern/internal/base/fault"
	"github.com/postern-mcp/postern/internal/suite/chat"
	"github.com/postern-mcp/postern/views"
)

const messagesShown = 50

func (h *Handler) chatRoutes(g *echo.Group) {
	g.GET("/chat", h.chatPage)
	g.GET("/chat/search", h.chatSearchPage)
	g.GET("/chat/:id", h.channelPage)
	g.POST("/chat/:id/messages", h.sendMessage)
	g.GET("/chat/threads/:id", h.threadPage)
	g.POST("/chat/threads/:id", h.sendReply)
	g.POST("/chat/messages/:id", h.editMessage)
	g.POST("/chat/messages/:id/delete", h.deleteMessage)
	h.channelRoutes(g)
}

// chatPage opens the channel that spoke last.
func (h *Handler) chatPage(c echo.Context) error {
	channels, err := h.Chat.Channels(c.Request().Context(), principal(c))
	if err != nil {
		return err
	}
	if len(channels) == 0 {
		return redirect(c, workspacePath(c, "chat", "new"))
	}
	latest := slices.MaxFunc(channels, func(a, b chat.Channel) int { return a.LastMessageAt.Compare(b.LastMessageAt) })
	return redirect(c, workspacePath(c, "chat", latest.ID.String()))
}

func chatPaging(c echo.Context) chat.Paging {
	return chat.Paging{Limit: messagesShown, Cursor: c.QueryParam("cursor")}
}

// showChat sets a page beside the list of channels.
func (h *Handler) showChat(c echo.Context, status int, shown views.Chat, page func(views.Chat) templ.Component) error {
	shown.Cursor = c.QueryParam("cursor")
	return h.render(c, status, page(shown))
}

// hidden drops the hints that a refusal has for a model.
func hidden(err error) error {
	if fault.CodeOf(err) == fault.NotFound {
		return errNoPage
	}
	return err
}

func (h *Handler) channelPage(c echo.Context) error {
	return h.showChannel(c, http.StatusOK, views.Form{})
}

func (h *Handler) showChannel(c echo.Context, status int, form views.Form) error {
	id, err := idParam(c, "id")
	if err != nil {
		return err
	}
	page, err := h.Chat.List(c.Request().Context(), principal(c), chat.Query{Channel: id.String()}, chatPaging(c))
	if err != nil {
		return hidden(err)
	}
	slices.Reverse(page.Messages)
	return h.showChat(c, status, views.Chat{Page: page, Form: form}, views.ChatChannel)
}

func (h *Handler) threadPage(c echo.Context) error {
	return h.showThread(c, http.StatusOK, views.Form{})
}

func (h *Handler) showThread(c echo.Context, status int, form views.Form) error {
	id, err := idParam(c, "id")
	if err != nil {
		return err
	}
	var thread chat.Thread
	if paging := chatPaging(c); paging.Cursor == "" {
		thread, err = h.Chat.ThreadAt(c.Request().Context(), principal(c), id, paging.Limit)
	} else {
		thread, err = h.Chat.Thread(c.Request().Context(), principal(c), id, paging)
	}
	if err != nil {
		return hidden(err)
	}
	return h.showChat(c, status, views.Chat{Page: thread.Page, Form: form, About: id, Top: thread.Top}, views.ChatThread)
}

func (h *Handler) chatSearchPage(c echo.Context) error {
	text := c.QueryParam("q")
	page, err := h.Chat.Search(c.Request().Context(), principal(c), chat.Search{Text: text}, chatPaging(c))
	if err != nil {
		return err
	}
	return h.showChat(c, http.StatusOK, views.Chat{Page: page, Form: views.Form{Values: url.Values{"q": {text}}}}, views.ChatSearch)
}

func (h *Handler) sendMessage(c echo.Context) error {
	sent, err := h.Chat.Send(c.Request().Context(), principal(c), chat.Draft{Channel: c.Param("id"), Text: c.FormValue("content")})
	return chatted(c, err, h.showChannel, workspacePath(c, "chat", sent.Channel.ID.String())+"#compose")
}

func (h *Handler) sendReply(c echo.Context) error {
	id, err := idParam(c, "id")
	if err != nil {
		return err
	}
	sent, err := h.Chat.Send(c.Request().Context(), principal(c), chat.Draft{Thread: id, Text: c.FormValue("content")})
	return chatted(c, err, h.showThread, workspacePath(c, "chat", "threads", sent.ID.String())+"#compose")
}

func (h *Handler) editMessage(c echo.Context) error {
	id, err := idParam(c, "id")
	if err != nil {
		return err
	}
	err = h.Chat.Edit(c.Request().Context(), principal(c), id, c.FormValue("content"))
	return chatted(c, err, h.showThread, localPath(c.FormValue("back"))+"#m-"+id.String())
}

func (h *Handler) deleteMessage(c echo.Context) error {
	id, err := idParam(c, "id")
	if err != nil {
		return err
	}
	was, err := h.Chat.Delete(c.Request().Context(), principal(c), id)
	if err != nil {
		return hidden(err)
	}
	path := workspacePath(c, "chat", was.Channel.ID.String())
	if was.ThreadID != uuid.Nil {
		path = workspacePath(c, "chat", "threads", was.ThreadID.String())
	}
	return h.done(c, path, "Deleted the message.")
}

// chatted goes to path, or shows a refusal with what was typed.
func chatted(c echo.Context, err error, show func(echo.Context, int, views.Form) error, path string) error {
	if form, status, ok := refused(c, err); ok {
		return show(c, status, form)
	} else if err != nil {
		return err
	}
	return redirect(c, path)
}
