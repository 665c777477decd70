package audit

import (
	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// Detail is one setting that a change gave a value, in words that an admin can
// read. Its JSON is a stored format.
type Detail struct {
	// Name says which setting, as in "role" or "level".
	Name string `json:"name"`
	// From is empty if the setting had no earlier value.
	From string `json:"from,omitempty"`
	To   string `json:"to"`
	// Object, if set, hides the detail from whoever may not read that object.
	Object string `json:"object,omitempty"`
}

// Is returns the detail of a value that had no earlier one, or none if it is empty.
func Is(name, value string) []Detail {
	if value == "" {
		return nil
	}
	return []Detail{{Name: name, To: value}}
}

// Moved returns the detail of a value that changed, or none if it did not. An empty value reads "none".
func Moved[T ~string](name string, from, to T) []Detail {
	if from == to {
		return nil
	}
	return []Detail{{Name: name, From: orNone(string(from)), To: orNone(string(to))}}
}

func orNone(value string) string {
	if value == "" {
		return "none"
	}
	return value
}

// encodeDetails returns nil, which is NULL, for the many rows without any.
func encodeDetails(details []Detail) []byte {
	if len(details) == 0 {
		return nil
	}
	encoded, _ := json.Marshal(details, jsontext.AllowInvalidUTF8(true)) // strings cannot fail otherwise
	return encoded
}
