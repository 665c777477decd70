package gmailsim

import (
	"cmp"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"google.golang.org/api/gmail/v1"
)

const (
	labelInbox  = "INBOX"
	labelUnread = "UNREAD"
	labelSent   = "SENT"
	labelDraft  = "DRAFT"
	labelSpam   = "SPAM"
	labelTrash  = "TRASH"

	userLabelPrefix = "Label_"
)

func systemLabels() []*gmail.Label {
	var labels []*gmail.Label
	for id := range strings.FieldsSeq(`CHAT SENT INBOX IMPORTANT TRASH DRAFT SPAM STARRED UNREAD
		CATEGORY_FORUMS CATEGORY_UPDATES CATEGORY_PERSONAL CATEGORY_PROMOTIONS CATEGORY_SOCIAL`) {
		labels = append(labels, &gmail.Label{Id: id, Name: id, Type: "system"})
	}
	return labels
}

func isUserLabel(id string) bool { return strings.HasPrefix(id, userLabelPrefix) }

// Label returns the id of the label with that name, and makes the label if there is none.
func (a *Account) Label(name string) string {
	defer a.sim.lock()()
	return a.labelIDs([]string{name})[0]
}

func (a *Account) labelIDs(namesOrIDs []string) []string {
	var ids []string
	for _, name := range namesOrIDs {
		l := cmp.Or(a.label(name), a.labelNamed(name))
		if l == nil {
			l = a.addLabel(gmail.Label{Name: name})
		}
		ids = append(ids, l.Id)
	}
	return ids
}

func (a *Account) label(id string) *gmail.Label {
	return first(a.labels, func(l *gmail.Label) bool { return l.Id == id })
}

func (a *Account) labelNamed(name string) *gmail.Label {
	return first(a.labels, func(l *gmail.Label) bool { return strings.EqualFold(l.Name, name) })
}

func first[T any](in []*T, matches func(*T) bool) *T {
	if i := slices.IndexFunc(in, matches); i >= 0 {
		return in[i]
	}
	return nil
}

func (a *Account) addLabel(l gmail.Label) *gmail.Label {
	l.Id, l.Type = userLabelPrefix+strconv.FormatUint(a.sim.next(), 10), "user"
	l.LabelListVisibility, l.MessageListVisibility = cmp.Or(l.LabelListVisibility, "labelShow"), cmp.Or(l.MessageListVisibility, "show")
	a.labels = append(a.labels, &l)
	return &l
}

// checkLabels refuses unknown ids, names among them, and those in except.
func (a *Account) checkLabels(ids []string, except ...string) error {
	for _, id := range ids {
		if a.label(id) == nil || slices.Contains(except, id) {
			return invalid("Invalid label: %s", id)
		}
	}
	return nil
}

// relabel records only what it changes. A draft takes no labels.
func (a *Account) relabel(m *message, add, remove []string) {
	if m.DraftID != "" {
		return
	}
	var added, removed []string
	for _, id := range add {
		if !m.has(id) {
			m.Labels, added = append(m.Labels, id), append(added, id)
		}
	}
	if added != nil {
		a.record(labelAdded, m, added)
	}
	for _, id := range remove {
		if i := slices.Index(m.Labels, id); i >= 0 {
			m.Labels, removed = slices.Delete(m.Labels, i, i+1), append(removed, id)
		}
	}
	if removed != nil {
		a.record(labelRemoved, m, removed)
	}
}

