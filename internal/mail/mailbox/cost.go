package mailbox

import "github.com/postern-mcp/postern/internal/mail/backend"

// Cost is the price of a call, in Gmail's quota units.
type Cost int

// The prices that do not depend on a format.
const (
	CostLookUp       Cost = 1 // the profile, labels and send-as addresses
	CostHistory      Cost = 2
	CostList         Cost = 5 // of messages or drafts
	CostCreateLabel  Cost = 5
	CostListThreads  Cost = 10
	CostModifyThread Cost = 10
	CostCreateDraft  Cost = 10
	CostDeleteDraft  Cost = 10
	CostUpdateDraft  Cost = 15
	CostAttachment   Cost = 20
	CostStopWatch    Cost = 50
	CostWatch        Cost = 100
	CostSend         Cost = 100
)

// CostOfMessage is the price of fetching a message or a draft.
func CostOfMessage(format backend.Format) Cost {
	if format == backend.Full || format == backend.Raw {
		return 60
	}
	return 20
}

// CostOfThread is the price of fetching a thread.
func CostOfThread(format backend.Format) Cost { return 2 * CostOfMessage(format) }
