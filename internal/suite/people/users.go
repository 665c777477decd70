package people

import (
	"context"
	"fmt"
	"time"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"

	"github.com/postern-mcp/postern/internal/base/db"
	"github.com/postern-mcp/postern/internal/suite/profile"
	"github.com/postern-mcp/postern/internal/suite/when"
	"github.com/postern-mcp/postern/internal/tenant/access"
)

// Service is the users module. Every method needs users:read, and anyone but the caller people:read too.
type Service struct{ db *db.DB }

// New returns a Service on database.
func New(database *db.DB) *Service { return &Service{db: database} }

// User is a person with where and when they work.
type User struct {
	Person

	TimeZone     string       `json:"timeZone"`
	LocalTime    string       `json:"localTime"`
	WorkingHours WorkingHours `json:"workingHours"`
}

// WorkingHours are on the user's own clock.
type WorkingHours struct {
	Days  []string `json:"days"`
	Start string   `json:"start"`
	End   string   `json:"end"`
}

// Self is the caller, in their workspace.
type Self struct {
	User

	Workspace Workspace `json:"workspace"`
}

// Workspace names the caller's.
type Workspace struct {
	Slug string `json:"slug"`
	Name string `json:"name"`
}

// Users is one page of people, by name.
type Users struct {
	Users      []Person `json:"users"`
	NextCursor string   `json:"next_cursor,omitzero"`
}

// Me returns who p acts as.
func (s *Service) Me(ctx context.Context, p access.Principal) (Self, error) {
	user, err := s.user(ctx, p, Me)
	return Self{User: user, Workspace: Workspace{Slug: p.Workspace.Slug, Name: p.Workspace.Name}}, err
}

// Get returns one member, past or present, named as for Directory.Find.
func (s *Service) Get(ctx context.Context, p access.Principal, name string) (User, error) {
	if err := p.RequirePermission(access.ReadPeople); err != nil {
		return User{}, err
	}
	return s.user(ctx, p, name)
}

// Search returns the present members that match text, which may be empty.
func (s *Service) Search(ctx context.Context, p access.Principal, text string, limit int, token string) (found Users, err error) {
	if err := p.RequirePermission(access.ReadPeople); err != nil {
		return found, err
	}
	d, err := s.directory(ctx, p)
	if err == nil {
		found.Users, found.NextCursor, err = d.page(selection{text: text}, text, limit, token)
	}
	return found, err
}

func (s *Service) directory(ctx context.Context, p access.Principal) (*Directory, error) {
	if !p.Opens(access.UsersRead) {
		return nil, access.Denied(access.Read, "users")
	}
	return For(p, s.db.TenantSender(ctx, p.Workspace.ID)), nil
}

func (s *Service) user(ctx context.Context, p access.Principal, name string) (User, error) {
	d, err := s.directory(ctx, p)
	if err != nil {
		return User{}, err
	}
	person, err := d.FindEver("userId", name)
	if err != nil {
		return User{}, err
	}
	var profiles map[uuid.UUID]profile.Profile
	if err := s.db.TenantBatch(ctx, p.Workspace.ID, func(batch *pgx.Batch) { profiles = profile.Queue(batch, person.ID) }); err != nil {
		return User{}, fmt.Errorf("read a profile: %w", err)
	}
	own := profiles[person.ID]
	hours := WorkingHours{Start: own.Start.String(), End: own.End.String()}
	for _, day := range own.Days {
		hours.Days = append(hours.Days, day.String())
	}
	return User{Person: person, TimeZone: own.Zone.String(), LocalTime: when.Format(time.Now(), own.Zone), WorkingHours: hours}, nil
}
