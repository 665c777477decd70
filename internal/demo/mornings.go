package demo

import (
	"time"

	"github.com/postern-mcp/postern/internal/base/pdfengine/pdftest"
	"github.com/postern-mcp/postern/internal/mail/gmailsim"
)

const (
	maya   = "Maya Okafor <maya@acme.example>"
	theo   = "Theo Lindqvist <theo@acme.example>"
	amara  = "Amara Nwosu <amara.nwosu@kestrelpharmacy.example>"
	dayAgo = 24 * time.Hour
)

type email = gmailsim.Mail

var inboxRead = []string{"INBOX"}

func inboxUnread(more ...string) []string { return append([]string{"INBOX", "UNREAD"}, more...) }

func bulk(list, domain string) map[string]string {
	return map[string]string{"List-Id": "<" + list + "." + domain + ">", "List-Unsubscribe": "<https://" + domain + "/unsubscribe>", "Precedence": "bulk"}
}

var automatic = map[string]string{"Auto-Submitted": "auto-generated"}

// mornings are by their owner's name.
var mornings = map[string]morning{
	acme.owner: {
		aliases: []gmailsim.Alias{
			{Address: "maya@acme.example", Name: "Maya Okafor", Signature: "<b>Maya Okafor</b><br>Acme · cold chain monitoring<br>+1 415 555 0100"},
			{Address: "sales@acme.example", Name: "Acme Sales"},
		},
		conversations: mayasMail,
	},
	acme.member: {conversations: []conversation{
		{{2 * time.Hour, email{
			From: "Rosa Whitfield <rosa.whitfield@northgatefreight.example>", To: theo, Subject: "Alarms are reaching dispatch twice",
			Text: "Theo,\n\nSince Friday every door alarm shows up twice in our dispatch system, about a minute apart. Trailers 14 and 31 are the worst. Can you look today?\n\nRosa",
		}}},
		{{dayAgo, email{
			From: maya, To: theo, Subject: "Probes for Alder Valley", Labels: inboxRead,
			Text: "Could you check that we have 24 calibrated probes in stock before I give Grace a date?\n\nMaya",
		}}},
	}},
	globex.owner: {conversations: []conversation{
		{{time.Hour, email{
			From: "Jürgen Albrecht <jurgen.albrecht@morgenrot.example>", Subject: "Die Proben sind da",
			Text: "Hallo Helen,\n\nthe samples came yesterday. We all prefer the washed lot. What would 40 kg a month cost, delivered to Leipzig?\n\nViele Grüße\nJürgen",
		}}},
	}},
	globex.member: {conversations: []conversation{
		{{3 * time.Hour, email{
			From: "Anaïs Dupont <anais.dupont@quaysidebakery.example>", Subject: "Monday's order",
			Text: "Rafael, could we make it 12 kg this week instead of 8? We have a market stall on Saturday.\n\nAnaïs",
		}}},
	}},
}

