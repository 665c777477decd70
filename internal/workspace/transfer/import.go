package transfer

import (
	"context"
	"io"
	"iter"
	"slices"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/postern-mcp/postern/internal/base/db"
	"github.com/postern-mcp/postern/internal/base/fault"
	"github.com/postern-mcp/postern/internal/tenant/access"
	"github.com/postern-mcp/postern/internal/workspace/record"
	"github.com/postern-mcp/postern/internal/workspace/sheet"
)

const sampleRows = 5

// Import is one CSV file for one object.
type Import struct {
	Object string
	// File is read several times, so one that cannot seek, such as a pipe, is copied to a temporary file first.
	File    io.Reader
	Mapping Mapping
	// DryRun does everything but keep the result.
	DryRun bool

	beforeCommit func(*db.Tx, Result) error
}

// Import stores every row of a file or none. A file with bad rows is refused, in a dry run too:
// the error names them by line, and the Result beside it holds them with whatever else was learnt.
// A refusal's Field, if it has one, names the setting to change.
func (s *Service) Import(ctx context.Context, p access.Principal, request Import) (Result, error) {
	object, err := s.Destination(ctx, p, request.Object)
	if err != nil {
		return Result{}, err
	}
	file, release, err := seekable(request.File)
	if err != nil {
		return Result{}, err
	}
	defer release()
	announce(ctx, Progress{Stage: Reading})
	plan, err := newPlan(object, file, request.Mapping)
	if err != nil {
		return Result{}, err
	}
	return s.run(ctx, p, plan, request)
}

// Destination returns the named object, if p may import into it.
func (s *Service) Destination(ctx context.Context, p access.Principal, objectName string) (*record.Object, error) {
	object, err := s.records.Object(ctx, p, objectName)
	if err != nil {
		return nil, err
	}
	if !p.Can(access.Create, object.Name) && !p.Can(access.Update, object.Name) {
		return nil, access.Denied(access.Create, object.Name)
	}
	return object, nil
}

func (s *Service) run(ctx context.Context, p access.Principal, plan *plan, request Import) (Result, error) {
	result := Result{DryRun: request.DryRun, Rows: plan.sheet.Len, Columns: plan.columns, Notes: plan.sheet.Notes}
	if err := plan.bind(); err != nil {
		return result, err
	}
	var err error
	if result.Choices, err = plan.observe(counter(ctx, Reading, result.Rows)); err != nil {
		return result, err
	}
	if result.Match, err = plan.check(); err != nil {
		return result, err
	}

	batch := record.Import{
		Object: plan.object.Name, CreateRelated: plan.mapping.CreateRelated, DryRun: request.DryRun,
		Rows: counted(ctx, plan.rows(&result.Sample), result),
	}
	if result.Match != NoMatch {
		batch.Match = result.Match
	}
	if request.beforeCommit != nil {
		batch.BeforeCommit = func(tx *db.Tx, imported record.Imported) error {
			return request.beforeCommit(tx, result.with(imported))
		}
	}
	announce(ctx, Progress{Stage: Waiting})
	imported, err := s.records.Import(ctx, p, batch)
	if err != nil {
		return result, err
	}
	result = result.with(imported)
	for _, bad := range imported.Problems {
		result.blame(bad.Line, append([]*fault.Error{bad.Reason}, plan.moreRefusals[bad.Line]...))
	}
	return result, result.refusal()
}

// counted reports how many of the rows the record service has taken.
func counted(ctx context.Context, rows iter.Seq2[record.ImportRow, error], of Result) iter.Seq2[record.ImportRow, error] {
	stage := Storing
	if of.DryRun {
		stage = Checking
	}
	return func(yield func(record.ImportRow, error) bool) {
		count := counter(ctx, stage, of.Rows)
		for row, err := range rows {
			if count(); !yield(row, err) {
				return
			}
		}
		announce(ctx, Progress{Stage: Finishing})
	}
}

// observe shows whole columns to the fields that need them, and returns the values that are not options.
func (p *plan) observe(count func()) ([]OptionRule, error) {
	fields := slices.DeleteFunc(slices.Clone(p.fields), func(f *field) bool { return !f.needsEvidence() })
	if len(fields) == 0 {
		return nil, nil
	}
	for row, err := range p.sheet.Rows() {
		if err != nil {
			return nil, err
		}
		count()
		for _, f := range fields {
			if row.Flaw == nil {
				f.observe(row)
			}
		}
	}
	var choices []OptionRule
	for _, f := range fields {
		if f.options != nil {
			choices = append(choices, f.options.choices...)
		}
	}
	return choices, nil
}

// rows reads the file for the record service, and keeps the first good rows in sample.
func (p *plan) rows(sample *Sample) iter.Seq2[record.ImportRow, error] {
	for _, f := range p.fields {
		sample.Labels = append(sample.Labels, f.attribute.Label)
	}
	return func(yield func(record.ImportRow, error) bool) {
		for row, err := range p.sheet.Rows() {
			converted := record.ImportRow{Line: row.Line, Refusal: row.Flaw}
			if err == nil && row.Flaw == nil {
				converted, err = p.convert(row)
			}
			if converted.Data != nil && len(sample.Rows) < sampleRows {
				sample.Rows = append(sample.Rows, p.show(converted))
			}
			if !yield(converted, err) || err != nil {
				return
			}
		}
	}
}

// convert leaves an empty cell out, so that an update leaves its attribute alone.
func (p *plan) convert(row sheet.Row) (record.ImportRow, error) {
	data := make(record.Values, len(p.fields)+1)
	if id := p.sources[ID].text(row.Cells); id != "" {
		data[record.MatchID], _ = jsontext.AppendQuote(nil, id) // a sheet is valid UTF-8
	}
	var refusals []*fault.Error
	for _, f := range p.fields {
		value, err := f.read(row.Cells)
		switch refusal, refused := fault.As(err); {
		case refused:
			refusals = append(refusals, inColumn(f.header, refusal))
		case err != nil:
			return record.ImportRow{}, err
		case value != nil:
			data[f.attribute.Name] = value
		}
	}
	if len(refusals) == 0 {
		return record.ImportRow{Line: row.Line, Data: data}, nil
	}
	if len(p.moreRefusals) < record.MaxProblems {
		p.moreRefusals[row.Line] = refusals[1:]
	}
	return record.ImportRow{Line: row.Line, Refusal: refusals[0]}, nil
}

func (p *plan) show(row record.ImportRow) SampleRow {
	shown := SampleRow{Line: row.Line}
	for _, f := range p.fields {
		a, value := f.attribute, row.Data[f.attribute.Name]
		if a.IsLink() {
			a = &record.Attribute{Name: a.Name, Type: record.Text} // still names, not yet links
		}
		shown.Values = append(shown.Values, sheet.Excerpt(record.Record{Values: record.Values{a.Name: value}}.Text(a)))
	}
	return shown
}
