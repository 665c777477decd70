package oauth

import (
	"context"
	"crypto/subtle"
	"errors"
	"fmt"
	"time"

	"github.com/ory/fosite"

	"github.com/postern-mcp/postern/internal/base/db"
	"github.com/postern-mcp/postern/internal/base/secret"
	"github.com/postern-mcp/postern/internal/tenant/credential"
)

const (
	clientPrefix       secret.Prefix = "pstn_client_"
	clientSecretPrefix secret.Prefix = "pstn_cs_"

	// unusedClientLifetime is for a registration that no member has approved.
	unusedClientLifetime = 7 * 24 * time.Hour
	// maxUnusedClients is how many of those a sweep leaves, since anyone can make them.
	maxUnusedClients = 10_000
	// idleClientLifetime is long because clients keep their registration on disk,
	// and one that has been deleted strands its user on an error page.
	idleClientLifetime = 12 * credential.IdleLifetime

	codeResponse    = "code"
	codeGrant       = "authorization_code"
	refreshGrant    = "refresh_token"
	challengeMethod = "S256"

	noAuth    = "none"
	basicAuth = "client_secret_basic"
)

var (
	grantTypes  = []string{codeGrant, refreshGrant}
	authMethods = []string{noAuth, "client_secret_post", basicAuth}
)

// client is a row of oauth_clients. Every client may use both grants, and either way of sending its secret.
type client struct {
	ID           string
	Name         string
	RedirectURIs []string `gorm:"column:redirect_uris;serializer:json"`
	SecretHash   []byte
	FreshUntil   *time.Time
	ExpiresAt    time.Time
}

func (client) TableName() string { return "oauth_clients" }

func findClient(tx *db.Tx, id string) (c client, err error) {
	err = tx.Take(&c, "id = ? AND expires_at > now()", id).Error
	return c, err
}

// keepClient postpones the sweep of a registration that is in use. It writes at most
// once a day, because a hosted client's many connections share one row.
func keepClient(tx *db.Tx, id string) error {
	if !clientPrefix.Matches(id) {
		return nil
	}
	until := db.Now().Add(idleClientLifetime)
	if err := tx.Exec(`UPDATE oauth_clients SET expires_at = ? WHERE id = ? AND expires_at < ?`, until, id, until.Add(-24*time.Hour)).Error; err != nil {
		return fmt.Errorf("keep a client: %w", err)
	}
	return nil
}

// forFosite returns c with the one redirect that its request has been found to match,
// since fosite's own matching knows nothing of localhost and cannot be replaced.
func (c client) forFosite(redirectURIs ...string) fosite.Client {
	return &fosite.DefaultResponseModeClient{
		DefaultClient: &fosite.DefaultClient{
			ID: c.ID, Secret: c.SecretHash, Public: len(c.SecretHash) == 0,
			RedirectURIs: redirectURIs, GrantTypes: grantTypes, ResponseTypes: []string{codeResponse},
		},
		ResponseModes: []fosite.ResponseModeType{fosite.ResponseModeQuery},
	}
}

// hasher stands in for fosite's bcrypt, which a secret of 256 random bits has no need of.
type hasher struct{}

func (hasher) Hash(_ context.Context, text []byte) ([]byte, error) {
	digest := secret.Hash(string(text))
	return digest[:], nil
}

func (hasher) Compare(_ context.Context, hash, text []byte) error {
	if digest := secret.Hash(string(text)); subtle.ConstantTimeCompare(hash, digest[:]) != 1 {
		return errors.New("the client's secret is wrong")
	}
	return nil
}
