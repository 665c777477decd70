package main

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"golang.org/x/sync/errgroup"

	"github.com/postern-mcp/postern/internal/mail/gmailsim"
)

const (
	listFirst   = "List 25, first time"
	listAgain   = "List 25, again"
	listNew     = "List 25, after 2 new mails"
	curateFirst = "Curate 10, first time"
	curateAgain = "Curate 10, again"
	getCuration = "`inbox_get_curation`"

	curated     = 10
	manyInboxes = 50
)

// gmailCost is what one answer took.
type gmailCost struct {
	gmailsim.Usage

	took time.Duration
}

// gmailCosts holds one server's turns, by call.
type gmailCosts struct {
	sim   *gmailsim.Simulator
	turns map[string][]gmailCost
}

func (g *gmailSite) newCosts() gmailCosts { return gmailCosts{g.sim, map[string][]gmailCost{}} }

func (c gmailCosts) take(ctx context.Context, call string, do func(context.Context) error) error {
	c.sim.ResetUsage()
	started := time.Now()
	if err := do(ctx); err != nil {
		return fmt.Errorf("%s: %w", call, err)
	}
	took := time.Since(started)
	c.turns[call] = append(c.turns[call], gmailCost{c.sim.Usage(), took})
	return nil
}

// of gives the median time and the highest counts, leaving out the first turn, which warmed up.
func (c gmailCosts) of(call string) (cost gmailCost, measured bool) {
	if len(c.turns[call]) == 0 {
		return cost, false
	}
	turns := c.turns[call][1:]
	cost.took = medianBy(turns, func(t gmailCost) time.Duration { return t.took }).took
	for _, t := range turns {
		cost.Calls, cost.Rounds, cost.Units = max(cost.Calls, t.Calls), max(cost.Rounds, t.Rounds), max(cost.Units, t.Units)
	}
	return cost, true
}

// gmailCalls compares what reading mail costs, in quota and in time, with a peer that caches nothing.
func gmailCalls(ctx context.Context, b *bench) error {
	g, err := b.newGmailSite(ctx)
	if err != nil {
		return err
	}
	peersBox := g.newInbox()
	peersBox.SetLatency(gmailLatency)
	peer, err := b.startGmailPeer(ctx, g.simURL, peersBox)
	if err != nil && !errors.Is(err, errNoPeer) {
		return err
	}
	ours, theirs := g.newCosts(), g.newCosts()
	for range 1 + b.Rounds {
		g.minutes.Add(1) // The peer's one mailbox would run out of quota.
		if err := g.posternsTurn(ctx, ours); err != nil {
			return err
		}
		if peer == nil {
			continue
		}
		if err := listThrice(ctx, theirs, peersBox, func() func(context.Context) error {
			want := newestRows(peersBox)
			return func(context.Context) error { return peer.list(want) }
		}); err != nil {
			return err
		}
	}
	if err := b.print(gmailTable(ours, theirs)); err != nil {
		return err
	}
	if err := b.largeMail(ctx, g); err != nil {
		return err
	}
	return b.manyMailboxes(ctx, g)
}

// listThrice times three lists. prepare works out the right answer, and is not timed.
func listThrice(ctx context.Context, costs gmailCosts, box *gmailsim.Account, prepare func() func(context.Context) error) error {
	for _, call := range []string{listFirst, listAgain, listNew} {
		if call == listNew {
			deliver(box, 2)
		}
		if err := costs.take(ctx, call, prepare()); err != nil {
			return err
		}
	}
	return nil
}

// posternsTurn takes a new member each time, so that the cache starts empty.
func (g *gmailSite) posternsTurn(ctx context.Context, costs gmailCosts) error {
	u, err := g.newMailUser(ctx)
	if err != nil {
		return err
	}
	if err := listThrice(ctx, costs, u.box, func() func(context.Context) error { return u.list().send }); err != nil {
		return err
	}

	// Stars put the right answer beyond doubt.
	var starred []string
	var judgments []jsontext.Value
	for _, m := range u.box.Search("in:inbox")[curated : 2*curated] {
		u.box.Modify(m.ID, []string{"STARRED"}, nil)
		starred = append(starred, m.ThreadID)
		judgments = append(judgments, fmt.Appendf(nil, `{"thread_id":%q,"bucket":"needs_reply"}`, m.ThreadID))
	}
	for _, call := range []string{curateFirst, curateAgain} {
		if err := costs.take(ctx, call, u.call("gmail_curate_inbox", fmt.Sprintf(`{"limit":%d}`, curated), namesThreads(starred)).send); err != nil {
			return err
		}
	}
	save := u.call("inbox_save_curation", fmt.Sprintf(`{"judgments":%s}`, encode(judgments)), func(jsontext.Value) error { return nil }) // The next call checks it.
	if err := save.send(ctx); err != nil {
		return err
	}
	return costs.take(ctx, getCuration, u.call("inbox_get_curation", `{}`, namesThreads(starred)).send)
}

