package oauth

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"strings"
	"time"

	"gorm.io/gorm/clause"

	"github.com/postern-mcp/postern/internal/base/db"
	"github.com/postern-mcp/postern/internal/base/fault"
)

const (
	fetchTimeout = 5 * time.Second

	defaultFreshness = 5 * time.Minute
	maxFreshness     = 24 * time.Hour
	// A copy stands in for a document that cannot be fetched, for lastGoodLifetime after it last could be.
	lastGoodLifetime = 30 * 24 * time.Hour
	fetchAgainAfter  = time.Minute
)

// disownedError is a host's own word that a document is gone or unusable, which no copy outlives.
type disownedError struct{ error }

// document returns the client that the document at id describes. Only an authorisation
// request gets here: tokens are refreshed whether or not the client's host answers.
func (s *Server) document(ctx context.Context, id string) (client, error) {
	for _, pinned := range s.config.Pinned {
		if pinned.client.ID == id {
			return pinned.client, nil
		}
	}
	if s.config.NoFetch {
		return client{}, fault.New(fault.ValueInvalid,
			"This app names itself by a web address, and this server does not fetch those. Remove the server from the app and add it again.")
	}
	kept, err := s.storedClient(ctx, id)
	if err != nil && !db.IsNoRows(err) {
		return client{}, err
	}
	isKept := err == nil
	if isKept && kept.FreshUntil.After(db.Now()) {
		return kept, nil
	}

	fetched, storable, problem := s.fetch(ctx, id)
	_, disowned := errors.AsType[disownedError](problem)
	standsIn := problem != nil && isKept && !disowned
	err = s.config.DB.Unscoped(ctx, func(tx *db.Tx) error {
		switch {
		case standsIn:
			return tx.Model(&kept).Update("fresh_until", db.Now().Add(fetchAgainAfter)).Error
		case storable:
			return tx.Clauses(clause.OnConflict{UpdateAll: true}).Create(&fetched).Error
		default:
			return tx.Delete(&client{ID: id}).Error
		}
	})
	switch {
	case err != nil:
		return client{}, fmt.Errorf("keep a client's document: %w", err)
	case standsIn:
		s.config.Log.WarnContext(ctx, "using the last good copy of a client's document", "client", id, "problem", problem)
		return kept, nil
	case problem != nil:
		return client{}, fault.New(fault.ValueInvalid,
			"The app's description at %s %v. If this goes on, the server's operator can pin a copy of it with POSTERN_OAUTH_PINNED.", id, problem)
	}
	return fetched, nil
}

// fetch's errors complete a sentence about the document, and are shown to the member.
func (s *Server) fetch(ctx context.Context, id string) (c client, storable bool, err error) {
	response, text, err := s.get(ctx, id) //nolint:bodyclose // get has closed it
	switch {
	case err != nil:
		// The cause would tell a member which names exist on the server's network.
		s.config.Log.WarnContext(ctx, "a client's document could not be fetched", "client", id, "error", err)
		return client{}, false, errors.New("could not be reached")
	case response.StatusCode == http.StatusNotFound || response.StatusCode == http.StatusGone:
		return client{}, false, disownedError{errors.New("does not exist")}
	case response.StatusCode != http.StatusOK:
		return client{}, false, fmt.Errorf("answered with status %d", response.StatusCode)
	case len(text) > maxBody:
		return client{}, false, fmt.Errorf("is larger than %d KB", maxBody>>10)
	}
	switch c, err = parseDocument(text); {
	case errors.Is(err, errNotJSON): // such as a firewall's challenge page
		return client{}, false, err
	case err != nil:
		return client{}, false, disownedError{err}
	case c.ID != id:
		return client{}, false, disownedError{errors.New("names another address as its client_id")}
	}
	now := db.Now()
	fresh, storable := freshness(response.Header, now)
	c.FreshUntil, c.ExpiresAt = new(now.Add(fresh)), now.Add(lastGoodLifetime)
	return c, storable, nil
}

// get reads at most one byte more than a document may have.
func (s *Server) get(ctx context.Context, url string) (*http.Response, []byte, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
	if err != nil {
		return nil, nil, err
	}
	request.Header.Set("Accept", "application/json")
	request.Header.Set("User-Agent", "Postern (+"+s.issuer+")")
	response, err := s.fetcher.Do(request)
	if err != nil {
		return nil, nil, err
	}
	defer response.Body.Close()
	text, err := io.ReadAll(io.LimitReader(response.Body, maxBody+1))
	return response, text, err
}

// freshness returns how long a response may be used without asking again (RFC 9111 4.2), and whether it may be kept at all.
func freshness(header http.Header, now time.Time) (fresh time.Duration, storable bool) {
	directives := map[string]string{}
	for directive := range strings.SplitSeq(strings.ToLower(strings.Join(header.Values("Cache-Control"), ",")), ",") {
		name, value, _ := strings.Cut(strings.TrimSpace(directive), "=")
		directives[name] = strings.Trim(value, `"`)
	}
	has := func(name string) bool { _, ok := directives[name]; return ok }
	switch {
	case has("no-store"):
		return 0, false
	case has("no-cache"):
		return 0, true
	case has("max-age"):
		fresh = seconds(directives["max-age"]) - seconds(header.Get("Age"))
	case header.Get("Expires") != "":
		expires, _ := http.ParseTime(header.Get("Expires")) // a malformed time is in the past
		fresh = expires.Sub(now)
	default:
		fresh = defaultFreshness
	}
	return min(max(fresh, 0), maxFreshness), true
}

func seconds(text string) time.Duration {
	n, _ := strconv.ParseUint(text, 10, 31) // 0 if malformed, and the largest if too large
	return time.Duration(n) * time.Second
}
