package gmailsim

import (
	"bytes"
	"cmp"
	"fmt"
	"io"
	"mime"
	"mime/multipart"
	"net/http"
	"regexp"
	"strconv"
	"strings"
)

const uploadSessionPath = "/upload/session/"

func (s *Simulator) serveUpload(w http.ResponseWriter, r *http.Request, m *method) {
	c, body := newCall(r, m), readBody(w, r)
	kind, mediaType := cmp.Or(c.query.Get("uploadType"), "media"), r.Header.Get("Content-Type")
	_, err := s.authenticate(c)
	switch {
	case err != nil:
	case kind == "media":
		c.media = body
	case kind == "multipart":
		mediaType, err = c.readRelated(body, mediaType)
	case kind == "resumable":
		c.body, mediaType = body, r.Header.Get("X-Upload-Content-Type")
	default:
		err = invalid("Invalid value at 'uploadType', %q", kind)
	}
	if err == nil && !strings.HasPrefix(mediaType, "message/") {
		err = invalid("Media type '%s' is not supported. Valid media types: [message/*]", mediaType)
	}
	switch {
	case err != nil:
		s.refuse(w, r, err)
	case kind == "resumable":
		defer s.lock()()
		id := randomToken("")
		s.uploads[id] = c
		w.Header().Set("Location", "http://"+r.Host+uploadSessionPath+id)
	default:
		s.serve(w, r, c)
	}
}

// readRelated reads the two parts of a multipart upload, and returns the type of the second.
func (c *call) readRelated(body []byte, contentType string) (mediaType string, err error) {
	_, params, _ := mime.ParseMediaType(contentType) // Without a boundary, the reader fails.
	parts := multipart.NewReader(bytes.NewReader(body), params["boundary"])
	for _, into := range []*[]byte{&c.body, &c.media} {
		p, err := parts.NextRawPart()
		if err == nil {
			*into, err = io.ReadAll(p)
		}
		if err != nil {
			return "", invalid("Malformed multipart body.")
		}
		mediaType = p.Header.Get("Content-Type")
	}
	return mediaType, nil
}

var contentRange = regexp.MustCompile(`^bytes (?:(\d+)-\d+|\*)/(\d+|\*)$`)

func (s *Simulator) serveChunk(w http.ResponseWriter, r *http.Request) {
	c, received, err := s.addChunk(r.PathValue("id"), r.Header.Get("Content-Range"), readBody(w, r))
	switch {
	case err != nil:
		s.refuse(w, r, err)
	case c != nil:
		s.serve(w, r, c)
	default:
		if received > 0 {
			w.Header().Set("Range", fmt.Sprintf("bytes=0-%d", received-1))
		}
		if r.Header.Get("X-GUploader-No-308") == "yes" {
			w.Header().Set("X-Http-Status-Code-Override", "308")
			return
		}
		w.WriteHeader(http.StatusPermanentRedirect)
	}
}

// addChunk returns the upload once it is complete, and until then how much of it has come.
func (s *Simulator) addChunk(id, span string, chunk []byte) (complete *call, received int, err error) {
	defer s.lock()()
	c := s.uploads[id]
	if c == nil {
		return nil, 0, NotFound
	}
	m := contentRange.FindStringSubmatch(cmp.Or(span, fmt.Sprintf("bytes 0-0/%d", len(chunk))))
	if m == nil {
		return nil, 0, invalid("Failed to parse Content-Range header.")
	}
	if start, err := strconv.Atoi(m[1]); err == nil {
		if start > len(c.media) {
			return nil, 0, invalid("Invalid request. The upload offset is %d, but only %d bytes have been uploaded.", start, len(c.media))
		}
		c.media = append(c.media[:start], chunk...)
	}
	if m[2] != strconv.Itoa(len(c.media)) && len(c.media) <= c.maxUpload {
		return nil, len(c.media), nil
	}
	delete(s.uploads, id)
	return c, len(c.media), nil
}
