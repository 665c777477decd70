package chat_test

import (
	"fmt"
	"net/http"
	"path"
	"strings"
	"sync"
	"testing"
	"unicode/utf8"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"

	"github.com/postern-mcp/postern/internal/base/db"
	"github.com/postern-mcp/postern/internal/base/db/dbtest"
	"github.com/postern-mcp/postern/internal/base/fault"
	"github.com/postern-mcp/postern/internal/suite/chat"
	"github.com/postern-mcp/postern/internal/tenant/access"
	"github.com/postern-mcp/postern/internal/tenant/tenanttest"
	"github.com/postern-mcp/postern/internal/workspace/search"
	"github.com/postern-mcp/postern/mcp/mcptest"
	"github.com/postern-mcp/postern/server/servertest"
	"github.com/postern-mcp/postern/web/webtest"
)

func TestMain(m *testing.M) { dbtest.Main(m) }

// talker is a member and their assistant.
type talker struct {
	servertest.User

	t      *testing.T
	server *servertest.Server
	client mcptest.Client
}

func setup(t *testing.T) talker {
	s := servertest.Start(t)
	return talker{t: t, server: s}.as(s.Workspace("acme"))
}

func (w talker) as(user servertest.User, scopes ...access.Scope) talker {
	w.User, w.client = user, mcptest.New(w.t, w.server.URL+"/mcp", w.server.Key(user, scopes...).Token)
	return w
}

func (w talker) colleague(role string) talker { return w.as(w.server.Member(w.User, role)) }

func (w talker) browser() *webtest.Browser {
	b := webtest.NewBrowser(w.t, w.server.URL)
	b.SignIn(w.Email, w.Password)
	return b
}

// call takes the tool's name and its arguments in one format.
func (w talker) call(format string, args ...any) mcptest.Response {
	name, arguments, _ := strings.Cut(fmt.Sprintf(format, args...), " ")
	return w.client.Call(name, arguments)
}

func (w talker) send(format string, args ...any) (sent chat.Sent) {
	w.call("messages_send_message "+format, args...).Into(&sent)
	return sent
}

func (w talker) page(format string, args ...any) (thread chat.Thread) {
	w.call(format, args...).Into(&thread)
	return thread
}

func (w talker) expect(want, format string, args ...any) {
	w.t.Helper()
	if got := texts(w.page(format, args...).Messages); got != want {
		w.t.Errorf("%s\ngot  %.300s\nwant %s", fmt.Sprintf(format, args...), got, want)
	}
}

func texts(messages []chat.Message) string {
	var all []string
	for _, m := range messages {
		all = append(all, m.Text)
	}
	return strings.Join(all, "|")
}

func TestThreadsAreListedReadAndFound(t *testing.T) {
	t.Parallel()
	owner := setup(t)
	member := owner.colleague(access.MemberRole)
	owner.send(`{"channelId":"#General","content":"Morning"}`)
	top := owner.send(`{"channelId":"general","content":"Who takes the Zürich renewal?"}`)
	reply := member.send(`{"threadId":%q,"content":"I take the renewal"}`, top.ID)
	if second := owner.send(`{"threadId":%q,"content":"Thanks"}`, reply.ID); second.ThreadID != top.ID {
		t.Errorf("a reply to a reply is under %s, want %s", second.ThreadID, top.ID)
	}
	member.send(`{"channelId":%q,"content":"会議は三時です"}`, top.Channel.ID)

	owner.expect("会議は三時です|Who takes the Zürich renewal?|Morning", `messages_list_messages {"channelId":"general"}`)
	owner.expect("会議は三時です|Thanks", `messages_list_messages {"channelId":"general","includeReplies":true,"limit":2}`)
	owner.expect("", `messages_list_messages {"channelId":"general","to":"2020-01-01"}`)
	owner.expect("会議は三時です", `messages_list_messages {"channelId":"general","limit":1,"from":"2020-01-01","to":%q}`, top.CreatedAt.AddDate(0, 0, 1).Format("2006-01-02"))
	owner.expect("I take the renewal|Who takes the Zürich renewal?", `chat_search_messages {"query":"RENEW"}`)
	owner.expect("Who takes the Zürich renewal?", `chat_search_messages {"query":"zurich take","channelId":"general"}`)
	owner.expect("I take the renewal", `chat_search_messages {"query":"renewal","authorId":%q}`, member.Email)
	owner.expect("会議は三時です", `chat_search_messages {"query":"三時"}`)
	owner.expect("", `chat_search_messages {"query":"renewal","from":"2199-01-01"}`)

	thread := owner.page(`chat_get_thread_context {"messageId":%q}`, reply.ID)
	if got := texts(thread.Messages) + " / " + texts(thread.Nearby); got != "Who takes the Zürich renewal?|I take the renewal|Thanks / Morning|会議は三時です" {
		t.Errorf("the thread and its neighbours are %s", got)
	}
	if first := thread.Messages[0]; first.ReplyCount != 2 || first.Via != "Test key" || first.Author.Name != "owner" {
		t.Errorf("the thread starts with %+v", first)
	}
	if found := owner.call(`search {"query":"renewal"}`).OK(); strings.Contains(found, "renewal") {
		t.Errorf("the records' search shows chat: %s", found)
	}
}

