package web

import (
	"strings"

	"github.com/labstack/echo/v4"
)

// letFormsLeave is for a page whose forms end at another site. Browsers hold every
// redirect after a form to form-action, and we cannot know where that site's own lead.
func letFormsLeave(c echo.Context) {
	header := c.Response().Header()
	header.Set(echo.HeaderContentSecurityPolicy, strings.Replace(header.Get(echo.HeaderContentSecurityPolicy), ownFormsOnly, "", 1))
}
