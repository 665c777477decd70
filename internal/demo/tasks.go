package demo

import (
	"context"
	"time"

	"github.com/postern-mcp/postern/internal/suite/task"
	"github.com/postern-mcp/postern/internal/suite/team"
	"github.com/postern-mcp/postern/internal/tenant/access"
)

// addTasks fills a week, in which an assistant has filed some tasks and moved one.
func (s *seeder) addTasks(ctx context.Context) error {
	assistant, err := s.Credentials.Authenticate(ctx, s.made.Key)
	if err != nil {
		return err
	}
	inDays := func(days int) string { return time.Now().AddDate(0, 0, days).Format(time.DateOnly) }
	customer, owner, member := s.firm.customers[0].name, s.firm.owner, s.firm.member
	var made []task.Task
	for _, t := range []struct {
		by                                         access.Principal
		title, project, assignee, due, description string
		priority                                   task.Priority
	}{
		{assistant, "Send " + customer + " the revised quote", "Renewals", member, inDays(3), "They want to start a month early.\n\n- Keep the term at twelve months\n- Same prices as last year", task.High},
		{s.owner, "Book the quarterly review with " + customer, "Renewals", owner, inDays(-4), "", task.Medium},
		{s.owner, "Approve the spring price list", "Operations", owner, inDays(-1), "", task.Urgent},
		{assistant, "Chase the two invoices that are over 45 days", "Operations", owner, inDays(2), "", task.Medium},
		{s.member, "Write a checklist for onboarding a customer", "Operations", member, inDays(12), "", task.Low},
		{s.member, "Find a venue for the team day", "", "", "", "", task.Low},
	} {
		created, err := s.Tasks.Create(ctx, t.by, task.Patch{
			Title: &t.title, Project: &t.project, Assignee: &t.assignee, Due: &t.due, Description: &t.description, Priority: t.priority, CreateProject: true,
		}, "")
		if err != nil {
			return err
		}
		made = append(made, created)
	}
	if _, err := s.Tasks.AddComment(ctx, s.member, made[0].ID, "They need it before their board meets, so sooner is better.", ""); err != nil {
		return err
	}
	if _, err := s.Tasks.Update(ctx, assistant, made[0].ID, task.Patch{Due: new(inDays(1)), Priority: task.Urgent}); err != nil {
		return err
	}
	_, err = s.Tasks.Update(ctx, s.owner, made[1].ID, task.Patch{Status: task.Completed})
	return err
}

func (s *seeder) addTeams(ctx context.Context) error {
	for _, draft := range []team.Draft{
		{Name: "Sales", Description: "Quotes, renewals and new customers.", Members: []string{s.firm.owner, s.firm.member}},
		{Name: "Support", Description: "First to answer when a customer has a fault.", Members: []string{s.firm.member}},
	} {
		if _, err := s.Teams.Create(ctx, s.owner, draft, ""); err != nil {
			return err
		}
	}
	return nil
}
