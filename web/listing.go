package web

import (
	"context"
	"net/http"

	"github.com/google/uuid"
	"github.com/labstack/echo/v4"

	"github.com/postern-mcp/postern/internal/base/fault"
	"github.com/postern-mcp/postern/internal/tenant/access"
	"github.com/postern-mcp/postern/internal/workspace/record"
	"github.com/postern-mcp/postern/views"
)

func (h *Handler) recordTable(c echo.Context) error {
	object, err := objectParam(c)
	if err != nil {
		return err
	}
	ctx, p, objects := c.Request().Context(), principal(c), visitOf(c).objects
	table := views.RecordTable{Listing: views.ParseListing(object, objects, c.QueryParams()), Objects: objects}
	fill, status := h.listRecords, http.StatusOK
	if table.Search != "" {
		fill = h.searchRecords
	}
	err = fill(ctx, p, object, &table)
	if refusal, ok := fault.As(err); ok {
		table.Page, table.Problem, status = record.Page{Object: object}, refusal, statusOf(refusal)
	} else if err != nil {
		return err
	}

	var links []string
	var hasMembers bool
	for _, condition := range table.Conditions {
		links, hasMembers = append(links, condition.Values...), hasMembers || condition.Type == record.User
	}
	if table.Directory, err = h.directory(ctx, p, links, hasMembers); err != nil {
		return err
	}
	if table.Transfers, err = h.Transfer.Unseen(ctx, p, object.Name); err != nil {
		return err
	}
	return h.render(c, status, views.Records(table))
}

func (h *Handler) listRecords(ctx context.Context, p access.Principal, object *record.Object, table *views.RecordTable) (err error) {
	table.Page, table.Next, err = h.queryPage(ctx, p, table.Query(object))
	return err
}

// queryPage also returns the cursor of the next page, if there is one.
func (h *Handler) queryPage(ctx context.Context, p access.Principal, query record.Query) (page record.Page, next string, err error) {
	if page, err = h.Records.Query(ctx, p, query); err == nil && page.HasMore {
		next, err = page.CursorAfter(len(page.Records))
	}
	return page, next, err
}

func (h *Handler) searchRecords(ctx context.Context, p access.Principal, object *record.Object, table *views.RecordTable) error {
	hits, err := h.Records.Search(ctx, p, record.Search{
		Text: table.Search, Objects: []string{object.Name}, Limit: views.RecordsPerPage + 1, Offset: table.Offset(),
	})
	if err != nil {
		return err
	}
	ids := make([]uuid.UUID, min(len(hits), views.RecordsPerPage))
	for i := range ids {
		ids[i] = hits[i].ID.ID
	}
	found, err := h.Records.Find(ctx, p, ids)
	if err != nil {
		return err
	}
	table.Page = record.Page{Object: object, HasMore: len(hits) > len(ids)}
	for _, id := range ids {
		if r, err := found.Get(id); err == nil { // or it was deleted just now
			table.Records = append(table.Records, r)
		}
	}
	return nil
}
