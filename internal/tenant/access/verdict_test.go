package access_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/postern-mcp/postern/internal/tenant/access"
)

const cases = 1500

var (
	// No role names the last object, so only a right on every object reaches it.
	objects = []string{"contacts", "deals", "notes", "added_later"}
	levels  = []access.Level{access.LevelRead, access.LevelWrite, access.LevelFull}
	clients = []access.Client{access.ClientAt("", "https://chat.example/back"), access.ClientAt("", "http://127.0.0.1:4711/")}
)

func some[T any](r *rand.Rand, share float64, all []T) []T {
	return slices.DeleteFunc(slices.Clone(all), func(T) bool { return r.Float64() >= share })
}

func anyRights(r *rand.Rand) access.Rights {
	rights := access.Rights{
		Everywhere: some(r, 0.4, access.Actions()), Permissions: some(r, 0.4, access.Permissions()),
		Objects: map[string][]access.Action{},
	}
	for _, object := range some(r, 0.6, objects[:3]) {
		rights.Objects[object] = some(r, 0.6, access.Actions())
	}
	return rights
}

func anyPrincipal(r *rand.Rand) access.Principal {
	c := &access.Credential{Scopes: some(r, 0.8, access.AllScopes()), Level: levels[r.IntN(3)], KeyDays: r.IntN(35), Ended: r.IntN(20) == 0}
	p := access.Principal{Rights: anyRights(r), Credential: c, Policy: access.Policy{
		OnlyListed: r.IntN(3) == 0, Clients: some(r, 0.6, []access.ClientRule{"chat.example", access.Loopback}),
		MaxLevel: append(levels[:3:3], "")[r.IntN(4)], Off: some(r, 0.1, access.AllScopes()), MaxKeyDays: 30 * r.IntN(2),
	}}
	if r.IntN(2) == 0 {
		c.Client = &clients[r.IntN(2)]
	}
	if r.IntN(2) == 0 {
		c.Narrowing = new(anyRights(r))
	}
	if r.IntN(2) == 0 {
		p.Policy.Role = &access.PolicyRole{Name: "compulsory", Rights: anyRights(r)}
	}
	return p
}

// forMany checks a property of the same random principals on every run.
func forMany(t *testing.T, property func(p access.Principal) error) {
	t.Helper()
	for seed := range uint64(cases) {
		p := anyPrincipal(rand.New(rand.NewPCG(seed, 0)))
		if err := property(p); err != nil {
			t.Fatalf("seed %d: %v\n%+v\n%+v", seed, err, p, *p.Credential)
		}
	}
}

// question is one thing that the package decides.
type question struct {
	name    string
	allowed func(access.Principal) bool
	// verdict is nil for what no page explains.
	verdict func(access.Principal) access.Verdict
}

func questions() (all []question) {
	for _, scope := range access.AllScopes() {
		all = append(all, question{
			string(scope),
			func(p access.Principal) bool { return p.Opens(scope) },
			func(p access.Principal) access.Verdict { return p.OnTools(scope) },
		})
	}
	for _, object := range objects {
		all = append(all, question{name: "know " + object, allowed: func(p access.Principal) bool { return p.Knows(object) }})
		for _, action := range access.Actions() {
			all = append(all, question{
				fmt.Sprint(action, " ", object),
				func(p access.Principal) bool { return p.Can(action, object) },
				func(p access.Principal) access.Verdict { return p.OnRecords(action, object) },
			})
		}
	}
	for _, permission := range access.Permissions() {
		all = append(all, question{name: string(permission), allowed: func(p access.Principal) bool { return p.May(permission) }})
	}
	return all
}

// without returns p with some layers lifted.
func without(p access.Principal, layers access.Verdict) access.Principal {
	c := *p.Credential
	p.Credential = &c
	lifts := map[access.Verdict]func(){
		access.ByEnd:          func() { c.Ended = false },
		access.ByPolicyClient: func() { p.Policy.OnlyListed = false },
		access.ByPolicyKeyAge: func() { p.Policy.MaxKeyDays = 0 },
		access.ByMemberRole: func() {
			p.Rights.Everywhere, p.Rights.Permissions = access.Actions(), append(slices.Clone(p.Rights.Permissions), access.ManageMembers)
		},
		access.ByCredentialRole: func() { c.Narrowing = nil },
		access.ByPolicyRole:     func() { p.Policy.Role = nil },
		access.ByScope:          func() { c.Scopes = access.AllScopes() },
		access.ByLevel:          func() { c.Level = access.LevelFull },
		access.ByPolicyLevel:    func() { p.Policy.MaxLevel = "" },
		access.ByPolicyScope:    func() { p.Policy.Off = nil },
	}
	for _, layer := range layers.Layers() {
		lifts[layer]()
	}
	return p
}

const everyLayer = ^access.Allowed

func TestNoLayerEverWidensRights(t *testing.T) {
	t.Parallel()
	all := questions()
	forMany(t, func(p access.Principal) error {
		browser := p
		browser.Credential = nil
		freer := []access.Principal{browser}
		for _, layer := range everyLayer.Layers() {
			freer = append(freer, without(p, layer))
		}
		for _, q := range all {
			if i := slices.IndexFunc(freer, func(f access.Principal) bool { return !q.allowed(f) }); i >= 0 && q.allowed(p) {
				return fmt.Errorf("%s is allowed, but not without layer %d", q.name, i)
			}
		}
		return nil
	})
}