func TestBadInputIsRefusedByName(t *testing.T) {
	t.Parallel()
	owner := setup(t)
	top := owner.send(`{"channelId":"general","content":"Hello"}`)
	for _, settings := range []chat.Settings{{Name: "sales"}, {Name: "old"}} {
		id, err := owner.server.Chat.CreateChannel(t.Context(), owner.Principal, settings, false)
		if err == nil && settings.Name == "old" {
			err = owner.server.Chat.UpdateChannel(t.Context(), owner.Principal, id, chat.Settings{Name: "old", Archived: true})
		}
		tenanttest.Expect(t, settings.Name, err, "")
	}
	for call, want := range map[string]string{
		`messages_send_message {"channelId":"sale","content":"x"}`:                                       "sales (",
		`messages_send_message {"content":"x"}`:                                                          "Give channelId",
		`messages_send_message {"channelId":"general","content":" \n"}`:                                  "Write a message",
		`messages_send_message {"channelId":"general","content":"a\u0000"}`:                              "control characters",
		`messages_send_message {"channelId":"old","content":"x"}`:                                        "archived",
		`messages_send_message {"threadId":"7","content":"x"}`:                                           "threadId",
		`messages_send_message {"channelId":"sales","content":"x","threadId":"` + top.ID.String() + `"}`: "another channel",
		`messages_list_messages {"channelId":"general","from":"2027-02-30"}`:                             "from",
		`messages_list_messages {"channelId":"general","from":"2027-02-03","to":"2027-02-01"}`:           "after from",
		`messages_list_messages {"channelId":"general","cursor":"abc"}`:                                  "cursor",
		`chat_search_messages {"query":"x","authorId":"Nobody"}`:                                         "owner@acme.example",
	} {
		if refusal := owner.call("%s", call).Refusal(); !strings.Contains(refusal.Error(), want) {
			t.Errorf("%s: %q lacks %q", call, refusal.Error(), want)
		}
	}
	owner.expect("Hello", `messages_list_messages {"channelId":"general","includeReplies":true}`)
	if listed := owner.call(`chat_list_channels {}`).OK(); strings.Contains(listed, `"old"`) || !strings.Contains(listed, `"sales"`) {
		t.Errorf("the open channels are %s", listed)
	}
	writer := owner.as(owner.User, access.MessagesWrite)
	if refusal := writer.call(`messages_send_message {"channelId":"sale","content":"x"}`).Refusal(); refusal.Expected != "" {
		t.Errorf("a key that only writes is told %q", refusal.Expected)
	}
}

