package transfer

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/google/uuid"

	"github.com/postern-mcp/postern/internal/base/fault"
	"github.com/postern-mcp/postern/internal/workspace/record"
	"github.com/postern-mcp/postern/internal/workspace/sheet"
)

const (
	// flagPrefix marks a refusal's Next as a setting. Field cannot, because the record service puts attributes there.
	flagPrefix = "--"
	shownLines = 10
)

// Result says what an import did or, after a dry run or with Problems, would have done.
type Result struct {
	DryRun bool `json:"dry_run"`
	// Rows is the number of data rows in the file.
	Rows      int `json:"rows"`
	Created   int `json:"created"`
	Updated   int `json:"updated"`
	Unchanged int `json:"unchanged"`
	// Related counts the records that were made for relations to name.
	Related int `json:"related"`
	// Batch names what was stored, so that it can be undone.
	Batch uuid.UUID `json:"batch,omitzero"`
	// Match is what rows were matched on, as in a Mapping.
	Match   string   `json:"match"`
	Columns []Column `json:"columns"`
	// Choices are the first values that are not options as they stand, each with its option if it has one.
	Choices []OptionRule `json:"choices,omitempty"`
	// Notes are the lines that are not part of the table.
	Notes  []sheet.Note `json:"notes,omitempty"`
	Sample Sample       `json:"sample"`
	// Problems are what is wrong with the BadRows. If there are any, nothing was stored.
	Problems []Problem `json:"problems,omitempty"`
	BadRows  int       `json:"bad_rows,omitzero"`
	// Stopped is set if the import gave up at record.MaxProblems bad rows, so that the counts are short.
	Stopped bool `json:"stopped,omitzero"`
}

// Sample is the first rows as they were read.
type Sample struct {
	Labels []string    `json:"labels"`
	Rows   []SampleRow `json:"rows"`
}

// SampleRow has the start of a value for each of its Sample's labels.
type SampleRow struct {
	Line   int      `json:"line"`
	Values []string `json:"values"`
}

// Problem is one thing wrong with some rows.
type Problem struct {
	Lines []int `json:"lines"`
	// Message describes the first of the lines.
	Message string `json:"message"`
	// Flag is the flag of postern import that would settle it, if one would.
	Flag string `json:"flag,omitzero"`

	cause string
}

// inColumn says which column a cell's refusal is about.
func inColumn(header string, refusal *fault.Error) *fault.Error {
	placed := fault.New(refusal.Code, "%s: %s", sheet.Excerpt(header), refusal.Message).On(header)
	if refusal.Field != "" {
		placed.Next = flagPrefix + refusal.Field
	}
	return placed
}

func (r Result) with(imported record.Imported) Result {
	r.Created, r.Updated, r.Unchanged, r.Related = imported.Created, imported.Updated, imported.Unchanged, imported.Related
	r.Stopped, r.Batch = imported.Stopped, imported.Batch
	return r
}

// blame adds a bad row to the problems that it shares with others.
func (r *Result) blame(line int, reasons []*fault.Error) {
	r.BadRows++
	for _, reason := range reasons {
		problem := problemOf(reason)
		i := slices.IndexFunc(r.Problems, func(other Problem) bool { return other.cause == problem.cause })
		if i < 0 {
			i, r.Problems = len(r.Problems), append(r.Problems, problem)
		}
		r.Problems[i].Lines = append(r.Problems[i].Lines, line)
	}
}

// problemOf gives one cause to all the rows that one setting would mend.
func problemOf(reason *fault.Error) Problem {
	switch {
	case strings.HasPrefix(reason.Next, flagPrefix):
		return Problem{Message: reason.Message, Flag: reason.Next, cause: reason.Field + reason.Next}
	case reason.Code == fault.ValueInvalid && reason.Next == "search": // a relation that found nothing
		message := reason.Message + " Add it first, or have the import create missing related records."
		return Problem{Message: message, Flag: flagPrefix + CreateRelatedSetting, cause: reason.Field + reason.Next}
	default:
		return Problem{Message: reason.Error(), cause: reason.Error()}
	}
}

// Setting returns the name of the problem's Flag, or "".
func (p Problem) Setting() string {
	setting, _, _ := strings.Cut(strings.TrimPrefix(p.Flag, flagPrefix), " ")
	return setting
}

// Where names the problem's lines, as in "Lines 2, 5 and 9".
func (p Problem) Where() string {
	var parts []string
	for _, line := range p.Lines[:min(len(p.Lines), shownLines)] {
		parts = append(parts, strconv.Itoa(line))
	}
	if more := len(p.Lines) - shownLines; more > 0 {
		parts = append(parts, fmt.Sprintf("%d more", more))
	}
	last := len(parts) - 1
	if last == 0 {
		return "Line " + parts[0]
	}
	return "Lines " + strings.Join(parts[:last], ", ") + " and " + parts[last]
}

// Skipped returns the names of the columns that were left out.
func (r Result) Skipped() []string {
	var names []string
	for _, column := range r.Columns {
		if column.IsSkipped() {
			names = append(names, column.Name)
		}
	}
	return names
}

func (r Result) refusal() error {
	if len(r.Problems) == 0 {
		return nil
	}
	var text strings.Builder
	fmt.Fprintf(&text, "Nothing was imported. Bad rows: %d of %d.", r.BadRows, r.Rows)
	if r.Stopped {
		text.WriteString(" The rest were not checked.")
	}
	for _, problem := range r.Problems {
		fmt.Fprintf(&text, "\n%s: %s", problem.Where(), problem.Message)
		if problem.Flag != "" {
			fmt.Fprintf(&text, " (%s)", problem.Flag)
		}
	}
	return invalid("%s", text.String())
}

// String reports an import that was not refused, in a few lines for a terminal.
func (r Result) String() string {
	var text strings.Builder
	if r.DryRun {
		text.WriteString("Dry run, nothing was stored. ")
	}
	fmt.Fprintf(&text, "%d created, %d updated, %d unchanged.", r.Created, r.Updated, r.Unchanged)
	if r.Related > 0 {
		fmt.Fprintf(&text, "\nRelated records created: %d.", r.Related)
	}
	for _, column := range r.Columns {
		if !column.IsSkipped() && keyOf(column.Name) != keyOf(column.Target) {
			fmt.Fprintf(&text, "\nColumn %q went to %s.", column.Name, column.Target)
		}
	}
	for _, choice := range r.Choices {
		fmt.Fprintf(&text, "\nIn %s, %q was read as %s.", choice.Attribute, choice.Value, choice.Option)
	}
	if skipped := r.Skipped(); len(skipped) > 0 {
		fmt.Fprintf(&text, "\nColumns skipped: %s.", strings.Join(skipped, ", "))
	}
	for _, note := range r.Notes {
		fmt.Fprintf(&text, "\nLine %d is not part of the table: %q.", note.Line, note.Text)
	}
	return text.String()
}
