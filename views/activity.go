package views

import (
	"context"
	"net/url"
	"slices"
	"strconv"
	"time"

	"github.com/google/uuid"

	"github.com/postern-mcp/postern/internal/suite/people"
	"github.com/postern-mcp/postern/internal/tenant/access"
	"github.com/postern-mcp/postern/internal/tenant/audit"
	"github.com/postern-mcp/postern/internal/tenant/credential"
	"github.com/postern-mcp/postern/internal/workspace/activity"
	"github.com/postern-mcp/postern/mcp/tool"
)

// NoTool is the tool filter's value for what happened outside a tool call.
const NoTool = "-"

var activityFilters = []string{"member", "credential", "tool", "outcome", "from", "to"}

// ActivityScreen is what the Activity page shows.
type ActivityScreen struct {
	activity.Page

	// Filter holds the page's query.
	Filter Form
	// Actors is the choice of a person, for whoever sees everyone's activity.
	Actors people.Choice
	Tools  *tool.Registry
}

// query returns the present filter, with the given pairs of name and value set, as the end of an address.
func (s ActivityScreen) query(pairs ...string) string {
	query := url.Values{}
	for _, name := range activityFilters {
		if value := s.Filter.Values.Get(name); value != "" {
			query.Set(name, value)
		}
	}
	for pair := range slices.Chunk(pairs, 2) {
		query.Set(pair[0], pair[1])
	}
	if len(query) == 0 {
		return ""
	}
	return "?" + query.Encode()
}

func (s ActivityScreen) path(ctx context.Context, pairs ...string) string {
	return here(ctx, "activity") + s.query(pairs...)
}

func (s ActivityScreen) dayPath(ctx context.Context, day audit.Day) string {
	date := day.Date.Format(time.DateOnly)
	return s.path(ctx, "from", date, "to", date)
}

// actors adds the operator, who is no member.
func (s ActivityScreen) actors() people.Choice {
	choice := s.Actors
	if s.Filter.Values.Get("member") == uuid.Nil.String() {
		choice.Chosen, choice.Unknown, choice.Candidates = []people.Person{{}}, nil, nil
	}
	if !choice.Many {
		choice.Offered = append(slices.Clone(choice.Offered), people.Person{})
	}
	return choice
}

func (s ActivityScreen) credentialOptions() []Option {
	labels := s.Credentials.Labels
	several := slices.ContainsFunc(labels, func(c credential.Label) bool { return c.MemberID != labels[0].MemberID })
	var active, ended []Option
	for _, c := range labels {
		option := Option{Value: c.ID.String(), Label: c.Name}
		if several {
			option.Label += " · " + c.MemberName
		}
		if c.Ended {
			option.Label += " (ended)"
			ended = append(ended, option)
		} else {
			active = append(active, option)
		}
	}
	if s.Credentials.More {
		ended = append(ended, Option{Value: "-", Label: "For an older one, use Activity on its row", Disabled: true})
	}
	return slices.Concat([]Option{{Label: "Any"}, {Value: uuid.Nil.String(), Label: "None: browser or command"}}, active, ended)
}

func (s ActivityScreen) toolOptions() []Option {
	options := []Option{{Label: "Any"}, {Value: NoTool, Label: "None: changes of access and others"}}
	for _, t := range s.Tools.All() {
		options = append(options, Option{Value: t.Name, Label: t.Name})
	}
	options = append(options, Option{Value: audit.UnknownTool, Label: "Tools that do not exist"})
	return withChosen(options, s.Filter.Values.Get("tool"), s.Filter.Values.Get("tool"))
}

// withChosen adds the present value to options that lack it, so that a select never misstates it.
func withChosen(options []Option, value, label string) []Option {
	if slices.ContainsFunc(options, func(o Option) bool { return o.Value == value }) {
		return options
	}
	return append(options, Option{Value: value, Label: label})
}

var outcomeOptions = []Option{
	{Label: "Any"},
	{Value: string(audit.OK), Label: "Done"},
	{Value: string(audit.Partial), Label: "Partly refused"},
	{Value: string(audit.Refused), Label: "Refused"},
	{Value: string(audit.Failed), Label: "Failed"},
}

func (s ActivityScreen) retentionOptions() []Option {
	var options []Option
	for _, days := range []int{audit.MinRetention, 90, 180, 365, 730, 1825, audit.MaxRetention} {
		options = append(options, Option{Value: strconv.Itoa(days), Label: retentionText(days)})
	}
	return withChosen(options, strconv.Itoa(s.Retention), retentionText(s.Retention))
}

func retentionText(days int) string {
	if days%365 == 0 {
		return Count(days/365, "year", "years")
	}
	return Count(days, "day", "days")
}

// phrasePath returns the page of what a phrase names, or "" if the reader may open none.
func phrasePath(ctx context.Context, phrase activity.Phrase) string {
	p := frameOf(ctx).Principal
	switch {
	case phrase.Kind == activity.Record:
		return recordPath(ctx, phrase.Object, phrase.ID)
	case phrase.Kind == activity.Object:
		return objectPath(ctx, phrase.Object)
	case phrase.Kind == activity.Member && (p.May(access.ReadPeople) || p.May(access.ManageMembers)):
		return listPath(here(ctx, "members"), url.Values{"q": {phrase.Text}})
	case phrase.Kind == activity.Role && p.May(access.ManageRoles):
		return here(ctx, "roles", phrase.ID.String())
	case phrase.Kind == activity.Key && phrase.Managed:
		return listPath(here(ctx, "keys"), url.Values{"q": {phrase.Text}})
	case phrase.Kind == activity.Connection && phrase.Managed:
		return here(ctx, "apps", phrase.ID.String())
	}
	return ""
}
