package record

import "context"

// IndexAll gives every object its late indexes. A table that was never analysed has a size of -1.
func (s *Service) IndexAll(ctx context.Context) error { return s.indexFrom(ctx, -1) }
