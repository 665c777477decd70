package record

import (
	"fmt"
	"slices"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/jackc/pgx/v5"

	"github.com/postern-mcp/postern/internal/base/fault"
)

// testRelation matches records by reference, unique value or title. The operators for a part of a text test the title.
func (st *statement) testRelation(f field, operator Operator, operands []jsontext.Value) (string, error) {
	names := make([]string, len(operands))
	for i, operand := range operands {
		stored, err := f.parseItem(operand, fault.FilterInvalid)
		if err != nil {
			return "", err
		}
		names[i] = textOf(stored)
	}
	title := st.titleAcross(f.Attribute)
	isPart := func(name string) bool {
		_, isReference := referenceIn(name)
		return !isReference && slices.Contains(partOperators, operator)
	}
	meant, err := st.named(title.owner, slices.DeleteFunc(slices.Clone(names), isPart))
	if err != nil {
		return "", err
	}
	var all []string
	for _, name := range names {
		all = append(all, meant[name]...)
	}
	if operator == AnyOf {
		return st.holdsAny(f, all)
	}

	var conditions []string
	for i, name := range names {
		var condition string
		if isPart(name) {
			condition, err = st.testPart(title, operator, operands[i])
			condition = linksTo(f.column(), f.Many, title.owner, condition)
		} else {
			condition, err = st.holdsAny(f, meant[name])
		}
		if err != nil {
			return "", err
		}
		conditions = append(conditions, condition)
	}
	if operator == Is && f.Many {
		conditions = append(conditions, f.column()+" <@ "+st.arrayArg(f, all))
	}
	return allHold(conditions), nil
}

// named returns the ids of the records that each name may mean. They are looked up
// first because the best plan depends on them: one company may have half of the contacts.
func (st *statement) named(target *Object, names []string) (map[string][]string, error) {
	meant, found := map[string][]string{}, lookups{}
	for _, name := range names {
		if id, ok := referenceIn(name); ok {
			meant[name] = []string{id.String()}
		} else {
			found.want(target, name)
		}
	}
	if len(found) == 0 {
		return meant, nil
	}
	err := st.send(func(batch *pgx.Batch) { found.queueNames(batch, target, "") })
	if err != nil {
		return nil, fmt.Errorf("look up related records: %w", err)
	}
	for _, name := range names {
		for a, ids := range found {
			for _, id := range ids[a.keyOfName(name)] {
				meant[name] = append(meant[name], id.String())
			}
		}
	}
	return meant, nil
}

// linksTo returns the condition that a relation's column names a record t of target that meets condition.
func linksTo(column string, many bool, target *Object, condition string) string {
	ids := fmt.Sprintf("SELECT t.id FROM %s t WHERE t.workspace_id = $1 AND NOT t.trashed AND (%s)", target.keyTable(), condition)
	if many {
		return fmt.Sprintf("EXISTS (SELECT FROM unnest(%s) link WHERE link IN (%s))", column, ids)
	}
	return fmt.Sprintf("%s IN (%s)", column, ids)
}
