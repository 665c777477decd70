package oauth

import (
	"context"
	"net/url"

	"github.com/ory/fosite"
	"github.com/ory/fosite/compose"

	"github.com/postern-mcp/postern/internal/base/secret"
	"github.com/postern-mcp/postern/internal/tenant/credential"
)

const (
	codePrefix    secret.Prefix = "pstn_code_"
	refreshPrefix secret.Prefix = "pstn_rt_"
)

// provider returns fosite on one request's store. Requests share nothing,
// which matters because fosite's Config fills in its defaults without a lock.
func provider(st *store) *fosite.Fosite {
	config := &fosite.Config{
		EnforcePKCE:              true,
		SanitationWhiteList:      []string{"redirect_uri", "code_challenge"},
		RefreshTokenScopes:       []string{}, // nil would demand offline_access
		ScopeStrategy:            fosite.ExactScopeStrategy,
		AudienceMatchingStrategy: fosite.ExactAudienceMatchingStrategy,
		ClientSecretsHasher:      hasher{},
		RedirectSecureChecker:    func(context.Context, *url.URL) bool { return true }, // checkRedirect is stricter
	}
	compose.Compose(config, st, tokens{},
		compose.OAuth2AuthorizeExplicitFactory, compose.OAuth2PKCEFactory, // in this order
		compose.OAuth2RefreshTokenGrantFactory, compose.OAuth2TokenRevocationFactory, compose.OAuth2TokenIntrospectionFactory)
	return fosite.NewOAuth2Provider(st, config)
}

// tokens makes Postern's own tokens for fosite. A signature is the token's digest, so
// there is nothing to validate once the store has found it: the database's clock decides expiry.
type tokens struct{}

func generate(prefix secret.Prefix) (token, signature string, err error) {
	token = prefix.New()
	return token, sign(prefix, token), nil
}

// sign gives a token of any other kind a signature that nothing is stored under.
func sign(prefix secret.Prefix, token string) string {
	var digest secret.Digest
	if prefix.Matches(token) {
		digest = secret.Hash(token)
	}
	return string(digest[:])
}

func digestOf(signature string) secret.Digest { return secret.Digest([]byte(signature)) }

func (tokens) GenerateAuthorizeCode(context.Context, fosite.Requester) (string, string, error) {
	return generate(codePrefix)
}

func (tokens) GenerateAccessToken(context.Context, fosite.Requester) (string, string, error) {
	return generate(credential.TokenPrefix)
}

func (tokens) GenerateRefreshToken(context.Context, fosite.Requester) (string, string, error) {
	return generate(refreshPrefix)
}

func (tokens) AuthorizeCodeSignature(_ context.Context, token string) string {
	return sign(codePrefix, token)
}

func (tokens) AccessTokenSignature(_ context.Context, token string) string {
	return sign(credential.TokenPrefix, token)
}

func (tokens) RefreshTokenSignature(_ context.Context, token string) string {
	return sign(refreshPrefix, token)
}

func (tokens) ValidateAuthorizeCode(context.Context, fosite.Requester, string) error { return nil }
func (tokens) ValidateAccessToken(context.Context, fosite.Requester, string) error   { return nil }
func (tokens) ValidateRefreshToken(context.Context, fosite.Requester, string) error  { return nil }
