package audit

import "context"

// Aside returns a context in which a change is not the row of the running call. It is for
// the intent of a change elsewhere, whose call must still record how it ended.
func Aside(ctx context.Context) context.Context {
	return context.WithValue(ctx, callKey{}, (*Call)(nil))
}