var mayasMail = []conversation{
	// These six wait for her answer.
	{
		{3 * dayAgo, email{
			From: "Ingrid Halvorsen <ingrid.halvorsen@harborlight.example>", To: maya, Subject: "Van trial on the Tacoma route", Labels: []string{"INBOX", "IMPORTANT"},
			Text: "Maya,\n\nBefore I sign for all 18 vans I'd like two weeks on the Tacoma route. How soon could you fit three of them?\n\nIngrid",
		}},
		{2 * dayAgo, email{
			From: maya, To: "Ingrid Halvorsen <ingrid.halvorsen@harborlight.example>",
			Text: "Hi Ingrid,\n\nGladly. Theo needs about an hour for each van, and can come any morning next week.\n\nMaya",
		}},
		{40 * time.Minute, email{
			From: "Ingrid Halvorsen <ingrid.halvorsen@harborlight.example>", To: maya, Cc: "Marcus Oyelaran <marcus.oyelaran@harborlight.example>", Labels: inboxUnread("IMPORTANT", "Needs Reply"),
			Text: "Tuesday at 5:30, before the vans load. Can you confirm today, so that Marcus can hold them back?\n\nAnd is the trial free if we don't go ahead?\n\nIngrid\n\n" +
				"Maya Okafor wrote:\n> Gladly. Theo needs about an hour for each van, and can come any morning next week.",
		}},
	},
	{{95 * time.Minute, email{
		From: `"Cho, Daniel (IT Security)" <daniel.cho@kestrelpharmacy.example>`, To: maya, Cc: amara, Subject: "Security review: the open answers", Labels: inboxUnread("IMPORTANT"),
		Text: "Hello Maya,\n\nTwelve answers are still open. The three attached block the rollout, and our review board meets on Thursday. When can I expect them?\n\nDaniel Cho\nIT Security, Kestrel Pharmacy Group",
		Files: []gmailsim.File{{Name: "blocking-questions.csv", Type: "text/csv", Data: []byte("Number,Question\r\n" +
			"17,Where are readings stored and for how long?\r\n42,How is gateway firmware signed?\r\n63,Who at Acme can see our data?\r\n")}},
	}}},
	{{3 * time.Hour, email{
		From: "Farah Siddiqui <farah.siddiqui@saffrontable.example>", To: "sales@acme.example", Subject: "Our inspection has moved up",
		HTML: `<div style="font-family:Arial"><p>Hi,</p><p>The health inspection is now in <b>ten days</b>. If I accept the quote today, can you install before then?</p>` +
			`<ul><li>two walk-in coolers</li><li>one blast chiller</li></ul><p>The <a href="https://saffrontable.example/kitchen-plan">floor plan is here</a>.</p><p>Farah</p></div>`,
	}}},
	{{16 * time.Hour, email{
		From: "Priya Raman <priya.raman@harborlight.example>", To: maya, ReplyTo: "Harborlight Payables <payables@harborlight.example>", Subject: "Invoice 2041 has no PO number",
		Text: "Dear Maya,\n\nI can't pay invoice 2041 without a purchase order number. Ours is HL-77310. Could you send a corrected copy by Friday's payment run?\n\nThank you,\nPriya",
	}}},
	{{6 * dayAgo, email{
		From: "Étienne Gagnon <etienne.gagnon@northgatefreight.example>", To: maya, Subject: "Capteurs pour le quai — cross-dock", Labels: []string{"INBOX", "STARRED", "Needs Reply"},
		Text: "Bonjour Maya,\n\nThe trailers are going well. Could you give me a rough price for the cross-dock, in Canadian dollars? It has nine doors and two cold zones.\n\nMerci,\nÉtienne",
	}}},
	{{5 * time.Hour, email{
		From: "Noor Haddad <payables@northgatefreight.example>", To: maya, Subject: "Supplier registration before we can pay you",
		Text:  "Dear Ms Okafor,\n\nWe have moved to a new payments system. Could you fill in and sign the attached form, and send it back this week?\n\nNoor Haddad\nAccounts Payable",
		Files: []gmailsim.File{{Name: "Supplier registration.pdf", Type: "application/pdf", Data: pdftest.Registration("Northgate Freight")}},
	}}},

	// She waits for this one.
	{
		{12 * dayAgo, email{
			From: "Camila Restrepo <camila.restrepo@fernhill.example>", To: "sales@acme.example", Subject: "Quote for the airport cooler", Labels: inboxRead,
			Text: "Could you quote for our cooler at the airport? It is about 900 square metres, held at 2 °C.\n\nCamila",
		}},
		{11 * dayAgo, email{
			From: "Acme Sales <sales@acme.example>", To: "Camila Restrepo <camila.restrepo@fernhill.example>",
			Text: "Hi Camila,\n\nIt comes to $16,300 installed, with the first year of monitoring. Shall I hold a date for you?\n\nMaya",
		}},
	},

	// These are only to read.
	{{5 * time.Hour, email{
		From: "Grace Mbeki <grace.mbeki@aldervalley.example>", To: "Owen O'Rourke <owen.orourke@aldervalley.example>", Cc: maya, Subject: "Contractor badges for the blood bank",
		Text: "Owen, please arrange two contractor badges for Acme's installers. Maya is copied for information.\n\nGrace",
	}}},
	{{20 * time.Hour, email{
		From: theo, To: maya, Subject: "Kestrel pilot: week three", Labels: inboxRead,
		Text: "All five stores reported every reading this week. Store 3 has replaced the fridge that we caught. Nothing needed from you.\n\nTheo",
	}}},

	// These came from machines.
	{{4 * time.Hour, email{
		From: "Parcelwing <receipts@parcelwing.example>", Subject: "Your receipt for shipment PW-58213", Labels: inboxUnread("CATEGORY_UPDATES"), Headers: automatic,
		Text: "View this receipt in your browser: https://parcelwing.example/r/58213",
		HTML: `<h1>Thanks for shipping with us</h1><table><tr><th>Item</th><th>Amount</th></tr><tr><td>Two-day, 3 boxes to Seattle</td><td>$84.60</td></tr>` +
			`<tr><td>Insurance</td><td>$12.00</td></tr><tr><td><b>Total, on the card ending 4417</b></td><td><b>$96.60</b></td></tr></table>` +
			`<p><a href="https://parcelwing.example/track/58213">Track the shipment</a></p><img src="https://parcelwing.example/open/58213.gif" width="1" height="1" alt="">`,
	}}},
	{{2 * time.Hour, email{
		From: "Cold Chain Weekly <news@coldchainweekly.example>", Subject: "Why loading docks fail audits", Labels: inboxUnread("CATEGORY_UPDATES"), Headers: bulk("weekly", "coldchainweekly.example"),
		HTML: `<div style="display:none">Five minutes on what mattered this week.</div><h2>Why loading docks fail audits</h2><p>Most excursions happen in the ten minutes between truck and store.</p>` +
			`<h2>Also this week</h2><ul><li><a href="https://coldchainweekly.example/batteries">Batteries at −30 °C</a></li><li><a href="https://coldchainweekly.example/calibration">Who should pay for calibration?</a></li></ul>`,
	}}},
	{{7 * time.Hour, email{
		From: "Boltbin Supply <offers@boltbin.example>", Subject: "Last chance: 30% off cable ties 🎉", Labels: inboxUnread("CATEGORY_PROMOTIONS"), Headers: bulk("offers", "boltbin.example"),
		Text: "Our winter sale ends at midnight. Shop now: https://boltbin.example/sale",
	}}},
	{{dayAgo, email{
		From: "Tradecircle <notify@tradecircle.example>", Subject: "Isaac Feldman viewed your profile", Labels: inboxUnread("CATEGORY_SOCIAL"), Headers: bulk("notify", "tradecircle.example"),
		Text: "You appeared in 14 searches this week.",
	}}},

	// She has marked this one done.
	{
		{5 * dayAgo, email{
			From: "Zoë Marchetti <zoe.marchetti@bluebellcreamery.example>", To: maya, Subject: "Case study draft", Labels: []string{"INBOX", "MCP/Done"},
			Text: "It reads well. Just change \"cellars\" to \"caves\", and it's yours to publish.\n\nZoë",
		}},
		{4 * dayAgo, email{
			From: maya, To: "Zoë Marchetti <zoe.marchetti@bluebellcreamery.example>", Labels: []string{"SENT", "MCP/Done"},
			Text: "Changed. Thank you, Zoë!\n\nMaya",
		}},
	},
}
