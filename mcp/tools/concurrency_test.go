package tools_test

import (
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/postern-mcp/postern/internal/base/fault"
	"github.com/postern-mcp/postern/internal/workspace/record"
	"github.com/postern-mcp/postern/mcp/mcptest"
	"github.com/postern-mcp/postern/server"
	"github.com/postern-mcp/postern/server/servertest"
)

// The editors work through two replicas, in each of the three ways that there are to change one record.
func TestFiftyEditorsOfOneRecordLoseNoAcknowledgedEdit(t *testing.T) {
	t.Parallel()
	const editors = 50
	w := setup(t)
	object := record.Object{Name: "plans", Attributes: []*record.Attribute{{Name: "name", Type: record.Text, Required: true}, {Name: "notes", Type: record.Richtext}}}
	var todo strings.Builder
	for i := range editors {
		object.Attributes = append(object.Attributes, &record.Attribute{Name: fmt.Sprint("own", i), Type: record.Textarea})
		fmt.Fprintf(&todo, "(todo %d)", i)
	}
	if err := w.server.Records.CreateObject(t.Context(), w.owner.Principal, object); err != nil {
		t.Fatal(err)
	}
	plan := w.create("plans", fmt.Sprintf(`{"name":"Plan","notes":%q}`, &todo))[0]
	replica := w
	second := servertest.Start(t, func(c *server.Config) { c.DatabaseURL = w.server.Config.DatabaseURL })
	replica.Client = mcptest.New(t, second.URL+"/mcp", w.server.Key(w.owner).Token)

	versions, start := make([]int, editors), make(chan struct{})
	var editing sync.WaitGroup
	for i := range editors {
		editor := []workspace{w, replica}[i%2]
		editing.Go(func() {
			<-start
			versions[i] = []func(string, int) int{editor.editPassage, editor.setOwnAttribute, editor.rewriteNotes}[i%3](plan, i)
		})
	}
	close(start)
	editing.Wait()

	final := w.read(plan)[0]
	for i := range editors {
		if done := fmt.Sprintf("(done %d)", i); !strings.Contains(final.text("notes")+final.text(fmt.Sprint("own", i)), done) {
			t.Errorf("%s was acknowledged as version %d, and is lost", done, versions[i])
		}
	}
	slices.Sort(versions)
	same(t, "distinct versions", len(slices.Compact(versions)), editors)
	same(t, "the last version", final.Version, editors+1)
}

func (w workspace) editPassage(plan string, i int) (version int) {
	var edited record.Edited
	w.call(`edit_content {"target":%q,"attribute":"notes","edits":[{"op":"replace","find":"(todo %d)","text":"(done %[2]d)"}]}`, plan, i).Into(&edited)
	return edited.Version
}

func (w workspace) setOwnAttribute(plan string, i int) (version int) {
	var written record.Written
	w.call(`write {"action":"update","refs":[%q],"data":{"own%d":"(done %[2]d)"}}`, plan, i).Into(&written)
	return written.Records[0].Version
}

// rewriteNotes sends the whole text back, and starts again whenever another editor came between.
func (w workspace) rewriteNotes(plan string, i int) (version int) {
	for {
		seen := w.read(plan)[0]
		answer := w.call(`write {"action":"update","items":[{"ref":%q,"version":%d,"data":{"notes":"%s(done %d)"}}]}`, plan, seen.Version, seen.text("notes"), i)
		if _, isError := answer.Text(); !isError || answer.Refusal().Code != fault.StaleVersion {
			var written record.Written
			answer.Into(&written)
			return written.Records[0].Version
		}
	}
}