func TestAPrivateChannelDoesNotExistForOthers(t *testing.T) {
	t.Parallel()
	owner := setup(t)
	member := owner.colleague(access.MemberRole)
	inside, outside := member.browser(), owner.browser()
	settings := inside.Get("/w/acme/chat/new").Submit("Make channel", webtest.Fields{"name": {"Walrus Plans"}, "privacy": {"private"}}).Expect(http.StatusOK, "#walrus-plans")
	secret := member.send(`{"channelId":"walrus-plans","content":"Tusk budget","idempotency_key":"k"}`)

	asks := func(channel, message string) (answers []string) {
		for _, call := range []string{
			`chat_list_channels {"includeArchived":true}`, `chat_search_messages {"query":"tusk"}`,
			`chat_search_messages {"query":"tusk","channelId":"` + channel + `"}`, `messages_list_messages {"channelId":"` + channel + `"}`,
			`messages_send_message {"content":"x","channelId":"` + channel + `"}`,
			`chat_get_thread_context {"messageId":"` + message + `"}`, `messages_send_message {"content":"x","threadId":"` + message + `"}`,
		} {
			text, _ := owner.call("%s", call).Text()
			answers = append(answers, text)
		}
		return answers
	}
	missing := strings.Join(asks(uuid.NewString(), uuid.NewString()), "\n")
	for _, name := range []string{"walrus-plans", secret.Channel.ID.String()} {
		if got := strings.Join(asks(name, secret.ID.String()), "\n"); got != missing || strings.Contains(got, "walrus") || strings.Contains(got, "Tusk") {
			t.Errorf("an owner outside it gets\n%s\nand for no channel\n%s", got, missing)
		}
	}
	channel, message := "/w/acme/chat/"+secret.Channel.ID.String(), "/w/acme/chat/messages/"+secret.ID.String()
	for _, path := range []string{channel, channel + "/settings", "/w/acme/chat/threads/" + secret.ID.String()} {
		outside.Get(path).Expect(http.StatusNotFound)
	}
	for _, path := range []string{channel + "/members", channel + "/settings", channel + "/messages", message, message + "/delete"} {
		outside.Post(path, webtest.Fields{"member": {"me"}, "name": {"mine"}, "content": {"x"}}).Expect(http.StatusNotFound)
	}
	for _, path := range []string{"/w/acme/chat", "/w/acme/chat/search?q=budget", "/w/acme/activity"} {
		if text := outside.Get(path).Expect(http.StatusOK).Text("body"); strings.Contains(text, "walrus") || strings.Contains(text, "Tusk") {
			t.Errorf("%s shows the channel", path)
		}
	}
	outside.Get("/w/acme/chat/new").Submit("Make channel", webtest.Fields{"name": {"walrus-plans"}}).Expect(http.StatusOK)
	if refusal := member.call(`messages_send_message {"channelId":"walrus-plans","content":"x"}`).Refusal(); !strings.Contains(refusal.Expected, "private") {
		t.Errorf("a name that two channels have gives %+v", refusal)
	}

	settings.Submit("Leave it", nil).Expect(http.StatusConflict, "only member")
	settings = settings.Submit("Add", webtest.Fields{"member": {owner.Member.ID.String()}}).Expect(http.StatusOK)
	owner.expect("Tusk budget", `chat_search_messages {"query":"tusk"}`)
	settings.Submit("Leave it", nil).Expect(http.StatusOK)
	member.expect("", `chat_search_messages {"query":"tusk"}`)
	if got := member.call(`messages_send_message {"channelId":"walrus-plans","content":"Tusk budget","idempotency_key":"k"}`).Refusal(); got.Code != fault.NotFound {
		t.Errorf("a repeat after leaving gives %+v", got)
	}
}

