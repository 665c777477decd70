package mcp

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"net/http"
	"time"

	"github.com/labstack/echo/v4"

	"github.com/postern-mcp/postern/internal/tenant/access"
)

const cardPath = Path + "/server-card"

// card describes the server to a client that has not connected yet (SEP-2127).
// It is public, and holds nothing of any workspace.
type card struct {
	Schema      string       `json:"$schema"`
	Name        string       `json:"name"`
	Title       string       `json:"title"`
	Version     string       `json:"version"`
	Description string       `json:"description"`
	Remotes     []cardRemote `json:"remotes"`
	Meta        struct {
		// The format has no place of its own for tools.
		Tools []cardTool `json:"new.standards/tools"`
	} `json:"_meta"`
}

type cardRemote struct {
	Type      string       `json:"type"`
	URL       string       `json:"url"`
	Headers   []cardHeader `json:"headers"`
	Revisions []string     `json:"supportedProtocolVersions"`
}

type cardHeader struct {
	Name        string `json:"name"`
	Description string `json:"description"`
	IsRequired  bool   `json:"isRequired"`
	IsSecret    bool   `json:"isSecret"`
}

type cardTool struct {
	Name  string         `json:"name"`
	Title string         `json:"title"`
	App   access.Toolset `json:"appId"`
	Scope access.Scope   `json:"scope"`
}

func (e *Endpoint) newCard() []byte {
	c := card{
		Schema:      "https://static.modelcontextprotocol.io/schemas/v1/server-card.schema.json",
		Name:        "io.github.postern-mcp/" + e.identity.Name,
		Title:       e.identity.Title,
		Version:     e.identity.Version,
		Description: "A team's workspace, with exactly the access that a person chose.",
		Remotes: []cardRemote{{
			Type: "streamable-http", URL: e.config.URL.JoinPath(Path).String(), Revisions: revisions,
			Headers: []cardHeader{{Name: "Authorization", Description: "Leave it out to sign in with OAuth. Otherwise Bearer, a space, and an API key.", IsSecret: true}},
		}},
	}
	for _, t := range e.catalogue {
		c.Meta.Tools = append(c.Meta.Tools, cardTool{Name: t.Name, Title: t.Title, App: t.Toolset, Scope: t.Scope})
	}
	return encode(c)
}

func (e *Endpoint) serveCard(c echo.Context) error {
	header := c.Response().Header()
	header.Set("Access-Control-Allow-Origin", "*")
	header.Set("Access-Control-Allow-Methods", http.MethodGet)
	header.Set("Access-Control-Allow-Headers", "Content-Type, If-None-Match")
	header.Set("Access-Control-Expose-Headers", "ETag")
	if c.Request().Method == http.MethodOptions {
		return c.NoContent(http.StatusNoContent)
	}
	header.Set("Content-Type", "application/mcp-server-card+json")
	header.Set("Cache-Control", "public, max-age=3600")
	header.Set("ETag", fmt.Sprintf(`"%.8x"`, sha256.Sum256(e.card)))
	http.ServeContent(c.Response(), c.Request(), "", time.Time{}, bytes.NewReader(e.card))
	return nil
}
