package mcp

import (
	"bytes"
	"net/http"
	"slices"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	jsonv1 "github.com/go-json-experiment/json/v1"
)

const maxBatch = 100

// answerBatch answers each member as if it had come alone, in order. If the rate
// limit or an outage stops some, they say so in place: a status for the whole
// batch would invite the client to repeat the members that have run.
func (e *Endpoint) answerBatch(x *exchange, body []byte) reply {
	if x.revision() != oldestRevision {
		return invalidRequest("Only revision %s has batches. Send one message a request.", oldestRevision).reply(nil)
	}
	members, refusal := splitBatch(body)
	if refusal != nil {
		return refusal.reply(nil)
	}
	var answers [][]byte
	status := http.StatusServiceUnavailable
	for i, member := range members {
		r := e.answerMember(x, member, i == 0)
		if r.body == nil {
			continue
		}
		if answers = append(answers, append(r.body, r.rest...)); r.status != http.StatusServiceUnavailable {
			status = http.StatusOK
		}
	}
	if answers == nil {
		return reply{status: http.StatusAccepted}
	}
	return reply{status: status, body: append(append([]byte("["), bytes.Join(answers, []byte(","))...), ']')}
}

// answerMember charges for each member but the first, which the request itself paid for.
func (e *Endpoint) answerMember(x *exchange, member jsontext.Value, paid bool) reply {
	if !paid {
		if refusal := e.spend(x); refusal != nil {
			var m message
			if json.Unmarshal(member, &m) == nil && m.ID == nil {
				return reply{status: http.StatusAccepted}
			}
			return refusal.reply(m.ID)
		}
	}
	return e.answerMessage(x, member)
}

func splitBatch(body jsontext.Value) ([]jsontext.Value, *failure) {
	// The last slot is filled only by a batch that is too long, and the rest of that is skipped.
	var slots [maxBatch + 1]jsontext.Value
	if err := json.Unmarshal(body, &slots, jsonv1.UnmarshalArrayFromAnyLength(true)); err != nil {
		return nil, malformed(err)
	}
	count := slices.IndexFunc(slots[:], func(member jsontext.Value) bool { return member == nil })
	if count < 1 {
		return nil, invalidRequest("A batch holds 1 to %d messages.", maxBatch)
	}
	return slots[:count], nil
}