func TestOnlyAnAuthorEditsAndRepliesOutliveTheirMessage(t *testing.T) {
	t.Parallel()
	owner := setup(t)
	member, viewer := owner.colleague(access.MemberRole), owner.colleague(access.ViewerRole)
	ctx, talk := t.Context(), owner.server.Chat
	top := member.send(`{"channelId":"general","content":"Otter"}`)
	reply := owner.send(`{"threadId":%q,"content":"Seal"}`, top.ID)

	_, err := talk.Send(ctx, viewer.Principal, chat.Draft{Channel: "general", Text: "x"})
	tenanttest.Expect(t, "a viewer posts", err, fault.AccessDenied)
	tenanttest.Expect(t, "an owner edits another's", talk.Edit(ctx, owner.Principal, top.ID, "x"), fault.AccessDenied)
	tenanttest.Expect(t, "a member renames general", talk.UpdateChannel(ctx, member.Principal, top.Channel.ID, chat.Settings{Name: "x"}), fault.AccessDenied)
	_, err = talk.Delete(ctx, member.Principal, reply.ID)
	tenanttest.Expect(t, "a member deletes another's", err, fault.AccessDenied)

	tenanttest.Expect(t, "the author edits", talk.Edit(ctx, member.Principal, top.ID, "Beaver"), "")
	viewer.expect("", `chat_search_messages {"query":"otter"}`)
	viewer.expect("Beaver", `chat_search_messages {"query":"beaver","authorId":%q}`, member.Email)
	_, err = talk.Delete(ctx, owner.Principal, top.ID)
	tenanttest.Expect(t, "an owner deletes another's", err, "")
	viewer.expect("", `chat_search_messages {"query":"beaver"}`)
	viewer.expect("|Seal", `chat_get_thread_context {"messageId":%q}`, reply.ID)
	_, err = talk.Delete(ctx, owner.Principal, reply.ID)
	tenanttest.Expect(t, "the last reply goes", err, "")
	if left := viewer.page(`messages_list_messages {"channelId":"general","includeReplies":true}`).Messages; len(left) > 0 {
		t.Errorf("%+v is left", left)
	}
}

func TestLongThreadsArePagedWhole(t *testing.T) {
	t.Parallel()
	owner := setup(t)
	const replies = 12
	long := strings.Repeat(`"`, chat.MaxText-8)
	top := owner.send(`{"channelId":"general","content":%q}`, "walrus "+long)
	var senders sync.WaitGroup
	for i := range 2 * replies {
		senders.Go(func() { owner.send(`{"threadId":%q,"content":%q,"idempotency_key":"%d"}`, top.ID, "walrus "+long, i/2) })
	}
	senders.Wait()

	for _, call := range []string{
		`chat_get_thread_context {"messageId":"` + top.ID.String() + `"`, `chat_search_messages {"query":"walrus"`,
		`messages_list_messages {"channelId":"general","includeReplies":true`,
	} {
		seen, listed := map[uuid.UUID]int{}, 0
		for next, more := "", true; more; more = next != "" {
			response := owner.call(`%s,"cursor":%q}`, call, next)
			if size := utf8.RuneCountInString(response.OK()); size > 30_000 {
				t.Errorf("%s: a page has %d characters", call, size)
			}
			var page chat.Thread
			response.Into(&page)
			for _, m := range page.Messages {
				seen[m.ID] = m.ReplyCount
			}
			next, listed = page.NextCursor, listed+len(page.Messages)
		}
		if len(seen) != replies+1 || listed != replies+1 || seen[top.ID] != replies {
			t.Errorf("%s: %d messages, %d of them distinct, and a count of %d replies", call, listed, len(seen), seen[top.ID])
		}
	}
}

func TestAThreadsPageShowsTheReplyThatLedToIt(t *testing.T) {
	t.Parallel()
	owner := setup(t)
	top := owner.send(`{"channelId":"general","content":"Top"}`)
	for i := range 60 {
		owner.send(`{"threadId":"message:%s","content":"Reply%02d"}`, top.ID, i)
	}
	b := owner.browser()
	shows := func(page *webtest.Page, want string) *webtest.Page {
		t.Helper()
		shown := page.Expect(http.StatusOK).Texts(".message .prose")
		if got := fmt.Sprintf("%d, %s to %s", len(shown), shown[0], shown[len(shown)-1]); got != want {
			t.Errorf("the page shows %s, want %s", got, want)
		}
		return page
	}
	first := shows(b.Get("/w/acme/chat/threads/"+top.ID.String()), "50, Top to Reply48")
	shows(first.Follow("Later replies"), "11, Reply49 to Reply59")
	replied := shows(first.Submit("Send", webtest.Fields{"content": {"Last"}}), "49, Reply12 to Last")
	shows(replied.Follow("Earlier replies"), "50, Top to Reply48")
	shows(b.Get("/w/acme/chat/search?q=reply49").Follow("Open thread"), "50, Reply01 to Reply50")

	last := "/w/acme/chat/messages/" + path.Base(replied.URL.Path)
	back := webtest.Fields{"back": {replied.Find(".message:last-child [name=back]").AttrOr("value", "")}, "content": {"Kept\x01"}}
	b.Post(last, back).Expect(http.StatusUnprocessableEntity, "Kept", "control characters")
	back["content"] = []string{"Mended"}
	shows(b.Post(last, back), "49, Reply12 to Mended")
	shows(b.Post(last+"/delete", nil), "50, Top to Reply48")
}

