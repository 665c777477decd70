package gmailsim

import (
	"bytes"
	"cmp"
	"compress/gzip"
	"encoding/base64"
	"errors"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// maxBodyBytes holds the largest import as base64.
const maxBodyBytes = maxImportBytes/3*4 + 1<<20

var (
	commonParameters = strings.Fields("$.xgafv access_token alt callback fields key oauth_token prettyPrint quotaUser uploadType upload_protocol")
	choices          = map[string][]string{
		"alt":                {"json"},
		"format":             {"minimal", "metadata", "full", "raw"},
		"historyTypes":       {messageAdded, messageDeleted, labelAdded, labelRemoved},
		"includeSpamTrash":   {"true", "false"},
		"internalDateSource": {"receivedTime", "dateHeader"},
	}
)

// call is one request to Gmail, read in full.
type call struct {
	*method
	request *http.Request
	query   url.Values
	id      string
	body    []byte // JSON
	media   []byte // nil unless it is an upload
	mask    mask
}

func newCall(r *http.Request, m *method) *call {
	return &call{method: m, request: r, query: r.URL.Query(), id: r.PathValue("id")}
}

func (s *Simulator) serveCall(w http.ResponseWriter, r *http.Request, m *method) {
	c := newCall(r, m)
	c.body = readBody(w, r)
	s.serve(w, r, c)
}

// readBody drops the connection of a request that breaks off or is absurdly large.
func readBody(w http.ResponseWriter, r *http.Request) []byte {
	body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, maxBodyBytes))
	if err != nil {
		panic(http.ErrAbortHandler)
	}
	return body
}

// serve answers c. r is the request that waits for the answer: for a resumable upload, its last chunk.
func (s *Simulator) serve(w http.ResponseWriter, r *http.Request, c *call) {
	b, err := s.authenticate(c)
	if err != nil {
		s.refuse(w, r, err)
		return
	}
	a := b.account
	act := func() (any, error) {
		if err := c.check(b); err != nil {
			return nil, err
		}
		return c.run(a, c)
	}
	var reply any
	if b.grant == nil {
		reply, err = s.locked(act)
	} else {
		reply, err = a.metered(r.Context(), c, act)
	}
	switch _, empty := reply.(*noContent); {
	case err != nil:
		s.refuse(w, r, err)
	case empty:
		w.WriteHeader(http.StatusNoContent)
	default:
		writeJSON(w, r, http.StatusOK, c.mask.apply(reply))
	}
}

func (s *Simulator) authenticate(c *call) (*bearer, error) {
	defer s.lock()()
	token, _ := strings.CutPrefix(c.request.Header.Get("Authorization"), "Bearer ")
	b := s.bearers[cmp.Or(token, c.query.Get("access_token"))]
	if b == nil || b.grant != nil && !s.now().Before(b.expires) {
		return nil, Unauthorized
	}
	if user := c.request.PathValue("user"); user != "me" && !strings.EqualFold(user, b.account.Address) {
		return nil, forbidden("Delegation denied for " + b.account.Address)
	}
	return b, nil
}

func (c *call) check(b *bearer) error {
	granted := slices.DeleteFunc(slices.Clone(c.scopes), func(s string) bool { return !slices.Contains(b.scopes, scopePrefix+s) })
	switch everything := slices.Contains(b.scopes, scopeAll); {
	case everything:
	case len(granted) == 0:
		return InsufficientScope
	case slices.Equal(granted, []string{"metadata"}) && (c.query.Has("q") || c.wholeBody()):
		return forbidden("Metadata scope does not support 'q', or the formats FULL and RAW")
	}
	for name, values := range c.query {
		if !slices.Contains(commonParameters, name) && !slices.Contains(c.parameters, name) {
			return invalid("Invalid JSON payload received. Unknown name %q: Cannot bind query parameter. Field '%s' could not be found in request message.", name, name)
		}
		for _, value := range values {
			allowed, closed := choices[name]
			if closed && !slices.ContainsFunc(allowed, func(s string) bool { return strings.EqualFold(s, value) }) {
				return invalid("Invalid value at '%s', %q", name, value)
			}
		}
	}
	var err error
	c.mask, err = parseMask(c.query.Get("fields"), c.reply)
	return err
}

