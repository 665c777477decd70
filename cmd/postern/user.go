package main

import (
	"context"
	"fmt"

	"github.com/postern-mcp/postern/server"
)

type userResetCommand struct {
	Email string `arg:"" help:"The user's email address."`
}

func (c userResetCommand) Run(ctx context.Context) error {
	return withServer(ctx, server.ToAdminister, func(s *server.Server) error {
		token, err := s.Accounts.Operator().IssueReset(ctx, c.Email)
		if err != nil {
			return err
		}
		return printResetLink(s, token)
	})
}

func printResetLink(s *server.Server, token string) error {
	note("This link sets their password, and works once:")
	_, err := fmt.Println(s.ResetLink(token))
	return err
}
