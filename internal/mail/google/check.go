package google

import (
	"context"
	"errors"

	"github.com/postern-mcp/postern/internal/mail/backend"
)

// Check reports whether Google knows the client. It checks a client's secret before the grant,
// so a grant that does not exist is called invalid only if the id and secret are right.
func (c *Client) Check(ctx context.Context) error {
	if _, err := c.refresh(ctx, "postern-doctor"); !errors.Is(err, backend.ErrRevoked) {
		return err
	}
	return nil
}
