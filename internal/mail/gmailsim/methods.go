package gmailsim

import (
	"net/http"
	"reflect"
	"slices"
	"strings"

	"google.golang.org/api/gmail/v1"
)

// Scopes, as Google spells them.
const (
	ScopeModify = scopePrefix + "modify"

	scopeAll    = "https://mail.google.com/"
	scopePrefix = "https://www.googleapis.com/auth/gmail."
)

const (
	maxSendBytes   = 36_700_160
	maxImportBytes = 157_286_400
)

// method is one row of the discovery document, with its price.
type method struct {
	name, verb, path string
	units            int      // tripled for a whole body
	parameters       []string // beyond those that every method takes
	scopes           []string // any one will do, as will scopeAll
	maxUpload        int      // zero if it takes no upload
	handler
}

type handler struct {
	reply reflect.Type
	run   func(*Account, *call) (any, error)
}

func handle[T any](run func(*Account, *call) (*T, error)) handler {
	return handler{reflect.TypeFor[T](), func(a *Account, c *call) (any, error) { return run(a, c) }}
}

// noContent is the reply of a method that answers 204.
type noContent struct{}

func methods() []method {
	const (
		get, post, put, patch, del = http.MethodGet, http.MethodPost, http.MethodPut, http.MethodPatch, http.MethodDelete
	)
	list := strings.Fields
	var (
		watching    = list("modify readonly metadata")
		reading     = list("modify readonly metadata messages messages.readonly")
		modifying   = list("modify messages messages.modify messages.delete")
		trashing    = list("modify messages messages.delete")
		deleting    = list("messages messages.delete")
		draftReads  = list("modify readonly compose drafts drafts.readonly")
		draftWrites = list("modify compose drafts")
		labelReads  = list("modify readonly metadata labels labels.readonly")
		labelWrites = list("modify labels")
		settings    = list("modify readonly settings.basic")
		listing     = list("q labelIds includeSpamTrash maxResults pageToken")
		formatted   = list("format metadataHeaders")
	)
	return []method{
		{"getProfile", get, "profile", 1, nil, list("modify readonly metadata compose"), 0, handle((*Account).getProfile)},
		{"watch", post, "watch", 100, nil, watching, 0, handle((*Account).startWatch)},
		{"stop", post, "stop", 50, nil, watching, 0, handle((*Account).stopWatch)},
		{"history.list", get, "history", 2, list("startHistoryId historyTypes labelId maxResults pageToken"), reading, 0, handle((*Account).listHistory)},
		{"sendAs.list", get, "settings/sendAs", 1, nil, settings, 0, handle((*Account).listSendAs)},
		{"sendAs.get", get, "settings/sendAs/{id}", 1, nil, settings, 0, handle((*Account).getSendAs)},

		{"labels.list", get, "labels", 1, nil, labelReads, 0, handle((*Account).listLabels)},
		{"labels.get", get, "labels/{id}", 1, nil, labelReads, 0, handle((*Account).getLabel)},
		{"labels.create", post, "labels", 5, nil, list("modify labels labels.create"), 0, handle((*Account).createLabel)},
		{"labels.update", put, "labels/{id}", 5, nil, labelWrites, 0, handle((*Account).updateLabel)},
		{"labels.patch", patch, "labels/{id}", 5, nil, labelWrites, 0, handle((*Account).updateLabel)},
		{"labels.delete", del, "labels/{id}", 5, nil, labelWrites, 0, handle((*Account).deleteLabel)},

		{"messages.list", get, "messages", 5, listing, reading, 0, handle((*Account).listMessages)},
		{"messages.get", get, "messages/{id}", 20, formatted, reading, 0, handle((*Account).getMessage)},
		{"messages.modify", post, "messages/{id}/modify", 5, nil, modifying, 0, handle((*Account).modifyMessage)},
		{"messages.batchModify", post, "messages/batchModify", 50, nil, modifying, 0, handle((*Account).batchModify)},
		{"messages.trash", post, "messages/{id}/trash", 5, nil, trashing, 0, handle((*Account).modifyMessage)},
		{"messages.untrash", post, "messages/{id}/untrash", 5, nil, trashing, 0, handle((*Account).modifyMessage)},
		{"messages.delete", del, "messages/{id}", 10, nil, deleting, 0, handle((*Account).deleteMessage)},
		{"messages.import", post, "messages/import", 25, list("internalDateSource neverMarkSpam processForCalendar deleted"), list("modify insert"), maxImportBytes, handle((*Account).importMessage)},
		{"messages.insert", post, "messages", 25, list("internalDateSource deleted"), list("modify insert"), maxImportBytes, handle((*Account).importMessage)},
		{"messages.send", post, "messages/send", 100, nil, list("modify compose send"), maxSendBytes, handle((*Account).sendMessage)},
		{"attachments.get", get, "messages/{id}/attachments/{attachment}", 20, nil, list("modify readonly messages messages.readonly"), 0, handle((*Account).getAttachment)},

		{"threads.list", get, "threads", 10, listing, reading, 0, handle((*Account).listThreads)},
		{"threads.get", get, "threads/{id}", 40, formatted, reading, 0, handle((*Account).getThread)},
		{"threads.modify", post, "threads/{id}/modify", 10, nil, modifying, 0, handle((*Account).modifyThread)},
		{"threads.trash", post, "threads/{id}/trash", 10, nil, trashing, 0, handle((*Account).modifyThread)},
		{"threads.untrash", post, "threads/{id}/untrash", 10, nil, trashing, 0, handle((*Account).modifyThread)},
		{"threads.delete", del, "threads/{id}", 20, nil, deleting, 0, handle((*Account).deleteThread)},

		{"drafts.list", get, "drafts", 5, list("q includeSpamTrash maxResults pageToken"), draftReads, 0, handle((*Account).listDrafts)},
		{"drafts.get", get, "drafts/{id}", 20, list("format"), draftReads, 0, handle((*Account).getDraft)},
		{"drafts.create", post, "drafts", 10, nil, list("modify compose drafts drafts.create"), maxSendBytes, handle((*Account).writeDraft)},
		{"drafts.update", put, "drafts/{id}", 15, nil, draftWrites, maxSendBytes, handle((*Account).writeDraft)},
		{"drafts.delete", del, "drafts/{id}", 10, nil, draftWrites, 0, handle((*Account).deleteDraft)},
		{"drafts.send", post, "drafts/send", 100, nil, list("modify compose"), maxSendBytes, handle((*Account).sendDraft)},
	}
}

