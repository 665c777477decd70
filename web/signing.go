package web

import (
	"net/http"
	"strconv"

	"github.com/google/uuid"
	"github.com/labstack/echo/v4"

	"github.com/postern-mcp/postern/internal/pdf"
	"github.com/postern-mcp/postern/views"
)

// SigningPath returns the path of the page at which a PDF is signed.
func SigningPath(slug string, id uuid.UUID) string {
	return views.WorkspacePath(slug, "signatures", id.String())
}

func (h *Handler) signingRoutes(g *echo.Group) {
	withID := func(handle func(echo.Context, uuid.UUID) error) echo.HandlerFunc {
		return func(c echo.Context) error {
			id, err := idParam(c, "id")
			if err != nil {
				return err
			}
			return handle(c, id)
		}
	}
	g.GET("/signatures", h.signaturesPage)
	g.POST("/signatures/former/:id/delete", h.deleteFormerSigned)
	g.GET("/signatures/:id", withID(h.signingPage))
	g.POST("/signatures/:id", withID(h.sign))
	g.POST("/signatures/:id/decline", withID(h.declineToSign))
	g.POST("/signatures/:id/hand-over", withID(h.handOverSigned))
	g.POST("/signatures/:id/delete", withID(h.deleteSigned))
	g.GET("/signatures/:id/file", withID(h.downloadSigned))
	g.GET("/signatures/:id/pages/:shown/:page", withID(h.pagePicture))
}

func (h *Handler) signaturesPage(c echo.Context) error {
	offset, _ := strconv.Atoi(c.QueryParam("from"))
	offset = max(0, offset)
	documents, err := h.PDFs.List(c.Request().Context(), principal(c), offset)
	if err != nil {
		return err
	}
	former, err := h.PDFs.FormerMembers(c.Request().Context(), principal(c))
	if err != nil {
		return err
	}
	return h.render(c, http.StatusOK, views.Signatures(documents, offset, former))
}

func (h *Handler) deleteFormerSigned(c echo.Context) error {
	return h.act(c, h.PDFs.DeleteFormer, workspacePath(c, "signatures"), "The documents are deleted.")
}

func (h *Handler) signingPage(c echo.Context, id uuid.UUID) error {
	return h.showSigning(c, http.StatusOK, id, views.Form{})
}

func (h *Handler) showSigning(c echo.Context, status int, id uuid.UUID, form views.Form) error {
	review, err := h.PDFs.Review(c.Request().Context(), principal(c), id)
	if err != nil {
		return err
	}
	if form.Values.Get("shown") != review.Shown {
		// Neither a name nor consent carries over to another document.
		form.Values = map[string][]string{}
		for i, field := range review.Fields {
			form.Values[pdf.FieldInput(i)] = field.Value
		}
	}
	return h.render(c, status, views.Signing(review, form))
}

// decidedSigning goes to path with message if err is nil, and otherwise shows the refusal.
func (h *Handler) decidedSigning(c echo.Context, id uuid.UUID, err error, path, message string) error {
	if form, status, ok := refused(c, err); ok {
		return h.showSigning(c, status, id, form)
	} else if err != nil {
		return err
	}
	return h.done(c, path, message)
}

func (h *Handler) sign(c echo.Context, id uuid.UUID) error {
	form := c.Request().PostForm
	err := h.PDFs.Sign(c.Request().Context(), principal(c), id, pdf.Signing{
		Shown: form.Get("shown"), Name: form.Get(pdf.FieldName), Consents: form.Get(pdf.FieldConsent) == "yes", Values: form,
		HandsOver: form.Get("hand_over") == "yes",
		Email:     user(c).Email, Address: clientAddress(c).String(), Browser: c.Request().UserAgent(),
	})
	return h.decidedSigning(c, id, err, workspacePath(c, "signatures", id.String()), "Signed and sealed.")
}

func (h *Handler) handOverSigned(c echo.Context, id uuid.UUID) error {
	err := h.PDFs.HandOver(c.Request().Context(), principal(c), id)
	return h.decidedSigning(c, id, err, workspacePath(c, "signatures", id.String()), "Your assistant can deliver it now.")
}

func (h *Handler) declineToSign(c echo.Context, id uuid.UUID) error {
	form := c.Request().PostForm
	err := h.PDFs.Decline(c.Request().Context(), principal(c), id, form.Get("shown"), form.Get("reason"))
	return h.decidedSigning(c, id, err, workspacePath(c, "signatures"), "Declined. Your assistant can edit the document again.")
}

func (h *Handler) deleteSigned(c echo.Context, id uuid.UUID) error {
	err := h.PDFs.Delete(c.Request().Context(), principal(c), id)
	return h.decidedSigning(c, id, err, workspacePath(c, "signatures"), "The document is deleted.")
}

func (h *Handler) downloadSigned(c echo.Context, id uuid.UUID) error {
	file, err := h.PDFs.Download(c.Request().Context(), principal(c), id)
	if err != nil {
		return err
	}
	return sendFile(c, file.Open())
}

func (h *Handler) pagePicture(c echo.Context, id uuid.UUID) error {
	page, err := strconv.Atoi(c.Param("page"))
	if err != nil {
		return errNoPage
	}
	picture, err := h.PDFs.Picture(c.Request().Context(), principal(c), id, c.Param("shown"), page)
	if err != nil {
		return err
	}
	return c.Blob(http.StatusOK, "image/png", picture)
}
