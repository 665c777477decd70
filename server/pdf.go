package server

import (
	"errors"
	"fmt"
	"path/filepath"
	"time"

	"github.com/google/uuid"

	"github.com/postern-mcp/postern/internal/base/pdfengine/seal"
	"github.com/postern-mcp/postern/internal/base/pdfengine/typeset"
	"github.com/postern-mcp/postern/internal/pdf"
	"github.com/postern-mcp/postern/internal/tenant/access"
	"github.com/postern-mcp/postern/web"
)

// PDFConfig is the settings for PDF forms.
type PDFConfig struct {
	PDFFonts    []string `env:"POSTERN_PDF_FONTS"`
	PDFSealCert string   `env:"POSTERN_PDF_SEAL_CERT"`
	PDFSealKey  string   `env:"POSTERN_PDF_SEAL_KEY"`
	// PDFSeal is made from the two above, and is nil without them.
	PDFSeal *seal.Seal `env:"-"`
}

func (c *PDFConfig) settlePDF() (err error) {
	if err := c.settleFonts(); err != nil {
		return fmt.Errorf("POSTERN_PDF_FONTS: %w", err)
	}
	switch {
	case c.PDFSealCert == "" && c.PDFSealKey == "":
		return nil
	case c.PDFSealCert == "" || c.PDFSealKey == "":
		return errors.New("POSTERN_PDF_SEAL_CERT and POSTERN_PDF_SEAL_KEY must be set together")
	}
	if c.PDFSeal, err = seal.Load(c.PDFSealCert, c.PDFSealKey); err != nil {
		return fmt.Errorf("POSTERN_PDF_SEAL_CERT and POSTERN_PDF_SEAL_KEY: %w", err)
	}
	if !c.PDFSeal.ValidAt(time.Now()) {
		return errors.New("POSTERN_PDF_SEAL_CERT has expired, or is not valid yet")
	}
	return nil
}

// settleFonts makes the paths absolute, as the engine works in another directory.
func (c *PDFConfig) settleFonts() (err error) {
	for i, path := range c.PDFFonts {
		if c.PDFFonts[i], err = filepath.Abs(path); err != nil {
			return err
		}
	}
	fonts, err := typeset.Open(c.PDFFonts)
	if err != nil {
		return err
	}
	return fonts.Close()
}

func (s *Server) openPDFs() (err error) {
	sealer := s.Config.PDFSeal
	if sealer == nil {
		if sealer, err = seal.Derive(s.Config.Secret.Derive("pdf seal")[0], "Postern seal (self-signed)"); err != nil {
			return err
		}
	}
	s.PDFs = pdf.New(pdf.Config{DB: s.DB, Engine: s.pdfs, Seal: sealer, Documents: s.Documents, Drafts: s.Drafts, LinkTo: s.signingLink})
	return nil
}

func (s *Server) signingLink(workspace access.Workspace, id uuid.UUID) string {
	return s.link(web.SigningPath(workspace.Slug, id))
}
