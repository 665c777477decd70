package tools

import (
	"context"

	"github.com/postern-mcp/postern/internal/pdf"
	"github.com/postern-mcp/postern/internal/tenant/access"
	"github.com/postern-mcp/postern/internal/workspace/document"
	"github.com/postern-mcp/postern/mcp/tool"
)

func pdfTools(pdfs *pdf.Service) []tool.Tool {
	return []tool.Tool{pdfOpenTool(pdfs), pdfEditTool(pdfs), pdfRequestSignatureTool(pdfs), pdfExportTool(pdfs)}
}

func pageImages(pages []pdf.Image) (images []tool.Image) {
	for _, page := range pages {
		images = append(images, tool.Image{Type: "image/png", Data: page.PNG})
	}
	return images
}

type pdfOpenArgs struct {
	Source *fileArgs `json:"source,omitzero"`
	DocID  string    `json:"doc_id,omitzero"`
	Pages  []int     `json:"render_pages,omitzero" max:"4"`
	Cursor string    `json:"cursor,omitzero"`
}

func pdfOpenTool(pdfs *pdf.Service) tool.Tool {
	return tool.New(tool.Spec[pdfOpenArgs, pdf.Description]{
		Name: "pdf_open", Title: "Open a PDF",
		Description: "Opens source for filling, or shows doc_id again. Gives labelled fields, and the image and text of render_pages (default [1]). " +
			"rect is [left,bottom,right,top] in points from the page's bottom left.",
		Toolset: access.PDFTools, Scope: access.PDFWrite, Hints: tool.Hints{OpenWorld: true}, Uploads: true,
		Run: func(ctx context.Context, p access.Principal, in pdfOpenArgs) (pdf.Description, error) {
			ask := pdf.Opening{DocID: in.DocID, Cursor: in.Cursor, Pages: in.Pages}
			if in.Source != nil && *in.Source != (fileArgs{}) {
				ask.Source = new(document.Source(*in.Source))
			}
			return pdfs.Open(ctx, p, ask)
		},
		Images: func(d pdf.Description) []tool.Image { return pageImages(d.Images) },
	})
}

type pdfEditArgs struct {
	DocID string   `json:"doc_id"`
	Ops   []pdf.Op `json:"ops" min:"1" max:"500"`
	Pages []int    `json:"render_pages,omitzero" max:"4"`
}

func pdfEditTool(pdfs *pdf.Service) tool.Tool {
	return tool.New(tool.Spec[pdfEditArgs, pdf.Edited]{
		Name: "pdf_edit", Title: "Fill a PDF",
		Description: "Applies all ops or none: set_field {name,value}, add_text {page,x,y,text} from its baseline, remove_text {text_id}. A checkbox takes true or false.",
		Toolset:     access.PDFTools, Scope: access.PDFWrite, Hints: tool.Hints{Destructive: true},
		Run: func(ctx context.Context, p access.Principal, in pdfEditArgs) (pdf.Edited, error) {
			return pdfs.Edit(ctx, p, in.DocID, in.Ops, in.Pages)
		},
		Images: func(e pdf.Edited) []tool.Image { return pageImages(e.Images) },
	})
}

func pdfRequestSignatureTool(pdfs *pdf.Service) tool.Tool {
	return tool.New(tool.Spec[pdf.Asking, pdf.Requested]{
		Name: "pdf_request_signature", Title: "Ask for a signature",
		Description: "Locks the PDF and gives a link where the user signs; you cannot. A repeat reports the state. " +
			"A place is field_name, or the bottom left of a 180x32 stamp. The user fills signer_fields unseen.",
		Toolset: access.PDFTools, Scope: access.PDFWrite, Meta: tool.ShownIn(tool.SigningView),
		Run: pdfs.RequestSignature,
	})
}

type pdfExportArgs struct {
	DocID       string          `json:"doc_id"`
	Destination pdf.Destination `json:"destination"`
}

func pdfExportTool(pdfs *pdf.Service) tool.Tool {
	return tool.New(tool.Spec[pdfExportArgs, pdf.Exported]{
		Name: "pdf_export", Title: "Deliver a PDF",
		Description: "Attaches the PDF to a draft, files it on a record, or gives a download link.",
		Toolset:     access.PDFTools, Scope: access.PDFWrite, Hints: tool.Hints{Idempotent: true, OpenWorld: true},
		Run: func(ctx context.Context, p access.Principal, in pdfExportArgs) (pdf.Exported, error) {
			return pdfs.Export(ctx, p, in.DocID, in.Destination)
		},
	})
}
