package roster

// PersonColumns are the id, name, address and role's name of members m, and whether each is a service and is removed.
const PersonColumns = `m.id, m.name, m.email, coalesce((SELECT r.name FROM roles r WHERE r.id = m.role_id), ''), m.user_id IS NULL, m.removed_at IS NOT NULL`

// WithIDs is a FROM item: the members m whose ids are in an array. The limit
// keeps each a look-up, whatever the planner believes of the table.
func WithIDs(array string) string {
	return `(SELECT DISTINCT unnest((` + array + `)::uuid[])) wanted (member), LATERAL (SELECT * FROM members WHERE id = wanted.member LIMIT 1) m`
}

// HoldsWords is the condition that a text which fold_name gave holds every word of a parameter.
func HoldsWords(folded, parameter string) string {
	return folded + ` LIKE ALL ((SELECT word_patterns(` + parameter + `))::text[])`
}

// NotBefore is the condition for members m from the one whose id is a parameter onwards, by name.
func NotBefore(parameter string) string {
	return `(m.folded_name, m.id) >= (coalesce((SELECT folded_name FROM members WHERE id = ` + parameter + `), ''), ` + parameter + `)`
}
