package record

import (
	"slices"
	"time"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/google/uuid"
)

// What is removed from a schema is hidden, not erased. It keeps its name, its values stay
// in the records, and writers go on keeping its keys, so it can come back at any time.

// Removed is what has been removed from an object. Its JSON is a stored format.
type Removed struct {
	Attributes []RemovedAttribute `json:"attributes,omitempty"`
	Options    []RemovedOption    `json:"options,omitempty"`
}

// RemovedAttribute is neither required nor unique until it is restored.
type RemovedAttribute struct {
	*Attribute `json:"attribute"`

	At          time.Time `json:"at"`
	Place       int       `json:"place"`
	WasRequired bool      `json:"was_required,omitzero"`
	WasUnique   bool      `json:"was_unique,omitzero"`
}

// RemovedOption is in no record. The history under Batch says which had it.
type RemovedOption struct {
	Attribute string    `json:"attribute"`
	Name      string    `json:"name"`
	At        time.Time `json:"at"`
	Place     int       `json:"place"`
	Batch     uuid.UUID `json:"batch"`
	// MovedTo is the option that its records were given, if any.
	MovedTo string `json:"moved_to,omitzero"`
	Records int    `json:"records"`
}

// stored returns every attribute that o's records may hold a value of, the removed ones too.
func (o *Object) stored() []*Attribute {
	all := slices.Clip(o.Attributes)
	for _, removed := range o.removed.Attributes {
		all = append(all, removed.Attribute)
	}
	return all
}

// whole returns sch as if no object were removed, for work that must reach every link.
func (sch *schema) whole() *schema {
	return &schema{version: sch.version, objects: slices.Concat(sch.objects, sch.removed)}
}

// refit returns a value that was stored under an earlier definition of the attribute as
// it would be stored now. It fails for what no longer fits, such as a removed option.
func (a *Attribute) refit(stored jsontext.Value) (jsontext.Value, error) {
	if items := itemsOf(stored); len(items) == 1 {
		stored = items[0]
	}
	return a.parse(stored)
}