// modify applies the label changes that a call asks for, by its method or in its body.
func (a *Account) modify(c *call, targets []*message) error {
	asked, err := decode[gmail.BatchModifyMessagesRequest](c)
	if err != nil {
		return err
	}
	add, remove := asked.AddLabelIds, asked.RemoveLabelIds
	switch {
	case strings.HasSuffix(c.name, ".trash"):
		add, remove = []string{labelTrash}, []string{labelInbox}
	case strings.HasSuffix(c.name, ".untrash"):
		add, remove = nil, []string{labelTrash}
	case len(add)+len(remove) == 0:
		return invalid("No label add or removes specified")
	case len(add) > 100 || len(remove) > 100:
		return invalid("Too many labels")
	case slices.ContainsFunc(add, func(id string) bool { return slices.Contains(remove, id) }):
		return invalid("Cannot both add and remove the same label")
	}
	if err := a.checkLabels(slices.Concat(add, remove), labelSent, labelDraft); err != nil {
		return err
	}
	for _, m := range targets {
		a.relabel(m, add, remove)
	}
	return nil
}

func copyLabel(l *gmail.Label) *gmail.Label {
	copied := *l
	if l.Color != nil {
		copied.Color = new(*l.Color)
	}
	return &copied
}

// listLabels gives no counts: only getLabel does.
func (a *Account) listLabels(*call) (*gmail.ListLabelsResponse, error) {
	var reply gmail.ListLabelsResponse
	for _, l := range a.labels {
		reply.Labels = append(reply.Labels, copyLabel(l))
	}
	return &reply, nil
}

func (a *Account) getLabel(c *call) (*gmail.Label, error) {
	l := a.label(c.id)
	if l == nil {
		return nil, NotFound
	}
	l = copyLabel(l)
	threads, unread := map[string]bool{}, map[string]bool{}
	for _, m := range a.find("", []string{l.Id}, false) {
		l.MessagesTotal++
		threads[m.ThreadID] = true
		if m.has(labelUnread) {
			l.MessagesUnread++
			unread[m.ThreadID] = true
		}
	}
	l.ThreadsTotal, l.ThreadsUnread = int64(len(threads)), int64(len(unread))
	return l, nil
}

func (a *Account) checkLabelName(name string, of *gmail.Label) error {
	switch taken := a.labelNamed(name); {
	case strings.TrimSpace(name) == "" || len(name) > 225 || taken != nil && !isUserLabel(taken.Id):
		return invalid("Invalid label name")
	case taken != nil && taken != of:
		return &Error{http.StatusConflict, "aborted", "Label name exists or conflicts"}
	}
	return nil
}

func (a *Account) createLabel(c *call) (*gmail.Label, error) {
	l, err := decode[gmail.Label](c)
	if err != nil {
		return nil, err
	}
	if err := a.checkLabelName(l.Name, nil); err != nil {
		return nil, err
	}
	return copyLabel(a.addLabel(*l)), nil
}

func (a *Account) userLabel(id string) (*gmail.Label, error) {
	l := a.label(id)
	switch {
	case l == nil:
		return nil, NotFound
	case !isUserLabel(id):
		return nil, invalid("Invalid request: %s is a system label", id)
	}
	return l, nil
}

func (a *Account) updateLabel(c *call) (*gmail.Label, error) {
	l, err := a.userLabel(c.id)
	if err != nil {
		return nil, err
	}
	asked, err := decode[gmail.Label](c)
	if err != nil {
		return nil, err
	}
	if c.verb == http.MethodPatch {
		asked.Name, asked.Color = cmp.Or(asked.Name, l.Name), cmp.Or(asked.Color, l.Color)
	}
	if err := a.checkLabelName(asked.Name, l); err != nil {
		return nil, err
	}
	l.Name, l.Color = asked.Name, asked.Color
	l.LabelListVisibility = cmp.Or(asked.LabelListVisibility, l.LabelListVisibility)
	l.MessageListVisibility = cmp.Or(asked.MessageListVisibility, l.MessageListVisibility)
	return copyLabel(l), nil
}

func (a *Account) deleteLabel(c *call) (*noContent, error) {
	l, err := a.userLabel(c.id)
	if err != nil {
		return nil, err
	}
	for _, m := range a.find("", []string{l.Id}, true) {
		a.relabel(m, nil, []string{l.Id})
	}
	a.labels = slices.DeleteFunc(a.labels, func(other *gmail.Label) bool { return other == l })
	return &noContent{}, nil
}
