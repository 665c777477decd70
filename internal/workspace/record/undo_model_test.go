package record_test

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/uuid"

	"github.com/postern-mcp/postern/internal/base/fault"
	"github.com/postern-mcp/postern/internal/tenant/access"
	"github.com/postern-mcp/postern/internal/workspace/record"
	"github.com/postern-mcp/postern/internal/workspace/ref"
)

// The model is a plain log of assignments. Undoing the assistant is replaying the log without it,
// where a value that the person wrote last, and a record that the person has worked on, stay.

// cell is one value of one record. The attribute "trashed" stands for its place.
type cell struct {
	Record    int
	Attribute string
}

type undoModel struct {
	*fixture

	random *rand.Rand
	key    access.Principal
	ids    []ref.Ref
	// now is every value, and without what it would be had the assistant written nothing.
	now, without map[cell]string
	// made are the assistant's records, each with whether the person has changed it.
	made   map[int]bool
	serial int
}

var undoAttributes = []string{"code", "text", "number", "money", "tags", "date"}

// fresh returns a value that no cell has had.
func (m *undoModel) fresh(attribute string) string {
	m.serial++
	return map[string]string{
		"code": fmt.Sprint("c", m.serial), "text": fmt.Sprint("é ", m.serial), "number": fmt.Sprint(m.serial, ".5"),
		"money": fmt.Sprint(m.serial, ".00 EUR"), "date": fmt.Sprint(2000+m.serial, "-02-03"),
	}[attribute]
}

func (m *undoModel) createOne(p access.Principal) {
	n, code := len(m.ids), m.fresh("code")
	m.ids = append(m.ids, m.write(p, record.Write{Action: record.Create, Object: "things", Items: items(fmt.Sprintf(`{"name":"T","code":%q}`, code))}).Records[0].ID)
	m.now[cell{n, "code"}], m.without[cell{n, "code"}] = code, code
	if p.Credential != nil {
		m.made[n] = false
	}
}

func (m *undoModel) set(p access.Principal, at cell, value string) {
	err := m.update(p, m.ids[at.Record], `{%q:%q}`, at.Attribute, value)
	if code := fault.CodeOf(err); code == fault.Duplicate || code == fault.NotFound {
		return
	}
	m.check(err)
	if m.now[at] = value; p.Credential == nil {
		m.without[at] = value
		if _, made := m.made[at.Record]; made {
			m.made[at.Record] = true
		}
	}
}

// step has the person write only new values. The assistant also clears, deletes, restores and reuses codes.
func (m *undoModel) step() {
	at := cell{m.random.IntN(len(m.ids)), pick(m.random, undoAttributes)}
	switch n := m.random.IntN(20); {
	case n < 1:
		m.createOne(m.key)
	case n < 5 && at.Attribute != "tags":
		m.set(m.owner, at, m.fresh(at.Attribute))
	case n < 7:
		m.set(m.key, at, "")
	case n < 9:
		if _, err := m.records.Delete(m.t.Context(), m.key, m.ids[at.Record].String()); err == nil {
			m.now[cell{at.Record, "trashed"}] = "yes"
		}
	case n < 11:
		if _, err := m.records.Write(m.t.Context(), m.key, record.Write{Action: record.Restore, Items: []record.Item{{Ref: m.ids[at.Record].String()}}}); err == nil {
			m.now[cell{at.Record, "trashed"}] = ""
		}
	case n < 15:
		m.set(m.key, cell{at.Record, "code"}, m.without[cell{m.random.IntN(len(m.ids)), "code"}])
	case at.Attribute == "tags":
		m.set(m.key, at, pick(m.random, []string{"red", "green"}))
	default:
		m.set(m.key, at, m.fresh(at.Attribute))
	}
}

// undone returns the cells as undoing the assistant must leave them.
func (m *undoModel) undone() map[cell]string {
	want := maps.Clone(m.without)
	for n, worked := range m.made {
		if worked && m.now[cell{n, "trashed"}] == "" {
			continue
		}
		for _, attribute := range undoAttributes {
			want[cell{n, attribute}] = m.now[cell{n, attribute}]
		}
		want[cell{n, "trashed"}] = "yes"
	}
	return want
}

func (m *undoModel) expect(when string, want map[cell]string) {
	m.t.Helper()
	ids := make([]uuid.UUID, len(m.ids))
	for n, id := range m.ids {
		ids[n] = id.ID
	}
	found, err := m.records.Find(m.t.Context(), m.owner, ids)
	m.check(err)
	got := map[cell]string{}
	for n, id := range ids {
		for _, attribute := range undoAttributes {
			got[cell{n, attribute}] = found[id].Text(found[id].Object.Attribute(attribute))
		}
		if found[id].TrashedAt != nil {
			got[cell{n, "trashed"}] = "yes"
		} else if code := got[cell{n, "code"}]; code != "" && !slices.Equal(m.titles("things", rule("code", record.Is, `"`+code+`"`)), []string{"T"}) {
			m.t.Errorf("%s: a query does not find the code %s once", when, code)
		}
	}
	want = maps.Clone(want)
	for _, cells := range []map[cell]string{got, want} {
		maps.DeleteFunc(cells, func(_ cell, value string) bool { return value == "" })
	}
	if diff := cmp.Diff(want, got); diff != "" {
		m.t.Fatalf("%s: %s", when, diff)
	}
}

func TestUndoAgreesWithAModel(t *testing.T) {
	t.Parallel()
	m := &undoModel{fixture: setup(t)}
	for seed := range uint64(12) {
		var all record.Undo
		m.key, all = m.assistant()
		m.random, m.ids, m.now, m.without, m.made = rand.New(rand.NewPCG(seed, 4)), nil, map[cell]string{}, map[cell]string{}, map[int]bool{}
		for range 4 {
			m.createOne(m.owner)
		}
		for range 50 {
			m.step()
		}
		preview := m.preview(m.owner, all)
		m.expect(fmt.Sprint("seed ", seed, ", after the preview"), m.now)

		done, err := m.records.Undo(t.Context(), m.owner, all, preview.Seal)
		m.check(err)
		m.expect(fmt.Sprint("seed ", seed, ", after the undo"), m.undone())
		if done.Tally != preview.Tally {
			t.Errorf("seed %d: previewed %+v, and did %+v", seed, preview.Tally, done.Tally)
		}

		m.undo(m.owner, m.lastBatch())
		m.expect(fmt.Sprint("seed ", seed, ", after undoing the undo"), m.now)
	}
}
