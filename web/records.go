package web

import (
	"context"
	"net/http"
	"strconv"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/google/uuid"
	"github.com/labstack/echo/v4"

	"github.com/postern-mcp/postern/internal/tenant/access"
	"github.com/postern-mcp/postern/internal/workspace/record"
	"github.com/postern-mcp/postern/internal/workspace/ref"
	"github.com/postern-mcp/postern/views"
)

const backlinksShown = 10

func (h *Handler) recordRoutes(g *echo.Group) {
	g.GET("/objects/:object", h.recordTable)
	g.GET("/objects/:object/records/:id", h.recordPage)
}

// objectParam returns the object in the path. One that the member may not read is a page that does not exist.
func objectParam(c echo.Context) (*record.Object, error) {
	for _, object := range visitOf(c).objects {
		if object.Name == c.Param("object") {
			return object, nil
		}
	}
	return nil, errNoPage
}

func (h *Handler) recordTable(c echo.Context) error {
	object, err := objectParam(c)
	if err != nil {
		return err
	}
	table := views.RecordTable{Listing: views.ParseListing(object, c.QueryParams())}
	fill := h.listRecords
	if table.Search != "" {
		fill = h.searchRecords
	}
	if err := fill(c.Request().Context(), principal(c), object, &table); err != nil {
		return err
	}
	return h.render(c, http.StatusOK, views.Records(table))
}

func (h *Handler) listRecords(ctx context.Context, p access.Principal, object *record.Object, table *views.RecordTable) (err error) {
	query := record.Query{Object: object.Name, Sorts: []record.Sort{table.Sort}, Limit: views.RecordsPerPage, Offset: table.Offset()}
	if table.Relation != "" {
		target, err := h.Records.Get(ctx, p, table.To)
		if err != nil {
			return err
		}
		query.Filter, table.LinkedTo = linkingTo(table.Relation, target.ID), target.Title
	}
	table.Page, err = h.Records.Query(ctx, p, query)
	return err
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

func (h *Handler) recordPage(c echo.Context) error {
	id, err := idParam(c, "id")
	if err != nil {
		return err
	}
	r, err := h.Records.Get(c.Request().Context(), principal(c), id)
	if err != nil {
		return err
	}
	if r.Object.Name != c.Param("object") {
		return errNoPage
	}
	backlinks, err := h.backlinks(c, r)
	if err != nil {
		return err
	}
	drive, err := h.drivePanel(c, r)
	if err != nil {
		return err
	}
	remembered, err := h.recordMemory(c, r)
	if err != nil {
		return err
	}
	return h.render(c, http.StatusOK, views.Record(r, backlinks, drive, remembered))
}

// backlinks returns the records that link to target, for each relation that has any.
func (h *Handler) backlinks(c echo.Context, target record.Record) ([]views.Backlinks, error) {
	var all []views.Backlinks
	for _, object := range visitOf(c).objects {
		for _, a := range object.Attributes {
			if a.Target != target.Object.Name {
				continue
			}
			page, err := h.Records.Query(c.Request().Context(), principal(c), record.Query{
				Object: object.Name, Filter: linkingTo(a.Name, target.ID),
				Sorts: []record.Sort{{Attribute: object.Title().Name}}, Limit: backlinksShown,
			})
			if err != nil {
				return nil, err
			}
			if page.Total > 0 {
				all = append(all, views.Backlinks{Relation: a, Page: page})
			}
		}
	}
	return all, nil
}

func linkingTo(relation string, target ref.Ref) record.Filter {
	references := jsontext.Value("[" + strconv.Quote(target.String()) + "]")
	return record.Filter{Rules: []record.Rule{{Attribute: relation, Operator: record.AnyOf, Value: references}}}
}