func TestAVerdictBlamesExactlyTheLayersThatRefuse(t *testing.T) {
	t.Parallel()
	const roles = access.ByMemberRole | access.ByCredentialRole | access.ByPolicyRole
	all := slices.DeleteFunc(questions(), func(q question) bool { return q.verdict == nil })
	alone := map[access.Verdict]bool{}
	forMany(t, func(p access.Principal) error {
		for _, q := range all {
			verdict := q.verdict(p)
			alone[verdict] = true
			blamed := verdict
			if role := verdict & roles; role != 0 {
				blamed |= roles &^ (role - 1) // the roles after it went unasked
			}
			if !q.allowed(without(p, blamed)) {
				return fmt.Errorf("%s stays refused without the layers %b", q.name, verdict)
			}
			for _, layer := range verdict.Layers() {
				if q.allowed(without(p, blamed&^layer)) {
					return fmt.Errorf("%s blames %b, which does not refuse it", q.name, layer)
				}
			}
		}
		return nil
	})
	for _, layer := range append(everyLayer.Layers(), access.Allowed) {
		if !alone[layer] {
			t.Errorf("no case was decided by %b alone", layer)
		}
	}
}

func TestRolesActAsTheirIntersection(t *testing.T) {
	t.Parallel()
	all := questions()
	forMany(t, func(p access.Principal) error {
		p = without(p, access.ByPolicyLevel) // which hangs on the member's own role
		flat := without(p, access.ByCredentialRole|access.ByPolicyRole)
		if narrowing := p.Credential.Narrowing; narrowing != nil {
			flat.Rights = flat.Rights.Intersect(*narrowing)
		}
		if p.Policy.Role != nil && !slices.Contains(p.Rights.Permissions, access.ManageCredentials) {
			flat.Rights = flat.Rights.Intersect(p.Policy.Role.Rights)
		}
		for _, q := range all {
			if q.allowed(p) != q.allowed(flat) {
				return fmt.Errorf("%s: %t with three roles, but not with their intersection", q.name, q.allowed(p))
			}
		}
		if !p.Rights.Cover(flat.Rights) {
			return fmt.Errorf("the member's role does not cover %+v", flat.Rights)
		}
		return nil
	})
}

func TestARecordToolIsListedJustIfSomeObjectAllowsIt(t *testing.T) {
	t.Parallel()
	forMany(t, func(p access.Principal) error {
		useful := map[access.Scope]bool{}
		for _, action := range access.Actions() {
			if slices.ContainsFunc(objects, func(object string) bool { return p.Can(action, object) }) {
				useful[action.Scope()] = true
			}
		}
		for _, scope := range access.WorkspaceTools.Scopes() {
			if p.Opens(scope) != useful[scope] {
				return fmt.Errorf("%s: listed is %t, but of use is %t", scope, p.Opens(scope), useful[scope])
			}
		}
		return nil
	})
}

func TestPolicyCapsJustWhereLiftingItWouldGiveMore(t *testing.T) {
	t.Parallel()
	all := slices.DeleteFunc(questions(), func(q question) bool { return q.verdict == nil })
	forMany(t, func(p access.Principal) error {
		free := without(p, access.ByPolicy)
		if differs := slices.ContainsFunc(all, func(q question) bool { return q.allowed(p) != q.allowed(free) }); p.Capped() != differs {
			return fmt.Errorf("capped is %t, but policy makes a difference is %t", p.Capped(), differs)
		}
		return nil
	})
}

func TestPolicyLeavesBrowsersAloneAndAStoppedCredentialNothing(t *testing.T) {
	t.Parallel()
	all := questions()
	forMany(t, func(p access.Principal) error {
		bound, free := access.Principal{Rights: p.Rights, Policy: p.Policy}, access.Principal{Rights: p.Rights}
		for _, q := range all {
			if q.allowed(bound) != q.allowed(free) {
				return fmt.Errorf("policy decides %s for a browser", q.name)
			}
			if p.Standing() != access.Allowed && q.allowed(p) {
				return fmt.Errorf("a stopped credential is allowed %s", q.name)
			}
		}
		return nil
	})
}

func TestASwitchedOffScopeBindsTheToolsetOverTheSameData(t *testing.T) {
	t.Parallel()
	for off, want := range map[access.Scope][]access.Scope{
		access.GmailRead:      {access.MailRead, access.GmailRead},
		access.GmailWrite:     {access.MailWrite, access.GmailWrite},
		access.GmailSend:      {access.GmailSend},
		access.MailRead:       {access.MailRead},
		access.WorkspaceRead:  {access.WorkspaceRead, access.DriveRead},
		access.WorkspaceWrite: {access.WorkspaceWrite, access.DriveWrite},
	} {
		owner := access.Operator(access.Workspace{})
		owner.Credential, owner.Policy.Off = &access.Credential{Scopes: access.AllScopes(), Level: access.LevelFull}, []access.Scope{off}
		if closed := slices.DeleteFunc(access.AllScopes(), owner.Opens); !slices.Equal(closed, want) {
			t.Errorf("switching off %s closes %v, want %v", off, closed, want)
		}
	}
}