func TestTheNameOfAnothersKeyNeedsTheRightToReadPeople(t *testing.T) {
	t.Parallel()
	owner := setup(t)
	blind := owner.colleague(owner.server.Role(owner.User, access.Rights{Everywhere: access.Actions()}))
	owner.send(`{"channelId":"general","content":"Theirs"}`)
	blind.send(`{"channelId":"general","content":"Mine"}`)
	if listed := blind.page(`messages_list_messages {"channelId":"general"}`).Messages; listed[0].Via != "Test key" || listed[1].Via != "an assistant" {
		t.Errorf("the messages are %+v", listed)
	}
}

func TestSearchReachesPastTheLatestMessages(t *testing.T) {
	t.Parallel()
	owner := setup(t)
	first := owner.send(`{"channelId":"general","content":"Walrus one"}`)
	filler := make([]search.Post, 5001)
	for i := range filler {
		filler[i] = search.Post{ID: db.NewID(), Container: first.Channel.ID, Text: "filler"}
	}
	err := owner.server.DB.TenantBatch(t.Context(), owner.Workspace.ID, func(batch *pgx.Batch) { search.PutPosts(batch, owner.Workspace.ID, filler...) })
	tenanttest.Expect(t, "fill the index", err, "")
	owner.send(`{"channelId":"general","content":"Walrus two"}`)

	owner.expect("Walrus two|Walrus one", `chat_search_messages {"query":"walrus"}`)
	owner.expect("Walrus one", `chat_search_messages {"query":"walrus","limit":1,"cursor":%q}`, owner.page(`chat_search_messages {"query":"walrus","limit":1}`).NextCursor)
}

func TestChatInChromium(t *testing.T) {
	t.Parallel()
	owner := setup(t)
	member := owner.colleague(access.MemberRole)
	c := webtest.NewChromium(t, owner.server.URL)
	c.SignIn(owner.Email, owner.Password)
	c.Follow("#sidebar [href$='/chat']")
	c.Screenshot("chat-empty")
	c.Follow("[href$='/chat/new']")
	c.Fill("[name=name]", "Hiring")
	c.Click("[name=privacy][value=private]")
	c.Screenshot("chat-new")
	c.Follow("main .primary")
	c.Screenshot("chat-settings")

	for range 6 {
		member.send(`{"channelId":"general","content":"The floor is being redone on Friday."}`)
	}
	top := member.send(`{"channelId":"general","content":"**Renewals**\n\n- Harbour Freight signed\n- <img src=x onerror=alert(1)> ![chart](https://img.example/c.png)"}`)
	c.Open("/w/acme/chat/threads/" + top.ID.String())
	c.Fill("#compose textarea", "Well dome")
	c.Follow("#compose .primary")
	c.Click(".message summary")
	c.Fill("details[open] textarea", "Well done")
	c.Screenshot("chat-thread")
	c.Follow("details[open] .primary")
	member.expect("Well done", `chat_search_messages {"query":"well"}`)

	c.Follow(".chat h2 a")
	c.Screenshot("chat-channel")
	if text := c.Text("#m-" + top.ID.String()); !strings.Contains(text, "via Test key") || !strings.Contains(text, "<img src=x") || !strings.Contains(text, "1 reply") {
		t.Errorf("the message reads %q", text)
	}
	if webtest.Eval[int](c, `document.querySelectorAll('.message img').length`) != 0 {
		t.Error("a message loads an image")
	}
	c.Fill("[type=search]", "harbour")
	c.Click("[type=search]")
	c.PressEnter()
	c.Screenshot("chat-search")
	if text := c.Text(".message"); !strings.Contains(text, "#general") {
		t.Errorf("the hit reads %q", text)
	}
}
