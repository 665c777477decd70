package web

import (
	"net/http"
	"strconv"

	"github.com/google/uuid"
	"github.com/labstack/echo/v4"

	"github.com/postern-mcp/postern/internal/base/fault"
	"github.com/postern-mcp/postern/internal/workspace/memory"
	"github.com/postern-mcp/postern/internal/workspace/record"
	"github.com/postern-mcp/postern/views"
)

// entriesOnRecord is how many entries a record's own page shows.
const entriesOnRecord = 5

func (h *Handler) memoryRoutes(g *echo.Group) {
	g.GET("/memory", h.memoryIndex)
	g.POST("/memory/topics", h.startTopic)
	g.GET("/memory/pages/:page", h.memoryPage)
	g.POST("/memory/pages/:page", h.addEntry)
	g.POST("/memory/pages/:page/:id", h.editEntry)
	g.POST("/memory/pages/:page/:id/remove", h.removeEntry)
	g.GET("/memory/review", h.reviewPage)
	g.POST("/memory/review/reject", h.rejectProposals)
	g.POST("/memory/review/:id/accept", h.acceptProposal)
}

func (h *Handler) memoryIndex(c echo.Context) error {
	return h.showMemoryIndex(c, http.StatusOK, views.Form{})
}

func (h *Handler) showMemoryIndex(c echo.Context, status int, form views.Form) (err error) {
	ctx, p := c.Request().Context(), principal(c)
	index := views.MemoryIndex{Skipped: skippedParam(c), NewTopic: form}
	if index.Standing, err = h.Memory.Pages(ctx, p, 2, 0, memory.Workspace, memory.Member); err != nil {
		return err
	}
	if index.Others, err = h.Memory.Pages(ctx, p, views.MemoryPagesListed+1, index.Skipped, memory.Topic, memory.Record); err != nil {
		return err
	}
	return h.render(c, status, views.Memory(index))
}

// skippedParam returns how many items of a list come before this page of it.
func skippedParam(c echo.Context) int {
	skipped, _ := strconv.ParseUint(c.QueryParam("skip"), 10, 31) // anything else is the start
	return int(skipped)
}

func (h *Handler) startTopic(c echo.Context) error {
	page, err := memory.TopicPage(c.FormValue("topic"))
	if err == nil {
		err = h.Memory.Add(c.Request().Context(), principal(c), page, c.FormValue("text"))
	}
	if form, status, ok := refused(c, err); ok {
		return h.showMemoryIndex(c, status, form)
	} else if err != nil {
		return err
	}
	return h.done(c, memoryPath(c, page), "Added the entry.")
}

func memoryPath(c echo.Context, page memory.Page) string {
	return workspacePath(c, "memory", "pages", page.Name())
}

func pageParam(c echo.Context) (memory.Page, error) {
	page, err := memory.ParsePage(c.Param("page"))
	if err != nil {
		return page, errNoPage
	}
	return page, nil
}

func (h *Handler) memoryPage(c echo.Context) error {
	page, err := pageParam(c)
	if err != nil {
		return err
	}
	contents, err := h.Memory.Read(c.Request().Context(), principal(c), page)
	if err != nil {
		return err
	}
	return h.render(c, http.StatusOK, views.MemoryPage(contents, uuid.Nil, views.Form{}))
}

func (h *Handler) addEntry(c echo.Context) error {
	page, err := pageParam(c)
	if err != nil {
		return err
	}
	if err := h.Memory.Add(c.Request().Context(), principal(c), page, c.FormValue("text")); err != nil {
		return h.retryEntry(c, err, page, uuid.Nil)
	}
	return h.done(c, memoryPath(c, page), "Added the entry.")
}

func entryParams(c echo.Context) (page memory.Page, id uuid.UUID, err error) {
	if page, err = pageParam(c); err == nil {
		id, err = idParam(c, "id")
	}
	return page, id, err
}

func (h *Handler) editEntry(c echo.Context) error {
	page, id, err := entryParams(c)
	if err != nil {
		return err
	}
	version, _ := strconv.Atoi(c.FormValue("version")) // no entry is at version 0
	if err := h.Memory.Edit(c.Request().Context(), principal(c), page, id, version, c.FormValue("text")); err != nil {
		return h.retryEntry(c, err, page, id)
	}
	return h.done(c, memoryPath(c, page), "Saved the entry.")
}

// retryEntry shows the page again, with what was typed in the form of the entry, or in that for a new one.
func (h *Handler) retryEntry(c echo.Context, refusal error, page memory.Page, entry uuid.UUID) error {
	form, status, ok := refused(c, refusal)
	if !ok || status == http.StatusForbidden {
		return refusal
	}
	contents, err := h.Memory.Read(c.Request().Context(), principal(c), page)
	if err != nil {
		return err
	}
	return h.render(c, status, views.MemoryPage(contents, entry, form))
}

func (h *Handler) removeEntry(c echo.Context) error {
	page, id, err := entryParams(c)
	if err != nil {
		return err
	}
	ctx, p := c.Request().Context(), principal(c)
	if err := h.Memory.Remove(ctx, p, page, id); err != nil {
		return err
	}
	if _, err := h.Memory.Read(ctx, p, page); fault.CodeOf(err) == fault.NotFound {
		return h.done(c, workspacePath(c, "memory"), "Removed the last entry, and the topic with it.")
	}
	return h.done(c, memoryPath(c, page), "Removed the entry.")
}

// recordMemory returns what a record's page shows of its memory.
func (h *Handler) recordMemory(c echo.Context, r record.Record) (memory.Contents, error) {
	pages, err := h.Memory.OfRecords(c.Request().Context(), principal(c), record.Found{r.ID.ID: r}, entriesOnRecord)
	return pages[r.ID.ID], err
}
