package people

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5"

	"github.com/postern-mcp/postern/internal/tenant/access"
)

const (
	// Few is the most people that a form lists. Of more, it asks for a name.
	Few = 50

	suggested = 8
)

// Among says whom a form chooses from.
type Among string

// The sets of people.
const (
	// Members are all who are present.
	Members Among = "members"
	// Guests leave out service members.
	Guests Among = "guests"
	// Actors are everyone that the audit log may name, past or present. Whoever manages the log sees all their names.
	Actors Among = "actors"
)

// Choice is what a form needs to let someone choose people.
type Choice struct {
	Among Among
	// Offered are all that there are to choose, by name, unless there are Many.
	Offered []Person
	Many    bool
	// Chosen are those that the form names already. They may have left.
	Chosen []Person
	// Unknown are its names that stand for nobody or for several, and Candidates are whom the first may mean.
	Unknown    []string
	Candidates []Person
}

func (s *Service) directoryOf(ctx context.Context, p access.Principal, among Among) (*Directory, selection, error) {
	d, err := s.directory(ctx, p)
	if err == nil && among == Actors && !d.seesAll && p.May(access.ManageAudit) {
		d.seesAll, d.namesOnly = true, true
	}
	return d, selection{withRemoved: among == Actors, noServices: among == Guests}, err
}

// Choose returns the choice of a form that holds names, which are as for Directory.Find.
func (s *Service) Choose(ctx context.Context, p access.Principal, among Among, names []string) (Choice, error) {
	d, all, err := s.directoryOf(ctx, p, among)
	if err != nil {
		return Choice{}, err
	}
	choice := Choice{Among: among}
	err = d.send(func(batch *pgx.Batch) {
		d.queueList(batch, all, Few+1, &choice.Offered)
		d.Queue(batch, names...)
	})
	if err != nil {
		return Choice{}, fmt.Errorf("list people: %w", err)
	}
	if len(choice.Offered) > Few {
		choice.Offered, choice.Many = nil, true
	}
	if err := d.lookUp(names...); err != nil {
		return Choice{}, err
	}
	for _, name := range names {
		switch found, err := d.Called(name); {
		case err != nil:
			return Choice{}, err
		case len(found) != 1:
			choice.Unknown = append(choice.Unknown, name)
		case !slices.Contains(choice.Chosen, found[0]):
			choice.Chosen = append(choice.Chosen, found[0])
		}
	}
	if len(choice.Unknown) > 0 {
		all.text = choice.Unknown[0]
		choice.Candidates, err = d.list(all, suggested)
	}
	return choice, err
}

// Suggest returns the first few whose name or address holds every word of text. Anyone whom it names in full comes first.
func (s *Service) Suggest(ctx context.Context, p access.Principal, among Among, text string) ([]Person, error) {
	d, alike, err := s.directoryOf(ctx, p, among)
	if err != nil {
		return nil, err
	}
	alike.text = text
	found, err := d.list(alike, suggested)
	if err != nil || len(found) < 2 || strings.EqualFold(tidy(text), Me) {
		return found, err
	}
	named, err := d.Called(text)
	named = slices.DeleteFunc(slices.Clone(named), alike.leavesOut)
	found = slices.Concat(named, slices.DeleteFunc(found, func(p Person) bool { return slices.Contains(named, p) }))
	return found[:min(len(found), suggested)], err
}
