package tool

import (
	"bytes"
	"errors"
	"fmt"
	"reflect"
	"slices"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/postern-mcp/postern/internal/base/fault"
)

// arguments reads what callers send for one schema.
type arguments struct {
	schema    *Schema
	validator *jsonschema.Schema
}

func newArguments(t reflect.Type) (*arguments, error) {
	schema, err := derive(t, "", nil)
	switch {
	case err != nil:
		return nil, err
	case schema.Properties == nil:
		return nil, fmt.Errorf("its arguments are a %s, not a struct", t)
	case schema.Properties.find(ignoredArgument) != nil:
		return nil, fmt.Errorf("no tool takes %s: the credential says who acts", ignoredArgument)
	}
	return compile(schema)
}

// compile builds the validator from the schema as it is listed, so the two cannot differ.
func compile(schema *Schema) (*arguments, error) {
	const url = "urn:postern:arguments"
	listed, err := json.Marshal(schema)
	if err != nil {
		return nil, err
	}
	document, err := jsonschema.UnmarshalJSON(bytes.NewReader(listed))
	if err != nil {
		return nil, err
	}
	compiler := jsonschema.NewCompiler()
	if err := compiler.AddResource(url, document); err != nil {
		return nil, err
	}
	validator, err := compiler.Compile(url)
	return &arguments{schema: schema, validator: validator}, err
}

// admit checks a value that the program itself supplies.
func (s *Schema) admit(value jsontext.Value) error {
	a, err := compile(s)
	if err != nil {
		return err
	}
	var instance any
	if err := json.Unmarshal(value, &instance); err != nil {
		return err
	}
	return a.validator.Validate(instance)
}

// decode forgives, validates, and then fills the struct that into points to.
func (a *arguments) decode(sent jsontext.Value, into any) error {
	if len(sent) == 0 || sent.Kind() == 'n' || string(sent) == `""` {
		sent = jsontext.Value("{}")
	}
	f := forgiver{root: a.schema, clean: make([]byte, 0, len(sent))}
	instance, err := f.document(a.schema, sent)
	if refusal, ok := fault.As(err); ok {
		return refusal
	} else if err != nil {
		return &ArgumentsError{Violations: []string{"arguments: " + err.Error()}}
	}
	if invalid, ok := errors.AsType[*jsonschema.ValidationError](a.validator.Validate(instance)); ok {
		return newArgumentsError(a.schema, invalid)
	}
	err = json.Unmarshal(f.clean, into)
	if refusal, ok := fault.As(err); ok {
		return refusal
	}
	// What the schema cannot say, such as that a string is not base64.
	if unfit, ok := errors.AsType[*json.SemanticError](err); ok {
		where := place(slices.Collect(unfit.JSONPointer.Tokens()))
		return &ArgumentsError{Violations: []string{fmt.Sprintf("%s: is not a valid value (%.100v)", where, unfit.Err)}}
	}
	return err
}
