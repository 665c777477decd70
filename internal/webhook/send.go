package webhook

import (
	"bytes"
	"context"
	"crypto/tls"
	"errors"
	"io"
	"net"
	"net/http"
	"strconv"
	"strings"
	"syscall"
	"time"
	"unicode"

	"github.com/google/uuid"

	"github.com/postern-mcp/postern/internal/base/safehttp"
)

const (
	// Timeout is how long an endpoint has to answer.
	Timeout = 15 * time.Second

	// The status alone decides. The body is read so that the connection can be used again, if it is short and prompt.
	maxAnswerBytes = 16 << 10
	answerPatience = time.Second
	excerptBytes   = 200
)

// Attempt is one try at a delivery. Its JSON is a stored format.
type Attempt struct {
	At time.Time `json:"at"`
	// Status is zero if there was no answer. Error then says why.
	Status int    `json:"status,omitzero"`
	Error  string `json:"error,omitzero"`
	// Answer is the start of a refusal's body.
	Answer string `json:"answer,omitzero"`
	Millis int64  `json:"duration_ms"`
}

// OK reports whether the endpoint took the event.
func (a Attempt) OK() bool { return a.Status/100 == 2 }

// endpoint is where a webhook's events go at this moment.
type endpoint struct {
	url  string
	keys []signingKey
}

// post makes one attempt, and returns how long the endpoint asks to be left alone.
func (s *Service) post(ctx context.Context, to endpoint, id uuid.UUID, body []byte) (a Attempt, wait time.Duration) {
	started := time.Now()
	a.At = started.UTC().Truncate(time.Millisecond)
	defer func() { a.Millis = time.Since(started).Milliseconds() }()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()

	request, err := http.NewRequestWithContext(ctx, http.MethodPost, to.url, bytes.NewReader(body))
	if err != nil {
		a.Error = "The URL is not valid."
		return a, 0
	}
	request.Header = to.header(id.String(), strconv.FormatInt(started.Unix(), 10), body)
	client := s.secure
	if request.URL.Scheme != "https" {
		client = s.plain
	}
	response, err := client.Do(request)
	if err != nil {
		a.Error = explain(err)
		return a, 0
	}
	defer func() { _ = response.Body.Close() }()
	defer time.AfterFunc(answerPatience, cancel).Stop()
	answer, _ := io.ReadAll(io.LimitReader(response.Body, maxAnswerBytes))
	if a.Status = response.StatusCode; a.OK() {
		return a, 0
	}
	a.Answer = excerpt(answer)
	return a, retryAfter(response.Header.Get("Retry-After"), time.Now())
}

func (e endpoint) header(id, timestamp string, body []byte) http.Header {
	signatures := make([]string, len(e.keys))
	for i, key := range e.keys {
		signatures[i] = key.sign(id, timestamp, body)
	}
	return http.Header{
		"Content-Type": {"application/json"}, "User-Agent": {"Postern-Webhooks"}, "Accept-Encoding": {"identity"},
		"Webhook-Id": {id}, "Webhook-Timestamp": {timestamp}, "Webhook-Signature": {strings.Join(signatures, " ")},
		// It lets net/http try again at once when a kept connection turns out to be closed. Without a value it is not sent.
		"Idempotency-Key": nil,
	}
}

// explain words a failure itself, because the error's text names addresses in the server's own network.
func explain(err error) string {
	_, unknownHost := errors.AsType[*net.DNSError](err)
	_, badCertificate := errors.AsType[*tls.CertificateVerificationError](err)
	slow, _ := errors.AsType[net.Error](err)
	switch {
	case errors.Is(err, safehttp.ErrForbidden):
		return "The host is at an address that webhooks may not reach."
	case unknownHost:
		return "The host's name could not be looked up."
	case badCertificate:
		return "The TLS certificate is not valid for the host."
	case errors.Is(err, syscall.ECONNREFUSED):
		return "The connection was refused."
	case slow != nil && slow.Timeout():
		return "There was no answer in time."
	default:
		return "The connection failed before there was an answer."
	}
}

func excerpt(answer []byte) string {
	text := strings.ToValidUTF8(string(answer[:min(len(answer), excerptBytes)]), "")
	return strings.Join(strings.FieldsFunc(text, func(r rune) bool { return r == ' ' || !unicode.IsPrint(r) }), " ")
}
