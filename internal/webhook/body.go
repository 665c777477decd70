package webhook

import (
	"fmt"
	"slices"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/google/uuid"

	"github.com/postern-mcp/postern/internal/tenant/access"
	"github.com/postern-mcp/postern/internal/tenant/event"
)

// stored is an event as a row of webhook_deliveries has it.
type stored struct {
	id     uuid.UUID
	kind   event.Type
	object string
	data   []byte
}

func (e stored) at() time.Time {
	return time.Unix(e.id.Time().UnixTime()).UTC().Truncate(time.Millisecond)
}

// envelope is the body of a delivery. Receivers depend on its shape.
type envelope struct {
	ID        uuid.UUID      `json:"id"`
	Type      event.Type     `json:"type"`
	Timestamp time.Time      `json:"timestamp"`
	Workspace string         `json:"workspace"`
	Data      jsontext.Value `json:"data"`
}

// body returns e as p may read it.
func (s *Service) body(p access.Principal, e stored) ([]byte, error) {
	data, err := e.data, error(nil)
	switch {
	case e.kind.IsMail():
		data, err = event.OpenMail(s.config.Secret, e.id, e.data)
	case e.object != "":
		data, err = withoutHidden(p, e.data)
	}
	if err != nil {
		return nil, fmt.Errorf("read event %s: %w", e.id, err)
	}
	return json.Marshal(envelope{ID: e.id, Type: e.kind, Timestamp: e.at(), Workspace: p.Workspace.Slug, Data: data})
}

// withoutHidden drops the relations to objects that p does not know, as its schemas do.
func withoutHidden(p access.Principal, data []byte) ([]byte, error) {
	var change event.Change
	if err := json.Unmarshal(data, &change); err != nil || len(change.Targets) == 0 {
		return data, err
	}
	change.Changed = slices.DeleteFunc(change.Changed, func(name string) bool {
		target, isRelation := change.Targets[name]
		return isRelation && !p.Knows(target)
	})
	change.Targets = nil
	return json.Marshal(change)
}
