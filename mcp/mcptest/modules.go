package mcptest

import (
	"regexp"
	"strings"
)

// moduleScript calls every tool of the modules. A step's answer must hold what it says.
// Where it names something to keep, later steps get the answer's first id for that name.
var moduleScript = []struct{ tool, arguments, says, keep string }{
	{"users.get-me", `{}`, `"role":"owner"`, "$me"},
	{"users.search-users", `{"query":"owner"}`, "$me", ""},
	{"users.get-user", `{"userId":"$me"}`, `"timeZone":"UTC"`, ""},

	{"teams.create-team", `{"name":"Sales"}`, "Sales", "$team"},
	{"teams.add-member", `{"teamId":"$team","userId":"$me"}`, `"member":true`, ""},
	{"teams.list-members", `{"teamId":"$team"}`, "$me", ""},
	{"teams.remove-member", `{"teamId":"$team","userId":"$me"}`, `"member":false`, ""},
	{"teams.list-teams", `{}`, `"memberCount":0`, ""},

	{"tasks.create-task", `{"title":"Quote"}`, "Quote", "$task"},
	{"tasks.update-task", `{"taskId":"$task","assigneeId":"$me"}`, "Quote", ""},
	{"tasks.add-comment", `{"taskId":"$task","content":"Sent"}`, "Sent", ""},
	{"tasks.get-my-tasks", `{}`, "Sent", ""},
	{"tasks.complete-task", `{"taskId":"$task"}`, "COMPLETED", ""},
	{"tasks.list-tasks", `{"status":"COMPLETED"}`, "$task", ""},

	{"calendar.create-event", `{"title":"Review","start":"2099-01-05T10:00"}`, "Review", "$event"},
	{"calendar.update-event", `{"eventId":"$event","start":"2099-01-05T11:15"}`, "T11:15", ""},
	{"calendar.list-events", `{"from":"2099-01-05","to":"2099-01-05"}`, "$event", ""},
	{"calendar.check-availability", `{"userIds":["$me"],"from":"2099-01-05","to":"2099-01-05"}`, "T11:15", ""},
	{"calendar.cancel-event", `{"eventId":"$event"}`, "$event", ""},

	{"call.schedule-call", `{"title":"Renewal","start":"2099-01-06T10:00","joinUrl":"https://meet.example/a"}`, "meet.example", ""},
	{"call.log-call", `{"title":"Complaint","notes":"Resolved"}`, "Complaint", "$call"},
	{"call.get-call", `{"callId":"$call"}`, "Resolved", ""},
	{"call.list-calls", `{}`, "$call", ""},

	{"messages.send-message", `{"channelId":"general","content":"Walrus"}`, "general", "$message"},
	{"messages.list-messages", `{"channelId":"general"}`, "Walrus", ""},
	{"chat.list-channels", `{}`, "general", ""},
	{"chat.search-messages", `{"query":"walrus"}`, "$message", ""},
	{"chat.get-thread-context", `{"messageId":"$message"}`, "Walrus", ""},

	{"write", `{"action":"create","object":"companies","data":{"name":"Harbour"}}`, "record:", "$record"},
	{"drive.upload-file", `{"recordId":"$record","file":{"filename":"terms.txt","text":"Net 30"}}`, "terms.txt", "$file"},
	{"drive.search-files", `{"query":"terms"}`, "$file", ""},
	{"drive.get-file-info", `{"fileId":"$file"}`, "Harbour", ""},

	{"mail.search-mail", `{"query":"invoice"}`, "Invoice", "$mail"},
	{"mail.read-email", `{"messageId":"$mail"}`, "Please pay", ""},
	{"mail.compose-draft", `{"to":"ida@harbour.example","subject":"Paid","body":"Today."}`, "Paid", ""},
}

var firstID = regexp.MustCompile(`"(?:id|message_id|messageId)":"([^"]+)"`)

// UseModules calls every tool of the modules, each by what spell makes of its dotted name, and returns those names.
// c holds every scope of a new workspace's owner, who is called owner, and whose mailbox has an "Invoice" that says "Please pay".
func (c Client) UseModules(spell func(string) string) (called []string) {
	c.t.Helper()
	var kept []string
	for _, step := range moduleScript {
		fill := strings.NewReplacer(kept...).Replace
		answer := c.Call(spell(step.tool), fill(step.arguments)).OK()
		if !strings.Contains(answer, fill(step.says)) {
			c.t.Fatalf("%s: %s does not say %s", spell(step.tool), answer, fill(step.says))
		}
		if step.keep != "" {
			kept = append([]string{step.keep, firstID.FindStringSubmatch(answer)[1]}, kept...) // ahead of any name that starts it
		}
		if strings.Contains(step.tool, ".") {
			called = append(called, step.tool)
		}
	}
	return called
}
