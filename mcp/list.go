package mcp

import (
	"github.com/go-json-experiment/json/jsontext"

	"github.com/postern-mcp/postern/internal/tenant/access"
	"github.com/postern-mcp/postern/mcp/tool"
)

// keptListings is far more than the sets of tools that one server's credentials see, and takes 4 MB at most.
const keptListings = 64

type listParams struct {
	AppID  string `json:"appId"`
	Cursor string `json:"cursor"`
}

// listing is some of the catalogue, under one naming. It is shared: do not change it.
type listing struct {
	entries []jsontext.Value
	// joined is the end of a response, from the array of the entries on.
	joined []byte
}

// list returns the tools that x's credential may call. That is decided for each request, and only their text is kept.
func (e *Endpoint) list(x *exchange, params listParams) (listing, *failure) {
	if params.Cursor != "" {
		return listing{}, invalidParams("Invalid cursor: the list has one page.")
	}
	if params.AppID != "" {
		if refusal := checkApp(params.AppID); refusal != nil {
			return listing{}, refusal
		}
	}
	shown := make([]byte, len(e.catalogue))
	for i := range e.catalogue {
		t := &e.catalogue[i]
		if t.VisibleTo(x.principal) && x.view.shows(t) && (params.AppID == "" || t.Toolset == access.Toolset(params.AppID)) {
			shown[i] = 1
		}
	}
	key := listingKey{string(shown), x.view.naming}
	l, ok := e.listings.Get(key)
	if !ok {
		l = e.join(key)
		e.listings.Add(key, l)
	}
	return l, nil
}

type listingKey struct {
	// shown has a byte for each tool of the catalogue, which is 1 if it is listed.
	shown  string
	naming tool.Naming
}

func (e *Endpoint) join(key listingKey) listing {
	l := listing{joined: []byte("[")}
	for i := range e.catalogue {
		if key.shown[i] == 0 {
			continue
		}
		if len(l.entries) > 0 {
			l.joined = append(l.joined, ',')
		}
		entry := e.catalogue[i].Entry(key.naming)
		l.entries, l.joined = append(l.entries, entry), append(l.joined, entry...)
	}
	l.joined = append(l.joined, "]}}"...)
	return l
}
