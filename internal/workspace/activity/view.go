package activity

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"

	"github.com/postern-mcp/postern/internal/base/db"
	"github.com/postern-mcp/postern/internal/tenant/access"
	"github.com/postern-mcp/postern/internal/tenant/audit"
	"github.com/postern-mcp/postern/internal/tenant/credential"
	"github.com/postern-mcp/postern/internal/tenant/roster"
	"github.com/postern-mcp/postern/internal/workspace/record"
)

// view is one viewer, and the present names of what entries refer to.
type view struct {
	viewer access.Principal
	glance *roster.Glance
	// members and credentials are those that learn has been asked for.
	members     map[uuid.UUID]roster.Member
	credentials map[uuid.UUID]credential.Label
	// objects holds the labels of those that the viewer may read.
	objects map[string]string
	// records is nil in an export, which holds no titles.
	records   record.Found
	retention int
}

// viewOf also learns of the member and the credential that f names.
func (s *Service) viewOf(ctx context.Context, p access.Principal, f audit.Filter) (*view, error) {
	v := &view{objects: map[string]string{}, members: map[uuid.UUID]roster.Member{}, credentials: map[uuid.UUID]credential.Label{}}
	err := roster.Read(ctx, s.db, p, func(r *roster.Roster) (err error) {
		v.viewer, v.glance = r.Actor, &r.Glance
		if v.retention, err = audit.Retention(r.Tx); err != nil {
			return err
		}
		return v.learn(r.Tx.Batch, []audit.Entry{{Member: *cmp.Or(f.Member, &p.Member.ID), Credential: *cmp.Or(f.Credential, &uuid.Nil)}, {Member: p.Member.ID}})
	})
	if err != nil {
		return nil, err
	}
	objects, err := s.records.Objects(ctx, v.viewer)
	for _, object := range objects {
		v.objects[object.Name] = object.Label
	}
	return v, err
}

// learn reads the members and the credentials that entries name, in one round trip if any is new.
func (v *view) learn(send db.Sender, entries []audit.Entry) error {
	var members, credentials []uuid.UUID
	for _, entry := range entries {
		members = append(append(members, entry.Member), idsOf(Member, entry.Targets)...)
		credentials = append(append(credentials, entry.Credential), append(idsOf(Key, entry.Targets), idsOf(Connection, entry.Targets)...)...)
	}
	members, credentials = missing(v.members, members), missing(v.credentials, credentials)
	if len(members)+len(credentials) == 0 {
		return nil
	}
	var found map[uuid.UUID]roster.Member
	err := send(func(batch *pgx.Batch) {
		found = v.glance.QueueMembers(batch, members)
		credential.QueueLabels(batch, credentials, v.credentials)
	})
	if err != nil {
		return fmt.Errorf("read the names in the log: %w", err)
	}
	maps.Copy(v.members, found)
	return nil
}

// missing returns each of ids that known lacks, once.
func missing[T any](known map[uuid.UUID]T, ids []uuid.UUID) []uuid.UUID {
	lacking := map[uuid.UUID]bool{}
	for _, id := range ids {
		if _, ok := known[id]; !ok && id != uuid.Nil {
			lacking[id] = true
		}
	}
	return slices.Collect(maps.Keys(lacking))
}

func (v *view) seesAll() bool { return v.viewer.May(access.ManageAudit) }

func (v *view) sees(member uuid.UUID) bool { return v.viewer.Member.ID == member || v.seesAll() }

// choices returns the credentials to offer as filters, by name: the newest of the member that f names, or of all that the viewer sees, and f's own.
func (v *view) choices(send db.Sender, f audit.Filter) (newest credential.Newest, err error) {
	if !v.seesAll() {
		f.Member = &v.viewer.Member.ID
	}
	if err := send(func(batch *pgx.Batch) { credential.QueueNewest(batch, f.Member, &newest) }); err != nil {
		return newest, fmt.Errorf("list credentials: %w", err)
	}
	if chosen, ok := v.credentials[*cmp.Or(f.Credential, &uuid.Nil)]; ok && v.sees(chosen.MemberID) && !slices.Contains(newest.Labels, chosen) {
		newest.Labels = append(newest.Labels, chosen)
	}
	slices.SortFunc(newest.Labels, func(a, b credential.Label) int {
		return cmp.Or(strings.Compare(strings.ToLower(a.Name), strings.ToLower(b.Name)), slices.Compare(a.ID[:], b.ID[:]))
	})
	return newest, nil
}
