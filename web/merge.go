package web

import (
	"net/http"
	"slices"
	"strconv"
	"strings"

	"github.com/google/uuid"
	"github.com/labstack/echo/v4"

	"github.com/postern-mcp/postern/internal/base/fault"
	"github.com/postern-mcp/postern/internal/tenant/access"
	"github.com/postern-mcp/postern/internal/workspace/record"
	"github.com/postern-mcp/postern/views"
)

const mergeCandidates = 20

// keptParam returns the record in the path, if the member may merge another into it.
func (h *Handler) keptParam(c echo.Context) (record.Record, error) {
	id, err := idParam(c, "id")
	if err != nil {
		return record.Record{}, err
	}
	r, err := h.Records.Get(c.Request().Context(), principal(c), id)
	switch {
	case err != nil:
		return r, err
	case r.Object.Name != c.Param("object"):
		return r, errNoPage
	case !record.MayMerge(principal(c), r.Object.Name):
		return r, access.Denied("merge", r.Object.Name)
	}
	return r, nil
}

func (h *Handler) mergePage(c echo.Context) error {
	into, err := h.keptParam(c)
	if err != nil {
		return err
	}
	if c.QueryParams().Has("with") {
		return h.compare(c, into, http.StatusOK, views.Form{})
	}
	search := views.MergeSearch{Into: into, Text: strings.TrimSpace(c.QueryParam("q"))}
	if search.Text == "" {
		// Duplicates often differ at the end, as in "Acme" and "Acme Inc".
		search.Text, _, _ = strings.Cut(into.Title, " ")
	}
	hits, err := h.Records.Search(c.Request().Context(), principal(c), record.Search{Text: search.Text, Objects: []string{into.Object.Name}, Limit: mergeCandidates})
	if err != nil && fault.CodeOf(err) == "" { // a text that cannot be searched for finds nothing
		return err
	}
	search.Hits = slices.DeleteFunc(hits, func(hit record.Hit) bool { return hit.ID == into.ID })
	return h.render(c, http.StatusOK, views.MergeStart(search))
}

func (h *Handler) compare(c echo.Context, into record.Record, status int, form views.Form) error {
	id, err := uuid.Parse(c.QueryParam("with"))
	if err != nil {
		return errNoPage
	}
	from, err := h.Records.Get(c.Request().Context(), principal(c), id)
	if err != nil {
		return err
	}
	if from.Object.ID != into.Object.ID || from.ID == into.ID {
		return errNoPage
	}
	backlinks, err := h.backlinks(c, from)
	if err != nil {
		return err
	}
	return h.render(c, status, views.Merge(views.MergeScreen{Into: into, From: from, Backlinks: backlinks, Form: form}))
}

func (h *Handler) merge(c echo.Context) error {
	into, err := h.keptParam(c)
	if err != nil {
		return err
	}
	request := record.Merge{Into: into.ID.ID, Picks: map[string]record.Pick{}}
	if request.From, err = uuid.Parse(c.QueryParam("with")); err != nil {
		return errNoPage
	}
	// A broken version is a stale one.
	request.IntoVersion, _ = strconv.Atoi(c.FormValue("into_version"))
	request.FromVersion, _ = strconv.Atoi(c.FormValue("from_version"))
	for _, a := range into.Object.Attributes {
		if pick := c.FormValue(views.PickField(a)); pick != "" {
			request.Picks[a.Name] = record.Pick(pick)
		}
	}
	_, err = h.Records.Merge(c.Request().Context(), principal(c), request)
	if form, status, ok := refused(c, err); ok {
		return h.compare(c, into, status, form)
	} else if err != nil {
		return err
	}
	return h.done(c, workspacePath(c, "objects", into.Object.Name, "records", into.ID.ID.String()), "The records are merged. You can undo it from the history.")
}
