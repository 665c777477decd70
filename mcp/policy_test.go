package mcp_test

import (
	"testing"

	"github.com/postern-mcp/postern/internal/tenant/access"
	"github.com/postern-mcp/postern/internal/tenant/policy"
)

func TestStreamsOnAnotherReplicaFollowThePolicy(t *testing.T) {
	t.Parallel()
	r := startReplicas(t)
	open := r.listen(connectedAt(r.here, r.owner, access.LevelFull), "")

	r.here.SetPolicy(r.owner, policy.Settings{Off: []string{"mcp:delete"}})
	open.changed()
	r.here.SetPolicy(r.owner, policy.Settings{OnlyListed: true})
	open.ended()
}
