package main

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/postern-mcp/postern/jobs"
	"github.com/postern-mcp/postern/server"
)

const backlogsShown = 20

type jobsCommand struct{}

func (jobsCommand) Run(ctx context.Context) error {
	return withServer(ctx, server.ToAdminister, func(s *server.Server) error {
		report, err := jobs.ReadReport(ctx, s.DB)
		if err != nil {
			return err
		}
		backlogs, err := s.Webhooks.Backlogs(ctx, backlogsShown)
		if err != nil {
			return err
		}
		tables := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
		printReport(tables, report)
		if len(backlogs) > 0 {
			fmt.Fprintln(tables, "\nWEBHOOK\tWORKSPACE\tDUE\tTO RETRY\tGIVEN UP\tDISABLED")
		}
		for _, b := range backlogs {
			fmt.Fprintf(tables, "%s\t%s\t%d\t%d\t%d\t%s\n", b.Host, b.Workspace, b.Due, b.Retry, b.GivenUp, cmp.Or(b.Disabled, "-"))
		}
		return tables.Flush()
	})
}

func printReport(out io.Writer, report jobs.Report) {
	fmt.Fprintln(out, "QUEUE\tWAITING\tRUNNING\tSCHEDULED\tTO RETRY\tGIVEN UP\tLONGEST WAIT")
	for _, q := range report.Queues {
		wait := "-"
		if q.WaitingSince != nil {
			wait = max(time.Since(*q.WaitingSince), 0).Round(time.Second).String()
		}
		fmt.Fprintf(out, "%s\t%d\t%d\t%d\t%d\t%d\t%s\n", q.Queue, q.Waiting, q.Running, q.Later, q.Retry, q.GivenUp, wait)
	}
	if len(report.Failures) > 0 {
		fmt.Fprintln(out, "\nFAILED JOB\tKIND\tATTEMPT\tAT\tERROR")
	}
	for _, f := range report.Failures {
		fmt.Fprintf(out, "%d\t%s\t%d of %d\t%s\t%.200s\n", f.ID, f.Kind, f.Attempt, f.MaxAttempts, f.At.Format(time.RFC3339), strings.Join(strings.Fields(f.Error), " "))
	}
}
