// Package popplertest has poppler and qpdf, which share no code with Postern, judge a PDF in a test.
// A test skips where they are missing, and fails for that when CI=true.
package popplertest

import (
	"bytes"
	"encoding/xml"
	"errors"
	"fmt"
	"image/png"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/postern-mcp/postern/internal/base/pdfengine/acroform"
)

// File is a PDF on disk.
type File struct {
	tb   testing.TB
	path string
}

// Of writes a PDF to a temporary file.
func Of(tb testing.TB, pdf []byte) File {
	tb.Helper()
	f := File{tb, filepath.Join(tb.TempDir(), "file.pdf")}
	if err := os.WriteFile(f.path, pdf, 0o600); err != nil {
		tb.Fatal(err)
	}
	return f
}

// run leaves the exit status to what the program says.
func (f File) run(program string, args ...string) (stdout, stderr string) {
	f.tb.Helper()
	var out, complaints strings.Builder
	cmd := exec.CommandContext(f.tb.Context(), program, args...)
	cmd.Stdout, cmd.Stderr = &out, &complaints
	if err := cmd.Run(); errors.Is(err, exec.ErrNotFound) && os.Getenv("CI") != "true" {
		f.tb.Skipf("this test needs %s", program)
	} else if _, ran := errors.AsType[*exec.ExitError](err); err != nil && !ran {
		f.tb.Fatal(err)
	}
	return out.String(), complaints.String()
}

// Sound fails the test unless qpdf finds nothing wrong, and returns f.
func (f File) Sound() File {
	f.tb.Helper()
	if out, complaints := f.run("qpdf", "--check", f.path); complaints != "" || !strings.Contains(out, "No syntax or stream encoding errors") {
		f.tb.Errorf("qpdf --check:\n%s%s", out, complaints)
	}
	return f
}

// Through returns the file as qpdf writes it with some options.
func (f File) Through(options ...string) []byte {
	f.tb.Helper()
	out, complaints := f.run("qpdf", slices.Concat([]string{"--allow-weak-crypto"}, options, []string{f.path, "-"})...)
	if out == "" {
		f.tb.Fatalf("qpdf %v: %s", options, complaints)
	}
	return []byte(out)
}

// Signatures returns pdfsig's verdict on each signature, in order: "whole" if it is valid and
// covers the whole file, "earlier" if it is valid for an earlier revision, and otherwise "broken".
func (f File) Signatures() (verdicts []string) {
	f.tb.Helper()
	out, _ := f.run("pdfsig", "-nocert", f.path)
	for _, report := range strings.Split(out, "Signature #")[1:] {
		switch {
		case strings.Contains(report, "is not signed"):
		case !strings.Contains(report, "Signature is Valid") || !strings.Contains(report, "ETSI.CAdES.detached"):
			verdicts = append(verdicts, "broken")
		case strings.Contains(report, "Not total document signed"):
			verdicts = append(verdicts, "earlier")
		default:
			verdicts = append(verdicts, "whole")
		}
	}
	return verdicts
}

// Page is a page as poppler displays it.
type Page struct {
	// Words are in the order in which they are drawn.
	Words []acroform.Phrase
	// Ink returns how much of a box is not white, as the sum of its pixels' darkness.
	Ink        func(acroform.Rect) int
	Complaints string
}

// Page reads and draws a page.
func (f File) Page(number int) (p Page) {
	f.tb.Helper()
	only := []string{"-f", fmt.Sprint(number), "-l", fmt.Sprint(number), "-cropbox"}
	drawn, complaints := f.run("pdftoppm", append(only, "-r", "144", "-gray", "-png", f.path)...)
	picture, err := png.Decode(bytes.NewReader([]byte(drawn)))
	if p.Complaints = complaints; err != nil {
		f.tb.Fatalf("pdftoppm: %v %s", err, complaints)
	}
	height := float64(picture.Bounds().Dy()) / 2
	p.Ink = func(r acroform.Rect) (dark int) {
		for y := int(2 * (height - r.Top)); y < int(2*(height-r.Bottom)); y++ {
			for x := int(2 * r.Left); x < int(2*r.Right); x++ {
				gray, _, _, _ := picture.At(x, y).RGBA()
				dark += 0xff - int(gray>>8)
			}
		}
		return dark
	}

	var listing struct {
		Words []struct {
			Text   string  `xml:",chardata"`
			Left   float64 `xml:"xMin,attr"`
			Top    float64 `xml:"yMin,attr"`
			Right  float64 `xml:"xMax,attr"`
			Bottom float64 `xml:"yMax,attr"`
		} `xml:"body>doc>page>word"`
	}
	out, _ := f.run("pdftotext", append(only, "-raw", "-bbox", f.path, "-")...)
	if err := xml.Unmarshal([]byte(strings.Map(printable, out)), &listing); err != nil {
		f.tb.Fatalf("pdftotext: %v", err)
	}
	for _, w := range listing.Words {
		p.Words = append(p.Words, acroform.Phrase{Text: w.Text, Rect: acroform.Rect{Left: w.Left, Bottom: height - w.Bottom, Right: w.Right, Top: height - w.Top}})
	}
	return p
}

func printable(r rune) rune { return max(r, ' ') }

// Within returns the words that lie wholly in a box, give or take a point.
func (p Page) Within(box acroform.Rect) string {
	box = acroform.Rect{Left: box.Left - 1, Bottom: box.Bottom - 1, Right: box.Right + 1, Top: box.Top + 1}
	var words []string
	for _, w := range p.Words {
		if box.Union(w.Rect) == box {
			words = append(words, w.Text)
		}
	}
	return strings.Join(words, " ")
}

// Text returns all of the page's words.
func (p Page) Text() string {
	const far = 1e6
	return p.Within(acroform.Rect{Left: -far, Bottom: -far, Right: far, Top: far})
}
