package transfer

import (
	"context"
	"fmt"
	"io"
	"slices"
	"strconv"

	"github.com/go-json-experiment/json"

	"github.com/postern-mcp/postern/internal/tenant/access"
	"github.com/postern-mcp/postern/internal/workspace/record"
	"github.com/postern-mcp/postern/internal/workspace/sheet"
)

// Export returns every record of the named object as CSV that Import reads back without
// a mapping. The file is whole before any of it is returned, so a failure leaves no
// part that looks like all, and a slow reader holds no transaction open. Close it after use.
func (s *Service) Export(ctx context.Context, p access.Principal, objectName string) (*File, error) {
	object, err := s.records.Object(ctx, p, objectName)
	if err != nil {
		return nil, err
	}
	total, err := s.count(ctx, p, object.Name)
	if err != nil {
		return nil, err
	}
	announce(ctx, Progress{Stage: Writing, Total: total})
	e := exporter{
		count:      counter(ctx, Writing, total),
		attributes: append(slices.Clone(object.Attributes), object.Attribute(record.CreatedAt), object.Attribute(record.UpdatedAt)),
		names:      map[*record.Attribute]names{},
	}
	for _, a := range object.Attributes {
		if a.IsLink() {
			if e.names[a], err = s.namesFor(ctx, p, a); err != nil {
				return nil, err
			}
		}
	}
	return spool(func(file io.Writer) error {
		w := sheet.NewWriter(file)
		if err := w.Write(e.header()); err != nil {
			return err
		}
		if err := s.records.Each(ctx, p, object.Name, func(r record.Record) error { return e.write(w, r) }); err != nil {
			return err
		}
		return w.Flush()
	})
}

func (s *Service) count(ctx context.Context, p access.Principal, object string) (int, error) {
	page, err := s.records.Query(ctx, p, record.Query{Object: object, Limit: 1})
	return page.Total, err
}

type exporter struct {
	count      func()
	attributes []*record.Attribute
	names      map[*record.Attribute]names
}

func (e exporter) header() []sheet.Cell {
	row := []sheet.Cell{sheet.Text(ID)}
	for _, a := range e.attributes {
		for _, t := range targetsOf(a) {
			row = append(row, sheet.Text(t.Name))
		}
	}
	return row
}

func (e exporter) write(w *sheet.Writer, r record.Record) error {
	e.count()
	row := append(make([]sheet.Cell, 0, 2*len(e.attributes)), sheet.Text(r.ID.String()))
	for _, a := range e.attributes {
		var err error
		if row, err = e.appendCells(row, r, a); err != nil {
			return fmt.Errorf("export %s of %s: %w", a.Name, r.ID, err)
		}
	}
	return w.Write(row)
}

// appendCells adds one cell for each of targetsOf(a).
func (e exporter) appendCells(row []sheet.Cell, r record.Record, a *record.Attribute) ([]sheet.Cell, error) {
	switch {
	case a.Type == record.Currency:
		money, err := valueOf[record.Money](r, a)
		return append(row, sheet.Decimal(money.Amount), sheet.Text(money.Currency)), err
	case a.Type == record.Location:
		place, err := valueOf[record.Place](r, a)
		return append(row, sheet.Text(place.Address), sheet.Text(place.City), sheet.Text(place.Region), sheet.Text(place.PostalCode),
			sheet.Text(place.Country), degreesCell(place.Latitude), degreesCell(place.Longitude)), err
	case a.Type == record.Number || a.Type == record.Rating:
		return append(row, sheet.Decimal(r.Text(a))), nil
	case a.IsLink():
		var texts []string
		for _, link := range r.Links(a) {
			texts = append(texts, e.names[a].write(link))
		}
		return append(row, textCell(a, texts)), nil
	default:
		return append(row, textCell(a, r.Texts(a))), nil
	}
}

func valueOf[T any](r record.Record, a *record.Attribute) (value T, err error) {
	if stored := r.Value(a); stored != nil {
		err = json.Unmarshal(stored, &value)
	}
	return value, err
}

func textCell(a *record.Attribute, texts []string) sheet.Cell {
	if len(texts) == 1 && !a.IsList() {
		return sheet.Text(texts[0])
	}
	return sheet.Text(sheet.JoinList(texts))
}

func degreesCell(degrees *float64) sheet.Cell {
	if degrees == nil {
		return sheet.Cell{}
	}
	return sheet.Decimal(strconv.FormatFloat(*degrees, 'f', -1, 64))
}
