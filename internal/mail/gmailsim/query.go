package gmailsim

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
)

// matcher judges one message. Gmail never judges a thread as a whole: a thread is listed when any
// one of its messages matches all of the query.
type matcher func(*message) bool

// A token is a bracket, or a word whose quoted stretches may hold anything.
var queryTokens = regexp.MustCompile(`[(){}]|(?:"[^"]*"?|[^\s(){}"])+`)

// queryParser never fails: like Gmail, it searches for what it does not understand as text.
type queryParser struct {
	account *Account
	tokens  []string
	wide    bool // the query asks for spam or trash
}

func (a *Account) parseQuery(query string) (matches matcher, spamAndTrash bool) {
	p := &queryParser{account: a, tokens: queryTokens.FindAllString(query, -1)}
	return allOf(p.sequence("", "")), p.wide
}

func allOf(terms []matcher) matcher {
	return func(m *message) bool { return !slices.ContainsFunc(terms, func(t matcher) bool { return !t(m) }) }
}

func anyOf(terms []matcher) matcher {
	return func(m *message) bool { return slices.ContainsFunc(terms, func(t matcher) bool { return t(m) }) }
}

func not(t matcher) matcher { return func(m *message) bool { return !t(m) } }

func (p *queryParser) take(tokens ...string) bool {
	if len(p.tokens) == 0 || !slices.Contains(tokens, p.tokens[0]) {
		return false
	}
	p.tokens = p.tokens[1:]
	return true
}

// sequence reads terms up to the closing bracket. OR binds tighter than the implied AND. operator
// applies to bare words, as in from:(ida OR ben).
func (p *queryParser) sequence(operator, closing string) []matcher {
	var terms []matcher
	for len(p.tokens) > 0 && !p.take(closing) {
		if p.take("AND", ")", "}") {
			continue
		}
		choices := []matcher{p.term(operator)}
		for p.take("OR", "|") && len(p.tokens) > 0 {
			choices = append(choices, p.term(operator))
		}
		terms = append(terms, anyOf(choices))
	}
	return terms
}

func (p *queryParser) term(operator string) matcher {
	switch {
	case p.take("("):
		return allOf(p.sequence(operator, ")"))
	case p.take("{"):
		return anyOf(p.sequence(operator, "}"))
	}
	word, negated := strings.CutPrefix(p.tokens[0], "-")
	p.tokens = p.tokens[1:]
	if name, value, ok := strings.Cut(word, ":"); ok && p.operate(strings.ToLower(name), "") != nil {
		operator, word = strings.ToLower(name), value
	}
	var t matcher
	if word == "" && len(p.tokens) > 0 {
		t = p.term(operator)
	} else {
		t = p.operate(operator, strings.Trim(word, `"`))
	}
	if negated {
		return not(t)
	}
	return t
}

// operate returns nil for an operator that Gmail does not have.
func (p *queryParser) operate(operator, value string) matcher {
	switch operator {
	case "", "subject", "filename":
		return containing(operator, value)
	case "from", "cc", "bcc":
		return p.person(operator, value)
	case "to":
		return anyOf([]matcher{p.person("to", value), p.person("cc", value), p.person("bcc", value)})
	case "deliveredto":
		return p.person("delivered-to", value)
	case "list":
		return containing("list-id", value)
	case "rfc822msgid":
		return func(m *message) bool { return strings.Trim(m.messageID, "<>") == strings.Trim(value, "<>") }
	case "in", "is", "label":
		return p.place(strings.ToLower(value))
	case "category":
		return category(strings.ToLower(value))
	case "has":
		return having(strings.ToLower(value))
	case "after", "newer":
		return dated(parseDay(value), false)
	case "before", "older":
		return dated(parseDay(value), true)
	case "newer_than", "older_than":
		return dated(ago(p.account.sim.now(), value), operator == "older_than")
	case "larger", "size", "smaller":
		size, ok := parseSize(value)
		return func(m *message) bool { return ok && (len(m.Raw) < size) == (operator == "smaller") }
	}
	return nil
}

func containing(field, text string) matcher {
	phrase := words(text)
	return func(m *message) bool { return strings.Contains(m.words[field], phrase) }
}

func (p *queryParser) person(field, who string) matcher {
	if !strings.EqualFold(who, "me") {
		return containing(field, who)
	}
	var own []matcher
	for _, alias := range p.account.aliases {
		own = append(own, containing(field, alias.Address))
	}
	return anyOf(own)
}

func labelled(id string) matcher { return func(m *message) bool { return m.has(id) } }

// In a query a label goes by its whole name, never its id, with hyphens for spaces and slashes.
var labelSpelling = strings.NewReplacer(" ", "-", "/", "-")

func (p *queryParser) place(name string) matcher {
	p.wide = p.wide || name == "anywhere" || name == "spam" || name == "trash"
	switch name {
	case "anywhere", "all":
		return allOf(nil)
	case "read":
		return not(labelled(labelUnread))
	case "drafts":
		return labelled(labelDraft)
	case "archive":
		return not(anyOf([]matcher{labelled(labelInbox), labelled(labelDraft)}))
	}
	var named []matcher
	for _, l := range p.account.labels {
		if strings.EqualFold(labelSpelling.Replace(l.Name), labelSpelling.Replace(name)) {
			named = append(named, labelled(l.Id))
		}
	}
	return anyOf(named)
}

func category(name string) matcher {
	if name == "primary" || name == "personal" {
		return not(anyOf([]matcher{category("social"), category("promotions"), category("updates"), category("forums")}))
	}
	return labelled("CATEGORY_" + strings.ToUpper(name))
}

func having(what string) matcher {
	switch what {
	case "attachment":
		return func(m *message) bool { return m.words["filename"] != " " }
	case "userlabels":
		return func(m *message) bool { return slices.ContainsFunc(m.Labels, isUserLabel) }
	case "nouserlabels":
		return not(having("userlabels"))
	}
	return anyOf(nil)
}

func dated(limit time.Time, before bool) matcher {
	return func(m *message) bool { return !limit.IsZero() && m.Date.Before(limit) == before }
}

// parseDay takes seconds since 1970, or a date, which the API reads as midnight in California.
func parseDay(value string) time.Time {
	if seconds, err := strconv.ParseInt(value, 10, 64); err == nil {
		return time.Unix(seconds, 0)
	}
	for _, layout := range []string{"2006/1/2", "2006-1-2", "1/2/2006"} {
		if day, err := time.ParseInLocation(layout, value, time.FixedZone("PST", -8*60*60)); err == nil {
			return day
		}
	}
	return time.Time{}
}

func numberAndUnit(value string) (n int, unit string, ok bool) {
	digits := strings.TrimRight(strings.ToLower(value), "bdhkmy")
	n, err := strconv.Atoi(digits)
	return n, strings.ToLower(value)[len(digits):], err == nil
}

func ago(now time.Time, value string) time.Time {
	n, unit, ok := numberAndUnit(value)
	if !ok {
		return time.Time{}
	}
	return map[string]time.Time{
		"h": now.Add(-time.Duration(n) * time.Hour), "d": now.AddDate(0, 0, -n), "m": now.AddDate(0, -n, 0), "y": now.AddDate(-n, 0, 0),
	}[unit]
}

func parseSize(value string) (int, bool) {
	n, unit, ok := numberAndUnit(value)
	scale, known := map[string]int{"": 1, "k": 1 << 10, "m": 1 << 20}[strings.TrimSuffix(unit, "b")]
	return n * scale, ok && known
}
