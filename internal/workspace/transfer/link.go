package transfer

import (
	"context"
	"fmt"
	"hash/maphash"
	"regexp"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5"

	"github.com/postern-mcp/postern/internal/tenant/access"
	"github.com/postern-mcp/postern/internal/workspace/record"
	"github.com/postern-mcp/postern/internal/workspace/search"
	"github.com/postern-mcp/postern/internal/workspace/sheet"
)

// A link is exported as a name, which people can read and edit and another workspace can
// find. Where the name would not find the same record again, its reference follows in brackets.
var qualifiedName = regexp.MustCompile(`(?s)^.*\(((?:record|user):[0-9a-f-]{36})\)$`)

// readLinks returns what the record service should look up for each link in a cell.
func readLinks(a *record.Attribute, cell string) ([]string, error) {
	items := []string{strings.TrimSpace(cell)}
	if a.IsList() {
		var err error
		if items, err = sheet.SplitList(cell); err != nil {
			return nil, err
		}
	}
	var names []string
	for _, item := range items {
		if match := qualifiedName.FindStringSubmatch(item); match != nil {
			names = append(names, match[1])
		} else if a.IsList() && isAddressList(item) {
			names = append(names, splitAtCommas(item)...)
		} else {
			names = append(names, item)
		}
	}
	return names, nil
}

// isAddressList tells commas between e-mail addresses from the one in "Acme, Inc."
func isAddressList(text string) bool {
	return !slices.ContainsFunc(splitAtCommas(text), func(part string) bool { return !strings.Contains(part, "@") })
}

// names counts the records or members that answer to each name. It keeps hashes to
// stay small, and a collision only costs a reference that was not needed.
type names struct {
	seed    maphash.Seed
	holders map[uint64]int8
}

func (n names) key(name string) uint64 { return maphash.String(n.seed, search.FoldCase(name)) }

func (n names) write(link record.Link) string {
	isClear := !link.Trashed && n.holders[n.key(link.Label)] == 1
	switch {
	case link.Label == "":
		return link.ID.String()
	case isClear && !strings.ContainsAny(link.Label, ":@") && !strings.EqualFold(link.Label, "me"):
		return link.Label
	default:
		return link.Label + " (" + link.ID.String() + ")"
	}
}

// namesFor reads the names of everything that a may link to.
func (s *Service) namesFor(ctx context.Context, p access.Principal, a *record.Attribute) (names, error) {
	n := names{seed: maphash.MakeSeed(), holders: map[uint64]int8{}}
	query, args := `SELECT ARRAY[name] FROM members WHERE workspace_id = $1 AND removed_at IS NULL`, []any{p.Workspace.ID}
	if a.Type == record.Relation {
		target, err := s.records.Object(ctx, p, a.Target)
		if err != nil {
			return n, err
		}
		var handles []string
		for _, handle := range target.Attributes {
			if handle.Unique || handle == target.Title() {
				handles = append(handles, handle.Name)
			}
		}
		query = `SELECT ARRAY(SELECT DISTINCT lower(data->>h) FROM unnest($3::text[]) h WHERE data->>h IS NOT NULL)
			FROM records WHERE workspace_id = $1 AND object_id = $2 AND trashed_at IS NULL`
		args = append(args, target.ID, handles)
	}
	err := s.db.TenantBatch(ctx, p.Workspace.ID, func(batch *pgx.Batch) {
		batch.Queue(query, args...).Query(func(rows pgx.Rows) error {
			var held []string
			_, err := pgx.ForEachRow(rows, []any{&held}, func() error {
				for _, name := range held {
					key := n.key(name)
					n.holders[key] = min(n.holders[key]+1, 2)
				}
				return nil
			})
			return err
		})
	})
	if err != nil {
		return n, fmt.Errorf("read the names that %s links to: %w", a.Name, err)
	}
	return n, nil
}
