package main

import (
	"context"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"strings"
	"sync/atomic"

	"github.com/go-json-experiment/json"

	"github.com/postern-mcp/postern/internal/demo"
	"github.com/postern-mcp/postern/internal/mail/gmailsim"
	"github.com/postern-mcp/postern/internal/tenant/access"
	"github.com/postern-mcp/postern/internal/tenant/account"
	"github.com/postern-mcp/postern/internal/tenant/credential"
	"github.com/postern-mcp/postern/internal/tenant/event"
	"github.com/postern-mcp/postern/internal/webhook"
)

const (
	fleetSize           = 3
	fleetWorkspaces     = 50
	clientsPerWorkspace = 4
)

// fleet is replicas on one database, their workspaces and clients, and the simulator and webhook receiver that they call.
type fleet struct {
	*site

	bench    *bench
	launch   launch
	replicas [fleetSize]atomic.Pointer[process]
	tenants  []*tenant
	workers  []*worker
	ledger   *ledger
	kills    int
	memory   []memoryUse
}

// tenant is a workspace. Whatever is written in it holds its slug.
type tenant struct {
	slug  string
	owner access.Principal
	box   *gmailsim.Account
	// newest is a reference to one of its records.
	newest atomic.Pointer[string]
}

func (b *bench) newFleet(ctx context.Context, log io.Writer) (*fleet, error) {
	f, sim := &fleet{bench: b, ledger: newLedger()}, gmailsim.New(gmailsim.Options{Latency: gmailLatency})
	google, err := serveHTTP(ctx, f.watchSends(sim))
	if err != nil {
		return nil, err
	}
	receiver, err := serveHTTP(ctx, http.HandlerFunc(f.receive))
	if err != nil {
		return nil, err
	}
	f.launch = launch{Program: "postern", Gmail: "http://" + google, log: log}
	if f.site, err = b.newSiteWith(ctx, f.launch); err != nil {
		return nil, err
	}
	f.launch.DatabaseURL = f.Config.DatabaseURL
	f.replicas[0].Store(f.postern)
	if err := f.replace(ctx, 1, 2); err != nil {
		return nil, err
	}
	for n := range max(2, b.scaled(fleetWorkspaces)) {
		if err := f.addTenant(ctx, fmt.Sprintf("tenant%04d", n), sim, "http://"+receiver); err != nil {
			return nil, fmt.Errorf("make a workspace: %w", err)
		}
	}
	return f, nil
}

func (f *fleet) addTenant(ctx context.Context, slug string, sim *gmailsim.Simulator, receiver string) error {
	operator, t := f.Accounts.Operator(), &tenant{slug: slug, box: sim.AddAccount("owner@"+slug+".example", "Owner")}
	t.box.Deliver(gmailsim.Mail{Subject: "An order for " + slug, Text: "When will it ship?"})
	if _, err := operator.CreateUser(ctx, account.NewUser{Name: "Owner", Email: t.box.Address}); err != nil {
		return err
	}
	founded, err := operator.CreateWorkspace(ctx, account.NewWorkspace{Name: slug, Slug: slug}, t.box.Address)
	if err != nil {
		return err
	}
	t.owner, f.tenants = founded.Owner, append(f.tenants, t)
	if err := demo.LinkMailbox(ctx, f.Mailboxes, sim, t.owner, t.box.Address); err != nil {
		return err
	}
	var key credential.Issued
	for range clientsPerWorkspace {
		if key, err = f.Credentials.CreateKey(ctx, t.owner, credential.NewKey{Name: "Client", Scopes: access.AllScopes(), NoApproval: true}); err != nil {
			return err
		}
		id := len(f.workers)
		f.workers = append(f.workers, &worker{fleet: f, tenant: t, id: id, token: key.Token, dice: rand.New(rand.NewPCG(1, uint64(id)))}) //nolint:gosec // a repeatable load
	}
	_, err = f.Webhooks.Add(ctx, t.owner, key.ID, webhook.Request{URL: receiver + "/" + slug, Types: []event.Type{event.RecordCreated}})
	return err
}

// replace kills some replicas together, and then starts others in their places.
func (f *fleet) replace(ctx context.Context, places ...int) error {
	for _, i := range places {
		if old := f.replicas[i].Load(); old != nil {
			if err := old.kill(); err != nil {
				return err
			}
			f.kills++
		}
	}
	for _, i := range places {
		next, err := f.bench.start(ctx, f.launch)
		if err != nil {
			return err
		}
		f.replicas[i].Store(next)
	}
	return nil
}

// breakGmail spoils each mailbox's next few calls, and most of all its sends.
func (f *fleet) breakGmail() error {
	sends := []gmailsim.Fault{
		{Drop: gmailsim.DropReply}, {Drop: gmailsim.DropReply, Error: gmailsim.BackendError}, {Drop: gmailsim.DropRequest}, {Error: gmailsim.RateLimited},
	}
	for i, t := range f.tenants {
		t.box.ClearFaults()
		t.box.ExpireAccessTokens()
		send := sends[(i+len(f.memory))%len(sends)]
		send.Method, send.Times = "drafts.send", 2
		t.box.Inject(send)
		t.box.Inject(gmailsim.Fault{Method: "drafts.create", Skip: 1, Drop: gmailsim.DropReply})
		t.box.Inject(gmailsim.Fault{Method: "messages.list", Error: gmailsim.Unavailable})
		t.box.Inject(gmailsim.Fault{Method: "drafts.get", Skip: 2, Error: gmailsim.BackendError})
	}
	return nil
}

// watchSends notes each request to send a draft that has gone. The simulator refuses it, which would hide the repeat.
func (f *fleet) watchSends(sim http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if !strings.HasSuffix(r.URL.Path, "/drafts/send") {
			sim.ServeHTTP(w, r)
			return
		}
		answer := &statusWriter{ResponseWriter: w}
		defer func() {
			f.ledger.note(&f.ledger.sendRequests, answer.status != http.StatusNotFound, "a draft was sent again")
		}()
		sim.ServeHTTP(answer, r)
	})
}

type statusWriter struct {
	http.ResponseWriter

	status int
}

func (w *statusWriter) WriteHeader(status int) {
	w.status = status
	w.ResponseWriter.WriteHeader(status)
}

// receive takes each workspace's events at a path of its own.
func (f *fleet) receive(w http.ResponseWriter, r *http.Request) {
	var e struct {
		Data event.Change `json:"data"`
	}
	if json.UnmarshalRead(r.Body, &e) != nil { // its sender was killed
		w.WriteHeader(http.StatusBadRequest)
		return
	}
	f.ledger.update(func() { f.ledger.announced[e.Data.Ref] = strings.TrimPrefix(r.URL.Path, "/") })
}
