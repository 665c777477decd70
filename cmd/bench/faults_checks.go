package main

import (
	"context"
	"fmt"
	"slices"
	"sync"

	"github.com/jackc/pgx/v5"
)

// finding is how one promise has held.
type finding struct {
	promise  string
	checked  int
	failures []string
}

func (f *finding) check(held bool, format string, args ...any) {
	if f.checked++; !held {
		f.failures = append(f.failures, fmt.Sprintf(format, args...))
	}
}

func (f finding) err() error {
	switch {
	case f.checked == 0:
		return fmt.Errorf("%s: there was nothing to check", f.promise)
	case len(f.failures) > 0:
		return fmt.Errorf("%s: %d failed, such as %q", f.promise, len(f.failures), f.failures[:min(5, len(f.failures))])
	}
	return nil
}

// ledger is what the clients, the simulator and the receiver have been told.
type ledger struct {
	mu sync.Mutex

	answers      map[string]int // by kind
	versions     []recordVersion
	texts        []string          // of tasks and messages
	drafts, sent map[string]string // the ids of drafts and of sent messages, by subject
	announced    map[string]string // the workspace whose receiver heard, by record
	revoked      []revokedKey

	// These are judged as they happen.
	sendRequests, refused, apart, explained finding
}

type recordVersion struct {
	ref     string
	version int
	slug    string
}

type revokedKey struct {
	holder *worker
	token  string
}

func newLedger() *ledger {
	return &ledger{
		answers: map[string]int{}, drafts: map[string]string{}, sent: map[string]string{}, announced: map[string]string{},
		sendRequests: finding{promise: "Gmail is never asked to send a draft that it has sent"},
		refused:      finding{promise: "A call begun after its key's revocation is refused"},
		apart:        finding{promise: "An answer holds nothing of another workspace"},
		explained:    finding{promise: "A good key never gets a 401 or an internal error"},
	}
}

func (l *ledger) update(change func()) {
	l.mu.Lock()
	defer l.mu.Unlock()
	change()
}

func (l *ledger) note(f *finding, held bool, format string, args ...any) {
	l.update(func() { f.check(held, format, args...) })
}

func (l *ledger) successes() (count int) {
	l.update(func() { count = l.answers[succeeded] })
	return count
}

func (l *ledger) announcements() finding {
	found := finding{promise: "An acknowledged record is announced to its workspace's webhook"}
	l.update(func() {
		for _, v := range l.versions {
			if v.version == 1 {
				found.check(l.announced[v.ref] == v.slug, "%s of %s was announced to %q", v.ref, v.slug, l.announced[v.ref])
			}
		}
	})
	return found
}

// examine compares the ledger with the database and the simulator, once the load has ended.
func (f *fleet) examine(ctx context.Context) ([]finding, error) {
	l := f.ledger
	for _, key := range l.revoked { // a crash must not have undone a revocation
		key.holder.tryRevoked(ctx, key.token)
	}
	rows, err := f.examineRows(ctx)
	if err != nil {
		return nil, err
	}
	mail, err := f.examineMail(ctx)
	found := slices.Concat(rows, []finding{l.announcements()}, mail)
	l.update(func() { found = append(found, l.sendRequests, l.refused, l.apart, l.explained, flat(f.memory)) })
	return found, err
}

// writtenTexts gives each text that the load wrote, after the slug of the workspace that holds it.
const writtenTexts = `
SELECT slug || ': ' || text FROM (
	SELECT workspace_id, title FROM records UNION ALL SELECT workspace_id, data::text FROM records WHERE version > 1
	UNION ALL SELECT workspace_id, title FROM tasks UNION ALL SELECT workspace_id, text FROM chat_messages
) t (workspace_id, text) JOIN workspaces w ON w.id = t.workspace_id`

func (f *fleet) examineRows(ctx context.Context) ([]finding, error) {
	var texts, versions, audits map[string]int
	for into, query := range map[*map[string]int]string{
		&texts: writtenTexts,
		&versions: `SELECT 'record:' || r.id || ' ' || c.version FROM records r
			JOIN record_changes c ON (c.workspace_id, c.record_id) = (r.workspace_id, r.id) AND c.version <= r.version`,
		&audits: `SELECT unnest(targets) FROM audit_entries WHERE tool = 'write' AND action <> ''`,
	} {
		var err error
		if *into, err = f.tally(ctx, query); err != nil {
			return nil, err
		}
	}

	kept, audited := finding{promise: "An acknowledged write is stored"}, finding{promise: "An acknowledged write of a record has its audit row"}
	for _, v := range f.ledger.versions {
		kept.check(versions[fmt.Sprint(v.ref, " ", v.version)] > 0, "%s has no version %d", v.ref, v.version)
		audited.check(audits[v.ref] >= v.version, "%s has %d audit rows for %d versions", v.ref, audits[v.ref], v.version)
	}
	for _, text := range f.ledger.texts {
		kept.check(texts[slugs.FindString(text)+": "+text] > 0, "%q is missing", text)
	}
	once, home := finding{promise: "A write is stored once, however often it was tried"}, finding{promise: "A row is in its own workspace"}
	for text, copies := range texts {
		once.check(copies == 1, "%q is there %d times", text, copies)
		home.check(len(slices.Compact(slugs.FindAllString(text, -1))) == 1, "%s", text)
	}
	return []finding{kept, once, home, audited}, nil
}

func (f *fleet) examineMail(ctx context.Context) ([]finding, error) {
	recorded, err := f.tally(ctx, `SELECT draft_id FROM draft_fates WHERE state IN ('sending', 'sent')`)
	if err != nil {
		return nil, err
	}
	once, known := finding{promise: "A mail is sent once"}, finding{promise: "A mail that Gmail sent is on record"}
	sent := map[string]string{}
	for _, t := range f.tenants {
		for _, mail := range t.box.Sent() {
			once.check(sent[mail.Subject] == "", "%q went again", mail.Subject)
			known.check(recorded[f.ledger.drafts[mail.Subject]] > 0, "%q is not", mail.Subject)
			sent[mail.Subject] = mail.ID
		}
	}
	honest := finding{promise: "A mail reported as sent was sent"}
	for subject, id := range f.ledger.sent {
		honest.check(sent[subject] == id, "%q was reported as %s, and went as %q", subject, id, sent[subject])
	}
	return []finding{once, honest, known}, nil
}

// tally counts each value of a query's one column.
func (f *fleet) tally(ctx context.Context, query string) (map[string]int, error) {
	_, pool := f.DB.Drivers()
	rows, _ := pool.Query(ctx, query) // ForEachRow reports its error
	counts, value := map[string]int{}, ""
	_, err := pgx.ForEachRow(rows, []any{&value}, func() error {
		counts[value]++
		return nil
	})
	return counts, err
}
