package main

import (
	"context"
	"fmt"
	"io"
	"os"
	"slices"

	"github.com/postern-mcp/postern/internal/base/fault"
	"github.com/postern-mcp/postern/internal/tenant/access"
	"github.com/postern-mcp/postern/internal/workspace/sheet"
	"github.com/postern-mcp/postern/internal/workspace/transfer"
	"github.com/postern-mcp/postern/server"
)

type importCommand struct {
	inWorkspace

	Object string `required:"" placeholder:"NAME" help:"The object to import into, such as contacts."`
	File   string `arg:"" help:"The CSV file, or - for standard input."`

	Match         string            `placeholder:"ATTR" help:"The unique attribute, or id, by which a row finds the record to update. The default is the first in the file; none makes every row a new record."`
	Map           []string          `sep:"none" placeholder:"RULE" help:"Place a column (\"Work Email=email\"), join two (\"First Name+Last Name=name\"), skip one (\"Fax=skip\") or all that have no place (\"*=skip\"), or choose an option (\"stage[Closed Won]=won\"). Repeatable."`
	CreateRelated bool              `help:"Create the records that a relation names and that do not exist."`
	Currency      string            `placeholder:"CODE" help:"The currency of amounts that name none, such as EUR."`
	DateOrder     sheet.DateOrder   `placeholder:"ORDER" help:"dmy, mdy or ymd, for dates such as 03/04/2026 when the file does not settle it."`
	DecimalMark   sheet.DecimalMark `placeholder:"MARK" help:"point or comma, for numbers such as 1,234 when the file does not settle it."`
	TimeZone      string            `placeholder:"ZONE" help:"The zone of times that have no offset, such as Europe/Berlin."`
	DryRun        bool              `help:"Check and count every row, and store nothing."`
}

func (c importCommand) Run(ctx context.Context) error {
	mapping, err := transfer.ParseMap(c.Map)
	if err != nil {
		return withFlag(err)
	}
	mapping.Match, mapping.CreateRelated = c.Match, c.CreateRelated
	mapping.Currency, mapping.DateOrder, mapping.DecimalMark, mapping.TimeZone = c.Currency, c.DateOrder, c.DecimalMark, c.TimeZone

	file := os.Stdin
	if c.File != "-" {
		if file, err = os.Open(c.File); err != nil {
			return err
		}
		defer file.Close()
	}
	return c.asOperator(ctx, func(s *server.Server, operator access.Principal) error {
		ctx, erase := showProgress(ctx)
		result, err := s.Transfer.Import(ctx, operator, transfer.Import{Object: c.Object, File: file, Mapping: mapping, DryRun: c.DryRun})
		erase()
		if err != nil {
			return withFlag(err)
		}
		_, err = fmt.Println(result)
		return err
	})
}

// withFlag adds to a refusal the flag that would settle it, if there is one.
func withFlag(err error) error {
	flags := []string{
		transfer.MapSetting, transfer.MatchSetting,
		sheet.CurrencySetting, sheet.DateOrderSetting, sheet.DecimalMarkSetting, sheet.TimeZoneSetting,
	}
	if refusal, ok := fault.As(err); ok && slices.Contains(flags, refusal.Field) {
		return fmt.Errorf("%w (--%s)", err, refusal.Field)
	}
	return err
}

type exportCommand struct {
	inWorkspace

	Object string `required:"" placeholder:"NAME" help:"The object to export, such as contacts."`
}

func (c exportCommand) Run(ctx context.Context) error {
	return c.asOperator(ctx, func(s *server.Server, operator access.Principal) error {
		ctx, erase := showProgress(ctx)
		file, err := s.Transfer.Export(ctx, operator, c.Object)
		erase()
		if err != nil {
			return err
		}
		defer file.Close()
		_, err = io.Copy(os.Stdout, file)
		return err
	})
}
