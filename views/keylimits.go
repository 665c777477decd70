package views

import (
	"slices"
	"strconv"

	"github.com/postern-mcp/postern/internal/tenant/access"
)

// NeverExpires is the lifetime of a key that lasts until it is revoked. The others are in days.
const NeverExpires = "never"

// lifetimeOptions offers what policy allows.
func lifetimeOptions(policy access.Policy) (options []Option) {
	in := func(days int) Option {
		return Option{Value: strconv.Itoa(days), Label: "In " + Count(days, "day", "days")}
	}
	longest := policy.MaxKeyDays
	for _, days := range []int{7, 30, 90, 365} {
		if longest == 0 || days < longest {
			options = append(options, in(days))
		}
	}
	if longest == 0 {
		return append(options, Option{Value: NeverExpires, Label: "Never"})
	}
	last := in(longest)
	last.Label += ", the most that policy allows"
	return append(options, last)
}

// renewalOptions is lifetimeOptions for a rotation.
func renewalOptions(policy access.Policy) []Option {
	keep := Option{Label: "When the old one would have"}
	if policy.MaxKeyDays > 0 {
		keep.Label += ", within " + Count(policy.MaxKeyDays, "day", "days")
	}
	return slices.Insert(lifetimeOptions(policy), 0, keep)
}

// withinPolicy disables the boxes of a scopeGrid that policy withholds from p's keys.
func withinPolicy(rows []GridRow, p access.Principal) []GridRow {
	for i, row := range rows {
		for j, cell := range row.Cells {
			if scope := access.Scope(cell.Value); cell.Name != "" && (p.Policy.SwitchesOff(scope) || !p.HighestLevel().Includes(scope.Level())) {
				rows[i].Cells[j].Disabled, rows[i].Hint = true, "Limited by policy"
			}
		}
	}
	return rows
}
