// Package cursor turns a place in a listing into an opaque token, and back.
//
// A token carries a checksum over the place and the request, so a garbled one, or
// one from another request, is refused. It is no secret and grants nothing.
package cursor

import (
	"bytes"
	"crypto/sha256"
	"encoding/base64"
	"fmt"

	"github.com/go-json-experiment/json"

	"github.com/postern-mcp/postern/internal/base/fault"
)

const checksumSize = 6

// Encode returns the token for a place in the listing that request describes.
func Encode[Request, Place any](request Request, place Place) (string, error) {
	payload, err := json.Marshal(place)
	if err != nil {
		return "", fmt.Errorf("encode a cursor: %w", err)
	}
	sum, err := checksum(request, payload)
	if err != nil {
		return "", err
	}
	return base64.RawURLEncoding.EncodeToString(append(sum, payload...)), nil
}

// Decode returns the place in a token that Encode gave for the same request.
// The empty token is the zero place.
func Decode[Place, Request any](request Request, token string) (Place, error) {
	var place Place
	if token == "" {
		return place, nil
	}
	invalid := fault.New(fault.ValueInvalid, "This cursor does not belong to this request.").
		Expecting("the last next_cursor, with the other arguments unchanged; or no cursor, to start again.")
	raw, err := base64.RawURLEncoding.DecodeString(token)
	if err != nil || len(raw) < checksumSize {
		return place, invalid
	}
	sum, err := checksum(request, raw[checksumSize:])
	if err != nil {
		return place, err
	}
	if !bytes.Equal(sum, raw[:checksumSize]) || json.Unmarshal(raw[checksumSize:], &place) != nil {
		return place, invalid
	}
	return place, nil
}

func checksum[Request any](request Request, payload []byte) ([]byte, error) {
	hash := sha256.New()
	if err := json.MarshalWrite(hash, request, json.Deterministic(true)); err != nil {
		return nil, fmt.Errorf("describe a cursor's request: %w", err)
	}
	hash.Write(payload)
	return hash.Sum(nil)[:checksumSize], nil
}
