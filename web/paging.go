package web

import (
	"strconv"
	"strings"

	"github.com/labstack/echo/v4"

	"github.com/postern-mcp/postern/internal/tenant/credential"
	"github.com/postern-mcp/postern/views"
)

// longestSearch is the most characters that a search box takes.
const longestSearch = 250

// pageNumber returns the number of a page. Anything else is the first, which is zero.
func pageNumber(c echo.Context, name string) int {
	page, err := strconv.ParseUint(c.QueryParam(name), 10, 16)
	if err != nil {
		return 0
	}
	return int(page)
}

// searchParam returns what was typed into a list's search box.
func searchParam(c echo.Context) string {
	text := []rune(strings.TrimSpace(c.QueryParam("q")))
	return string(text[:min(len(text), longestSearch)])
}

// credentialList returns the page of credentials that the address asks for, or the first if that is past the end.
func (h *Handler) credentialList(c echo.Context, kind credential.Kind, everyone bool) (list views.CredentialList, err error) {
	list.Query = credential.Query{Kind: kind, Everyone: everyone, Search: searchParam(c), Page: pageNumber(c, "page")}
	list.Page, err = h.Credentials.Page(c.Request().Context(), principal(c), list.Query)
	if err == nil && list.IsEmpty() && list.Query.Page > 0 {
		list.Query.Page = 0
		list.Page, err = h.Credentials.Page(c.Request().Context(), principal(c), list.Query)
	}
	return list, err
}
