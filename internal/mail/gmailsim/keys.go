package gmailsim

import (
	"cmp"
	"crypto/rand"
	"crypto/rsa"
	"encoding/base64"
	"hash/fnv"
	"math/big"
	"net/http"
	"strconv"
	"sync"
	"time"

	"github.com/golang-jwt/jwt/v5"
)

const keyID = "simulated-1"

// Making a key is slow, so a process makes each at most once.
var signingKey, strangersKey = sync.OnceValue(newKey), sync.OnceValue(newKey)

func newKey() *rsa.PrivateKey { return must(rsa.GenerateKey(rand.Reader, 2048)) }

// PushClaims describe the token of a push. All but Audience default to what Pub/Sub would send.
type PushClaims struct {
	Audience, Email, Issuer string
	Unverified              bool
	Expires                 time.Time
	// WrongKey signs with a key that is not the published one, under that one's id.
	WrongKey bool
}

// PushToken returns an OpenID token for a push's Authorization header. By default it is half an
// hour old, since Pub/Sub reuses its tokens.
func (s *Simulator) PushToken(c PushClaims) string {
	key := signingKey
	if c.WrongKey {
		key = strangersKey
	}
	email, expires := cmp.Or(c.Email, PushAccount), cmp.Or(c.Expires, s.now().Add(30*time.Minute))
	return sign(key(), jwt.MapClaims{
		"iss": cmp.Or(c.Issuer, Issuer), "aud": c.Audience, "azp": subjectOf(email), "sub": subjectOf(email),
		"email": email, "email_verified": !c.Unverified, "iat": expires.Add(-time.Hour).Unix(), "exp": expires.Unix(),
	})
}

func (s *Simulator) idToken(g *grant) string {
	now := s.now()
	claims := jwt.MapClaims{
		"iss": Issuer, "aud": ClientID, "azp": ClientID, "sub": subjectOf(g.account.Address),
		"email": g.account.Address, "email_verified": true, "iat": now.Unix(), "exp": now.Add(time.Hour).Unix(),
	}
	if nonce := g.request.Get("nonce"); nonce != "" {
		claims["nonce"] = nonce
	}
	return sign(signingKey(), claims)
}

func subjectOf(address string) string {
	h := fnv.New64a()
	_, _ = h.Write([]byte(address)) // It never fails.
	return strconv.FormatUint(h.Sum64(), 10)
}

func sign(key *rsa.PrivateKey, claims jwt.MapClaims) string {
	token := jwt.NewWithClaims(jwt.SigningMethodRS256, claims)
	token.Header["kid"] = keyID
	return must(token.SignedString(key))
}

func serveCerts(w http.ResponseWriter, r *http.Request) {
	key, encode := signingKey(), base64.RawURLEncoding.EncodeToString
	writeJSON(w, r, http.StatusOK, map[string][]map[string]string{"keys": {{
		"kty": "RSA", "alg": "RS256", "use": "sig", "kid": keyID, "n": encode(key.N.Bytes()), "e": encode(big.NewInt(int64(key.E)).Bytes()),
	}}})
}
