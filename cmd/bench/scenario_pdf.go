package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"golang.org/x/sync/errgroup"

	"github.com/postern-mcp/postern/internal/base/pdfengine/acroform"
	"github.com/postern-mcp/postern/internal/base/pdfengine/pdftest"
	"github.com/postern-mcp/postern/internal/pdf"
)

const filledFields = 30

// pdfForms sets opening and filling a form against pdftoppm drawing its first page, and lists tools while a slow page is drawn.
func pdfForms(ctx context.Context, b *bench) error {
	s, err := b.newSite(ctx)
	if err != nil {
		return err
	}
	c := client{s.postern, s.key, modern}
	if err := b.openAndFill(ctx, c); err != nil {
		return err
	}
	return b.listBesideARender(ctx, c)
}

// benchForm returns the IRS 1040 from the folder of real forms that the tests use, or else a plain form with as many fields.
func benchForm() (name string, file []byte, err error) {
	if dir := os.Getenv("POSTERN_TEST_CORPUS"); dir != "" {
		file, err := os.ReadFile(filepath.Join(dir, "pdf", "irs-1040-2025.pdf")) //nolint:gosec // whoever runs the benchmark names it
		return "The IRS 1040", file, err
	}
	var page pdftest.Page
	for i := range 200 {
		x, y := 20+i%4*145, 760-i/4*15
		page.Content += pdftest.At(x, y+2, fmt.Sprint("Line ", i))
		page.Annotations = append(page.Annotations, pdftest.Widget(fmt.Sprint("f", i), x+50, y, 85, 13, "/FT /Tx"))
	}
	return "A generated form of 200 fields (set POSTERN_TEST_CORPUS for the IRS 1040)", pdftest.File{Pages: []pdftest.Page{page}}.Bytes(), nil
}

func opening(c client, file []byte, into *pdf.Description) *request {
	arguments := fmt.Sprintf(`{"source":{"filename":"form.pdf","data_base64":%s}}`, encode(file))
	return c.call("pdf_open", arguments, func(content jsontext.Value) error {
		*into = pdf.Description{}
		if err := json.Unmarshal(content, into); err != nil || len(into.Images) != 1 {
			return fmt.Errorf("no picture in %.300s", content)
		}
		return nil
	})
}

func filling(c client, form pdf.Description) *request {
	var ops []pdf.Op
	var want []pdf.Field
	for _, f := range form.Fields {
		if f.Type == acroform.Text && f.MaxLength == 0 && len(ops) < filledFields {
			value := fmt.Sprint("Żak ", len(ops))
			ops, want = append(ops, pdf.Op{Op: "set_field", Name: f.Name, Value: encode(value)}), append(want, pdf.Field{Name: f.Name, Type: f.Type, Value: value})
		}
	}
	return c.call("pdf_edit", fmt.Sprintf(`{"doc_id":%q,"ops":%s}`, form.DocID, encode(ops)), func(content jsontext.Value) error {
		var edited pdf.Edited
		if err := json.Unmarshal(content, &edited); err != nil || edited.Applied != filledFields {
			return fmt.Errorf("not %d edits: %.300s", filledFields, content)
		}
		return equalTo(encode(want))(encode(edited.Fields))
	})
}

func pdftoppm(file []byte) *side {
	return &side{name: "pdftoppm", do: func(ctx context.Context, _ int) error {
		cmd := exec.CommandContext(ctx, "pdftoppm", "-png", "-r", fmt.Sprint(pdf.DPI), "-f", "1", "-l", "1", "-")
		cmd.Stdin = bytes.NewReader(file)
		picture, err := cmd.Output()
		if err == nil && !bytes.HasPrefix(picture, []byte("\x89PNG")) {
			err = errors.New("pdftoppm made no PNG")
		}
		return err
	}}
}

func (b *bench) openAndFill(ctx context.Context, c client) error {
	name, file, err := benchForm()
	if err != nil {
		return err
	}
	t := &table{
		title:   "Opening and filling a PDF",
		note:    fmt.Sprintf("%s, with a warm child. The time is the median as a client sees it. Both sides draw page 1 at %d dpi.", name, pdf.DPI),
		columns: []string{"", "µs", "Times pdftoppm", "Target"},
	}
	if _, err := exec.LookPath("pdftoppm"); err != nil {
		t.note = "Not measured: pdftoppm is not on PATH."
		return b.print(t)
	}
	var form, other pdf.Description
	if err := opening(c, file, &form).send(ctx); err != nil {
		return err
	}
	fill := filling(c, form)
	if err := fill.send(ctx); err != nil { // an edited session outlasts those that are opened after it
		return err
	}
	costs, err := b.compare(ctx, "pdf", 1, pdftoppm(file), cycling("open", c.server, opening(c, file, &other)), cycling("fill", c.server, fill))
	if err != nil {
		return err
	}
	t.add("`pdftoppm`", micros(costs[0].latency), "", "")
	for i, row := range []struct {
		name  string
		limit float64
	}{{"`pdf_open`, with the page's image", 1}, {fmt.Sprintf("`pdf_edit` of %d fields", filledFields), 3}} {
		times := ratio(costs[i+1].latency, costs[0].latency)
		t.add(row.name, micros(costs[i+1].latency), fmt.Sprintf("%.2f", times), atMost(times, row.limit))
	}
	return b.print(t)
}

func slowPage(curves int) []byte {
	random := rand.New(rand.NewPCG(1, 1)) //nolint:gosec // the same drawing each time
	var drawing strings.Builder
	for range curves {
		at := func() string { return fmt.Sprint(random.IntN(612), " ", random.IntN(792), " ") }
		drawing.WriteString(at() + "m " + at() + at() + at() + "c S\n")
	}
	return pdftest.File{Pages: []pdftest.Page{{Content: drawing.String()}}}.Bytes()
}

func p99(latencies []time.Duration) time.Duration {
	slices.Sort(latencies)
	return latencies[len(latencies)*99/100]
}

func (b *bench) listBesideARender(ctx context.Context, c client) error {
	entries, err := catalogue()
	if err != nil {
		return err
	}
	lister := cycling("list", c.server, c.list(sameTools(encode(entries))))
	slow := opening(c, slowPage(b.scaled(20_000)), new(pdf.Description))
	if err := b.warmUp(ctx, lister, 1); err != nil {
		return err
	}
	var usual, beside, renders []time.Duration
	for range b.Rounds {
		started := time.Now()
		group, rendering := errgroup.WithContext(ctx)
		rendering, rendered := context.WithCancel(rendering)
		group.Go(func() error { defer rendered(); return slow.send(ctx) })
		for more := true; more; more = rendering.Err() == nil {
			latencies, err := lister.load(ctx, 1, 0)
			if err != nil {
				return errors.Join(err, group.Wait())
			}
			beside = append(beside, latencies...)
		}
		if err := group.Wait(); err != nil {
			return err
		}
		renders = append(renders, time.Since(started))
		latencies, err := lister.load(ctx, 1, b.Round)
		if err != nil {
			return err
		}
		usual = append(usual, latencies...)
	}
	t := &table{
		title:   "Listing tools while a page is drawn",
		note:    fmt.Sprintf("One client lists tools, alone and while `pdf_open` draws a page that takes %.1f s.", median(renders).Seconds()),
		columns: []string{"", "p99 µs", "Target"},
	}
	t.add("Alone", micros(p99(usual)), "")
	t.add("Beside the render", micros(p99(beside)), atMost(ratio(p99(beside), p99(usual)), 2))
	return b.print(t)
}
