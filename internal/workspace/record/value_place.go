package record

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// Place is the value of a Location attribute. Any part may be missing.
type Place struct {
	Address    string   `json:"address,omitzero"`
	City       string   `json:"city,omitzero"`
	Region     string   `json:"region,omitzero"`
	PostalCode string   `json:"postal_code,omitzero"`
	Country    string   `json:"country,omitzero"`
	Latitude   *float64 `json:"latitude,omitzero"`
	Longitude  *float64 `json:"longitude,omitzero"`
}

// String returns the place on one line: its address, or else its coordinates.
func (p Place) String() string {
	parts := slices.DeleteFunc([]string{p.Address, p.City, p.Region, p.PostalCode, p.Country},
		func(part string) bool { return strings.TrimSpace(part) == "" })
	if len(parts) == 0 && p.Latitude != nil && p.Longitude != nil {
		return fmt.Sprintf("%v, %v", *p.Latitude, *p.Longitude)
	}
	return strings.Join(parts, ", ")
}

func parsePlace(_ *Attribute, input jsontext.Value) (jsontext.Value, error) {
	var place Place
	if input.Kind() == '"' {
		place.Address = strings.TrimSpace(textOf(input))
	} else if json.Unmarshal(input, &place, json.RejectUnknownMembers(true)) != nil {
		return nil, errors.New("is not a location")
	}
	if (place.Latitude == nil) != (place.Longitude == nil) ||
		place.Latitude != nil && (math.Abs(*place.Latitude) > 90 || math.Abs(*place.Longitude) > 180) {
		return nil, errors.New("needs both a latitude within ±90 and a longitude within ±180, or neither")
	}
	if line, err := readLine(quote(place.String())); err != nil || line == "" {
		return nil, err // a place with every part empty is no value
	}
	stored := encode(place)
	if len(stored) > 2*MaxTextBytes {
		return nil, errTooLong
	}
	return stored, nil
}

func keyOfPlace(a *Attribute, stored jsontext.Value) string {
	return a.textKey(decode[Place](stored).String())
}
