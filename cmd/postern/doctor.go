package main

import (
	"context"
	"fmt"
	"os"
	"strings"
	"text/tabwriter"

	"github.com/dustin/go-humanize/english"

	"github.com/postern-mcp/postern/server"
)

type doctorCommand struct{}

func (doctorCommand) Run(ctx context.Context) error {
	config, err := server.LoadConfig(os.Environ())
	if err != nil {
		return err
	}
	table, problems := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0), 0
	for _, finding := range server.Examine(ctx, config, newLog(config)) {
		verdict, text := "ok", finding.Detail
		if finding.Problem != nil {
			verdict, text, problems = "MEND", strings.Join(strings.Fields(finding.Problem.Error()), " "), problems+1
		}
		_, _ = fmt.Fprintf(table, "%s\t%s\t%s\n", verdict, finding.Subject, text) // Flush reports a failure
	}
	if err := table.Flush(); err != nil || problems == 0 {
		return err
	}
	return fmt.Errorf("%s to mend", english.Plural(problems, "thing", ""))
}