func (c *call) format() string { return strings.ToLower(cmp.Or(c.query.Get("format"), "full")) }

func (c *call) wholeBody() bool {
	return slices.Contains(c.parameters, "format") && (c.format() == "full" || c.format() == "raw")
}

func (c *call) cost() int {
	if c.wholeBody() {
		return 3 * c.units
	}
	return c.units
}

func (c *call) pageSize() (int, error) {
	n, err := strconv.ParseUint(cmp.Or(c.query.Get("maxResults"), "100"), 10, 32)
	if err != nil || n == 0 {
		return 0, invalid("Invalid maxResults")
	}
	return min(int(n), 500), nil
}

// decode reads the JSON body, refusing a field that the schema does not have.
func decode[T any](c *call) (*T, error) {
	into := new(T)
	if len(bytes.TrimSpace(c.body)) == 0 {
		return into, nil
	}
	if err := json.Unmarshal(c.body, into, json.RejectUnknownMembers(true)); err != nil {
		return nil, invalid("Invalid JSON payload received. %v", err)
	}
	return into, nil
}

// raw returns the message that the call carries, uploaded or as encoded, or nil if there is none.
func (c *call) raw(encoded string) ([]byte, error) {
	raw := c.media
	if raw == nil && encoded != "" {
		var err error
		if raw, err = base64.RawURLEncoding.DecodeString(strings.NewReplacer("+", "-", "/", "_").Replace(strings.TrimRight(encoded, "="))); err != nil {
			return nil, invalid("Invalid value at 'raw' (TYPE_BYTES), Base64 decoding failed")
		}
	}
	if len(raw) > c.maxUpload {
		return nil, &Error{http.StatusRequestEntityTooLarge, "uploadTooLarge", "Media is too large. Limit: " + strconv.Itoa(c.maxUpload)}
	}
	return raw, nil
}

func (c *call) requiredRaw(encoded string) ([]byte, error) {
	raw, err := c.raw(encoded)
	if err == nil && len(raw) == 0 {
		return nil, invalid("'raw' RFC822 payload message string or uploading message via /upload/* URL required")
	}
	return raw, err
}

func (s *Simulator) refuse(w http.ResponseWriter, r *http.Request, err error) {
	refusal, ok := errors.AsType[*Error](err)
	if !ok {
		panic(http.ErrAbortHandler) // A dropped or abandoned call gets no answer.
	}
	retry := s.now().Add(3 * time.Hour).UTC().Format("2006-01-02T15:04:05.000Z")
	writeJSON(w, r, refusal.Status, refusal.reply(strings.Replace(refusal.Message, "{retry}", retry, 1)))
}

// wire leaves out zeros and empty lists, as Google does.
var wire = json.JoinOptions(json.OmitZeroStructFields(true), jsontext.AllowInvalidUTF8(true))

var compressors = sync.Pool{New: func() any { return must(gzip.NewWriterLevel(nil, gzip.BestSpeed)) }}

func writeJSON(w http.ResponseWriter, r *http.Request, status int, reply any) {
	w.Header().Set("Content-Type", "application/json; charset=UTF-8")
	var out io.Writer = w
	// Google compresses only for a client that also has the word in its name.
	if strings.Contains(r.Header.Get("Accept-Encoding"), "gzip") && strings.Contains(r.UserAgent(), "gzip") {
		w.Header().Set("Content-Encoding", "gzip")
		zipped := compressors.Get().(*gzip.Writer)
		defer compressors.Put(zipped)
		zipped.Reset(w)
		defer zipped.Close()
		out = zipped
	}
	w.WriteHeader(status)
	_ = json.MarshalWrite(out, reply, wire) // The client has gone.
}
