package team

import (
	"context"
	"fmt"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"

	"github.com/postern-mcp/postern/internal/base/db"
	"github.com/postern-mcp/postern/internal/base/fault"
	"github.com/postern-mcp/postern/internal/base/label"
	"github.com/postern-mcp/postern/internal/suite/people"
	"github.com/postern-mcp/postern/internal/tenant/access"
	"github.com/postern-mcp/postern/internal/tenant/audit"
	"github.com/postern-mcp/postern/internal/tenant/idempotency"
	"github.com/postern-mcp/postern/internal/workspace/ref"
	"github.com/postern-mcp/postern/internal/workspace/search"
)

// MayManage reports whether p may make, change and delete teams.
func MayManage(p access.Principal) bool { return p.Opens(access.TeamsWrite) }

// Draft is a team as a person describes it.
type Draft struct {
	Name, Description string
	// Members are those that a new team starts with.
	Members []string
}

// Create makes a team, whose name no other may have.
func (s *Service) Create(ctx context.Context, p access.Principal, draft Draft, idempotencyKey string) (made Team, err error) {
	err = s.amend(ctx, p, func(tx *db.Tx) error {
		made, _, err = idempotency.Once(tx, p, idempotencyKey, draft, func() (Team, error) {
			members, err := people.For(p, tx.Batch).FindAll(FieldMembers, draft.Members)
			if err != nil {
				return Team{}, err
			}
			return save(tx, p, "team.create", db.NewID(), draft, members)
		})
		return err
	})
	return made, err
}

// Describe changes a team's name and description.
func (s *Service) Describe(ctx context.Context, p access.Principal, id uuid.UUID, name, description string) error {
	return s.amend(ctx, p, func(tx *db.Tx) error {
		_, err := find(tx, p, id.String())
		if err == nil {
			_, err = save(tx, p, "team.update", id, Draft{Name: name, Description: description}, nil)
		}
		return err
	})
}

// Delete removes a team. Its members stay in the workspace.
func (s *Service) Delete(ctx context.Context, p access.Principal, id uuid.UUID) error {
	return s.amend(ctx, p, func(tx *db.Tx) error {
		if _, err := find(tx, p, id.String()); err != nil {
			return err
		}
		if err := tx.Exec(`DELETE FROM teams WHERE workspace_id = ? AND id = ?`, p.Workspace.ID, id).Error; err != nil {
			return fmt.Errorf("delete a team: %w", err)
		}
		return audit.Append(tx, p, audit.Change{Action: "team.delete", Targets: []string{refOf(id)}})
	})
}

// Membership says whether a person is in a team, after a change.
type Membership struct {
	Team   uuid.UUID      `json:"teamId"`
	User   people.Mention `json:"user"`
	Member bool           `json:"member"`
}

const addMember = `INSERT INTO team_members VALUES ($1, $2, $3) ON CONFLICT DO NOTHING`

// SetMember puts a person in a team, or takes them out. A repeat changes nothing.
func (s *Service) SetMember(ctx context.Context, p access.Principal, team, person string, member bool) (result Membership, err error) {
	action, statement := "team.add_member", addMember
	if !member {
		action, statement = "team.remove_member", `DELETE FROM team_members WHERE workspace_id = $1 AND team_id = $2 AND member_id = $3`
	}
	err = s.amend(ctx, p, func(tx *db.Tx) error {
		found, err := find(tx, p, team)
		if err != nil {
			return err
		}
		user, err := people.For(p, tx.Batch).Find(FieldUser, person)
		if err != nil {
			return err
		}
		result = Membership{Team: found.ID, User: user.Mention(), Member: member}
		var changed bool
		err = tx.Batch(func(batch *pgx.Batch) {
			batch.Queue(statement, p.Workspace.ID, found.ID, user.ID).Exec(func(tag pgconn.CommandTag) error {
				changed = tag.RowsAffected() > 0
				return nil
			})
		})
		if err != nil || !changed {
			return err
		}
		return audit.Append(tx, p, audit.Change{Action: action, Targets: []string{refOf(found.ID), ref.ToUser(user.ID).String()}})
	})
	return result, err
}

// amend has a workspace's changes to teams take turns, so that none meets a team that is being deleted.
func (s *Service) amend(ctx context.Context, p access.Principal, change func(*db.Tx) error) error {
	if !MayManage(p) {
		return access.Denied(access.Update, "teams")
	}
	return s.db.Tenant(ctx, p.Workspace.ID, func(tx *db.Tx) error {
		if err := tx.Exec(`SELECT pg_advisory_xact_lock(hashtextextended(?, 0))`, "teams "+p.Workspace.ID.String()).Error; err != nil {
			return fmt.Errorf("lock the teams: %w", err)
		}
		return change(tx)
	})
}

func save(tx *db.Tx, p access.Principal, action string, id uuid.UUID, draft Draft, joining []people.Person) (team Team, err error) {
	team = Team{ID: id, MemberCount: len(joining)}
	if team.Name, err = label.Clean(FieldName, draft.Name); err != nil {
		return Team{}, err
	}
	if team.Description, err = label.Text(FieldDescription, draft.Description, MaxDescription); err != nil {
		return Team{}, err
	}
	err = tx.Batch(func(batch *pgx.Batch) {
		batch.Queue(`INSERT INTO teams VALUES ($1, $2, $3, $4, $5) ON CONFLICT (workspace_id, id) DO UPDATE SET name = $3, folded_name = $4, description = $5`,
			p.Workspace.ID, id, team.Name, search.Fold(team.Name), team.Description)
		for _, person := range joining {
			batch.Queue(addMember, p.Workspace.ID, id, person.ID)
		}
	})
	if db.IsDuplicate(err) {
		return Team{}, fault.New(fault.Duplicate, "There is already a team called %q.", team.Name).On(FieldName)
	} else if err != nil {
		return Team{}, fmt.Errorf("save a team: %w", err)
	}
	return team, audit.Append(tx, p, audit.Change{Action: action, Targets: []string{refOf(id)}})
}

func refOf(id uuid.UUID) string { return "team:" + id.String() }