func (s *Simulator) routeGmail() {
	for _, m := range methods() {
		path := "/gmail/v1/users/{user}/" + m.path
		s.mux.HandleFunc(m.verb+" "+path, func(w http.ResponseWriter, r *http.Request) { s.serveCall(w, r, &m) })
		if m.maxUpload > 0 {
			for _, prefix := range []string{"/upload", "/resumable/upload"} {
				s.mux.HandleFunc(m.verb+" "+prefix+path, func(w http.ResponseWriter, r *http.Request) { s.serveUpload(w, r, &m) })
			}
		}
	}
	s.mux.HandleFunc(uploadSessionPath+"{id}", s.serveChunk)
}

func (a *Account) getProfile(*call) (*gmail.Profile, error) {
	return &gmail.Profile{EmailAddress: a.Address, HistoryId: a.historyID, MessagesTotal: int64(len(a.messages)), ThreadsTotal: int64(len(a.threads))}, nil
}

func (a *Account) listSendAs(*call) (*gmail.ListSendAsResponse, error) {
	var reply gmail.ListSendAsResponse
	for i, alias := range a.aliases {
		entry := &gmail.SendAs{
			SendAsEmail: alias.Address, DisplayName: alias.Name, ReplyToAddress: alias.ReplyTo, Signature: alias.Signature,
			IsPrimary: i == 0, IsDefault: alias.Default, TreatAsAlias: i > 0 && !alias.Default,
		}
		switch {
		case alias.Pending:
			entry.VerificationStatus = "pending"
		case i > 0:
			entry.VerificationStatus = "accepted"
		}
		reply.SendAs = append(reply.SendAs, entry)
	}
	return &reply, nil
}

func (a *Account) getSendAs(c *call) (*gmail.SendAs, error) {
	all := must(a.listSendAs(c)).SendAs
	i := slices.IndexFunc(all, func(entry *gmail.SendAs) bool { return strings.EqualFold(entry.SendAsEmail, c.id) })
	if i < 0 {
		return nil, NotFound
	}
	return all[i], nil
}
