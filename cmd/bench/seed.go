package main

import (
	"context"
	"fmt"

	"github.com/postern-mcp/postern/internal/workspace/record"
	"github.com/postern-mcp/postern/internal/workspace/ref"
)

// create writes n records as the owner, and returns their references in order.
func (s *site) create(ctx context.Context, object string, n int, values func(i int) record.Values) ([]ref.Ref, error) {
	refs := make([]ref.Ref, 0, n)
	for len(refs) < n {
		batch := record.Write{Action: record.Create, Object: object}
		for i := len(refs); i < min(n, len(refs)+record.MaxBatch); i++ {
			batch.Items = append(batch.Items, record.Item{Data: values(i)})
		}
		written, err := s.Records.Write(ctx, s.owner, batch)
		if err == nil && len(written.Errors) > 0 {
			err = &written.Errors[0].Reason
		}
		if err != nil {
			return nil, fmt.Errorf("create %s: %w", object, err)
		}
		for _, stored := range written.Records {
			refs = append(refs, stored.ID)
		}
	}
	return refs, nil
}
