package gmailsim

import (
	"errors"
	"io"
	"net/http"
	"slices"
	"strings"
)

// routeConsole adds what Google does not have: a page and two JSON documents for looking in from outside.
func (s *Simulator) routeConsole() {
	s.mux.HandleFunc("GET /{$}", s.showConsole)
	s.mux.Handle("POST /_sim/deliver", http.NewCrossOriginProtection().Handler(http.HandlerFunc(s.deliverForm)))
	s.mux.HandleFunc("GET /_sim/usage", func(w http.ResponseWriter, r *http.Request) {
		u := s.Usage()
		writeJSON(w, r, http.StatusOK, map[string]int{"calls": u.Calls, "units": u.Units, "sent": u.Sent})
	})
	s.mux.HandleFunc("GET /_sim/sent", func(w http.ResponseWriter, r *http.Request) { writeJSON(w, r, http.StatusOK, s.allSent()) })
}

// allSent returns what every account has sent, oldest first.
func (s *Simulator) allSent() []Sent {
	defer s.lock()()
	all := []Sent{}
	for _, a := range s.accounts {
		all = append(all, a.sent...)
	}
	slices.SortStableFunc(all, func(a, b Sent) int { return strings.Compare(a.ID, b.ID) })
	return all
}

type consolePage struct {
	Addresses []string
	Delivered *Message
	Sent      []sentEntry
	Usage     Usage
}

type sentEntry struct {
	Sent

	Text  string
	Files []string
}

func (s *Simulator) showConsole(w http.ResponseWriter, r *http.Request) {
	page := consolePage{Usage: s.Usage()}
	for _, sent := range slices.Backward(s.allSent()) {
		entry := sentEntry{Sent: sent}
		for p := range parsePart(sent.Raw, "", "text/plain", 0).all() {
			if p.filename != "" {
				entry.Files = append(entry.Files, p.filename)
			} else if p.isBody() && entry.Text == "" {
				entry.Text = string(p.text())
			}
		}
		page.Sent = append(page.Sent, entry)
	}
	s.mu.Lock()
	for _, a := range s.accounts {
		page.Addresses = append(page.Addresses, a.Address)
		if m, ok := a.messages[r.URL.Query().Get("delivered")]; ok {
			page.Delivered = new(m.snapshot())
		}
	}
	s.mu.Unlock()
	showPage(w, http.StatusOK, "console", page)
}

func (s *Simulator) deliverForm(w http.ResponseWriter, r *http.Request) {
	r.Body = http.MaxBytesReader(w, r.Body, maxSendBytes)
	m, err := readMailForm(r)
	a := s.Account(r.PostFormValue("to"))
	if err == nil && a == nil {
		err = errors.New("there is no mailbox with that address")
	}
	if err != nil {
		showPage(w, http.StatusBadRequest, "undelivered", err)
		return
	}
	http.Redirect(w, r, "/?delivered="+a.Deliver(m).ID, http.StatusSeeOther)
}

// readMailForm takes an .eml file as the whole mail, and any other file as an attachment.
func readMailForm(r *http.Request) (Mail, error) {
	file, about, err := r.FormFile("file")
	m := Mail{From: r.PostFormValue("from"), Subject: r.PostFormValue("subject"), Text: r.PostFormValue("text")}
	switch {
	case strings.ContainsAny(m.From, "\r\n"):
		return m, errors.New("the sender has a line break in it")
	case errors.Is(err, http.ErrMissingFile), errors.Is(err, http.ErrNotMultipart):
		return m, nil
	case err != nil:
		return m, err
	}
	defer file.Close()
	data, err := io.ReadAll(file)
	if strings.HasSuffix(strings.ToLower(about.Filename), ".eml") {
		m.Raw = data
	} else {
		m.Files = []File{{Name: about.Filename, Data: data}}
	}
	return m, err
}