// namesThreads checks a ranking or a ledger for exactly those threads, in any order.
func namesThreads(want []string) func(jsontext.Value) error {
	type row struct {
		ThreadID string `json:"thread_id"`
	}
	return func(content jsontext.Value) error {
		var answer struct {
			Threads []row `json:"threads"`
			Records []row `json:"records"`
		}
		if err := json.Unmarshal(content, &answer); err != nil {
			return err
		}
		var got []string
		for _, r := range slices.Concat(answer.Threads, answer.Records) {
			got = append(got, r.ThreadID)
		}
		return sameRows(slices.Sorted(slices.Values(got)), slices.Sorted(slices.Values(want)))
	}
}

func gmailTable(ours, theirs gmailCosts) *table {
	t := &table{
		title: "Reading Gmail",
		note: fmt.Sprintf("An inbox of %d threads in the simulator, with %s of latency a call and its limits on. Times are medians, and counts the highest of any turn. The peer is `%s`.",
			inboxSize, gmailLatency, peerPackage),
		columns: []string{"Call", "Server", "Gmail calls", "Round trips", "Units", "ms", "Targets"},
	}
	if len(theirs.turns) == 0 {
		t.note += " It is not installed, so the targets set against it are left out. Run `npm ci --ignore-scripts --prefix " + peerDir + "`."
	}
	for _, call := range []string{listFirst, listAgain, listNew, curateFirst, curateAgain, getCuration} {
		postern, _ := ours.of(call)
		peer, compared := theirs.of(call)
		t.add(call, "Postern", fmt.Sprint(postern.Calls), fmt.Sprint(postern.Rounds), fmt.Sprint(postern.Units), wholeMillis(postern.took), gmailTargets(call, postern, peer, compared))
		if compared {
			t.add("", "Peer", fmt.Sprint(peer.Calls), fmt.Sprint(peer.Rounds), fmt.Sprint(peer.Units), wholeMillis(peer.took), "")
		}
	}
	return t
}

func gmailTargets(call string, postern, peer gmailCost, compared bool) string {
	units := func(limit int) string { return "units " + atMost(float64(postern.Units), float64(limit)) }
	share := func(limit float64) string {
		got := ratio(postern.took, peer.took)
		return fmt.Sprintf("time ÷ the peer's %.2f %s", got, atMost(got, limit))
	}
	var targets []string
	switch call {
	case listFirst:
		if compared {
			targets = []string{units(peer.Units), share(1.1)}
		}
	case listAgain:
		if targets = []string{"round trips " + atMost(float64(postern.Rounds), 1), units(10)}; compared {
			targets = append(targets, share(0.5))
		}
	case listNew:
		targets = []string{units(50)}
	case curateAgain, getCuration:
		targets = []string{units(25)}
	}
	return strings.Join(targets, "; ")
}

func wholeMillis(d time.Duration) string { return fmt.Sprint(d.Round(time.Millisecond).Milliseconds()) }

// manyMailboxes times a repeated list for one member, and for many at once until the last has an answer.
func (b *bench) manyMailboxes(ctx context.Context, g *gmailSite) error {
	var lists []*request
	for range b.scaled(manyInboxes) {
		u, err := g.newMailUser(ctx)
		if err != nil {
			return err
		}
		lists = append(lists, u.list())
	}
	together := func(ctx context.Context) error {
		group, ctx := errgroup.WithContext(ctx)
		for _, list := range lists {
			group.Go(func() error { return list.send(ctx) })
		}
		return group.Wait()
	}
	if err := together(ctx); err != nil {
		return fmt.Errorf("fill the caches: %w", err)
	}
	costs := g.newCosts()
	for range 1 + b.Rounds {
		if err := errors.Join(costs.take(ctx, "one", lists[0].send), costs.take(ctx, "all", together)); err != nil {
			return err
		}
	}
	one, _ := costs.of("one")
	all, _ := costs.of("all")
	load := cycling("Postern", g.postern, lists...)
	each, err := b.measure(ctx, load, len(lists))
	if err != nil {
		return err
	}
	t := &table{
		title: "Many mailboxes",
		note: fmt.Sprintf("A repeated list of 25, by members with a key and a mailbox each, until the last answer. Each takes %s µs of CPU, %s of it in Postgres.",
			micros(each.cpu()), micros(each.postgresCPU)),
		columns: []string{"Mailboxes at once", "Gmail calls", "Units", "ms", "÷ one", "Target"},
	}
	t.add("1", fmt.Sprint(one.Calls), fmt.Sprint(one.Units), wholeMillis(one.took), "", "")
	t.add(fmt.Sprint(len(lists)), fmt.Sprint(all.Calls), fmt.Sprint(all.Units), wholeMillis(all.took), fmt.Sprintf("%.2f", ratio(all.took, one.took)), atMost(ratio(all.took, one.took), 2))
	if err := b.print(t); err != nil {
		return err
	}
	return b.profile(ctx, "many mailboxes", load, len(lists))
}
