package demo

import (
	"context"
	"fmt"

	"github.com/postern-mcp/postern/internal/tenant/access"
	"github.com/postern-mcp/postern/internal/tenant/credential"
	"github.com/postern-mcp/postern/internal/tenant/event"
	"github.com/postern-mcp/postern/internal/webhook"
)

// AddWebhook gives a workspace's owner a webhook to url, with a test event on its way.
func AddWebhook(ctx context.Context, services Services, workspace Workspace, url string) error {
	owner, err := services.Credentials.Authenticate(ctx, workspace.Key)
	if err != nil {
		return err
	}
	owner.Credential = nil // as if signed in
	key, err := services.Credentials.CreateKey(ctx, owner, credential.NewKey{
		Name: "Team dashboard", Scopes: []access.Scope{access.WorkspaceRead, access.TasksRead, access.WebhooksWrite},
	})
	if err != nil {
		return err
	}
	made, err := services.Webhooks.Add(ctx, owner, key.ID, webhook.Request{URL: url, Types: []event.Type{event.ImportCompleted, event.TaskCompleted}})
	if err != nil {
		return fmt.Errorf("add the sample webhook: %w", err)
	}
	return services.Webhooks.SendTest(ctx, owner, made.ID)
}
