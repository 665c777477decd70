package oauth

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

var errNotJSON = errors.New("is not JSON")

// Document is a Client ID Metadata Document: a client whose id is the URL that describes it.
type Document struct{ client client }

// UnmarshalText reads the document in the file that a setting names.
func (d *Document) UnmarshalText(path []byte) error {
	text, err := os.ReadFile(strings.TrimSpace(string(path)))
	if err != nil {
		return err
	}
	if d.client, err = parseDocument(text); err != nil {
		return fmt.Errorf("%s %w", path, err)
	}
	return nil
}

// isDocumentURL reports whether a client id is an https URL with a path that means what it says.
func isDocumentURL(id string) bool {
	u, err := parseURI(id)
	return err == nil && u.Scheme == "https" && u.Hostname() != "" && len(u.Path) > 1 &&
		!slices.ContainsFunc(strings.Split(u.Path, "/"), func(segment string) bool { return segment == "." || segment == ".." })
}

// parseDocument's errors complete a sentence about the document. Redirects are judged
// when they are used, so that one which this server would refuse does not spoil the rest.
func parseDocument(text []byte) (client, error) {
	var d struct {
		clientMetadata

		AuthMethods []string `json:"token_endpoint_auth_methods_supported"`
		Secret      string   `json:"client_secret"`
	}
	text = bytes.TrimPrefix(text, []byte("\ufeff"))
	if !jsontext.Value(text).IsValid() {
		return client{}, errNotJSON
	}
	switch err := json.Unmarshal(text, &d); {
	case err != nil:
		return client{}, errors.New("has a field of the wrong type")
	case !isDocumentURL(d.ID):
		return client{}, errors.New("has no client_id that is an https URL with a path")
	case !d.usesCodes():
		return client{}, errors.New("does not list the authorization_code grant")
	case d.Secret != "" || strings.HasPrefix(d.AuthMethod, "client_secret"):
		return client{}, errors.New("relies on a shared secret, which a public document cannot keep")
	case cmp.Or(d.AuthMethod, noAuth) != noAuth && !slices.Contains(d.AuthMethods, noAuth):
		return client{}, errors.New("does not offer the authentication method none")
	}
	redirects := slices.DeleteFunc(d.RedirectURIs, func(uri string) bool { _, err := parseURI(uri); return err != nil })
	if len(redirects) == 0 {
		return client{}, errors.New("lists no usable redirect_uris")
	}
	return client{ID: d.ID, Name: d.shownName(), RedirectURIs: redirects}, nil
}
