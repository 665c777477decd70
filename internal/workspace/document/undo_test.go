package document_test

import (
	"testing"

	"github.com/postern-mcp/postern/internal/workspace/record"
)

func TestAFolderThatCannotGoBackDoesNotHoldUpAnUndo(t *testing.T) {
	t.Parallel()
	f := setup(t)
	terms, _ := f.attach(f.deal, "/Legal/Signed", "terms.txt", "A")
	key := f.server.Key(f.owner)
	assistant := f.as(key.Token)
	assistant.call(`organize {"action":"move","target":%q,"folderPath":"/Legal/Signed","to":"/"}`, f.deal).OK()
	assistant.call(`organize {"action":"detach","target":%q,"folderPath":"/Legal"}`, f.deal).OK()
	assistant.call(`organize {"action":"rename","target":%q,"folderPath":"/Signed","name":"Legal"}`, f.deal).OK()
	assistant.call(`delete {"ref":%q}`, terms).OK()

	f.undo(record.Scope{Credential: key.ID, Since: key.CreatedAt})
	f.wantDrive(f.deal, "/Legal/", "/Legal/terms.txt")
}
