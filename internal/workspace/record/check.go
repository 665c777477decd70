package record

import "github.com/go-json-experiment/json/jsontext"

// Check returns the refusal that Write would give a value for its form alone, so that
// a page can show what is wrong with every field at once. It looks nothing up.
func (a *Attribute) Check(value jsontext.Value) error {
	_, err := a.parse(value)
	return err
}
