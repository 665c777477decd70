package web

import (
	"net/http"
	"strconv"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/labstack/echo/v4"

	"github.com/postern-mcp/postern/internal/workspace/record"
	"github.com/postern-mcp/postern/internal/workspace/ref"
	"github.com/postern-mcp/postern/views"
)

const backlinksShown = 10

func (h *Handler) recordRoutes(g *echo.Group) {
	h.historyRoutes(g)
	g.GET("/objects/:object", h.recordTable)
	g.GET("/objects/:object/records/:id", h.recordPage)
	h.editorRoutes(g)
	h.trashRoutes(g)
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
	history, err := h.recentHistory(c, r)
	if err != nil {
		return err
	}
	calls, err := h.latestCalls(c, r)
	if err != nil {
		return err
	}
	return h.render(c, http.StatusOK, views.Record(r, backlinks, drive, remembered, history, calls))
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
