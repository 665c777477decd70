package ical

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	ics "github.com/arran4/golang-ical"

	"github.com/postern-mcp/postern/internal/base/fault"
	"github.com/postern-mcp/postern/internal/suite/recur"
	"github.com/postern-mcp/postern/internal/suite/when"
)

// Owner is whose calendar a file is read as.
type Owner struct {
	// Zone is for times that name none.
	Zone *time.Location
	// Email finds the invitations that they declined, which leave them free.
	Email string
	// Now picks the rules by which a zone without a known name is recognised.
	Now time.Time
}

// Problem is an event that could not be read.
type Problem struct{ UID, Title, Reason string }

// Read returns the events of an .ics file, or of a .zip of them. An event with a problem is left out whole.
func Read(ctx context.Context, data []byte, owner Owner) (events []Event, problems []Problem, err error) {
	uids, groups, err := gather(data, owner)
	if err != nil {
		return nil, nil, err
	}
	for _, uid := range uids {
		if err := ctx.Err(); err != nil {
			return nil, nil, err
		}
		read, err := assemble(uid, groups[uid])
		if err != nil {
			reason := err.Error()
			if refusal, ok := fault.As(err); ok {
				reason = refusal.Message
			}
			problems = append(problems, Problem{UID: uid, Title: groups[uid][0].text("SUMMARY"), Reason: reason})
		}
		events = append(events, read...)
	}
	return events, problems, nil
}

// source is a VEVENT in its calendar.
type source struct {
	*component
	in *calendar
}

// gather groups the VEVENTs by UID.
func gather(data []byte, owner Owner) (uids []string, groups map[string][]source, err error) {
	files, err := unpack(data)
	if err != nil {
		return nil, nil, err
	}
	if len(files) == 0 {
		return nil, nil, errNotCalendar
	}
	groups = map[string][]source{}
	for _, file := range files {
		roots, err := calendarsIn(file)
		if err != nil {
			return nil, nil, err
		}
		for _, root := range roots {
			in := newCalendar(root, owner)
			for _, child := range root.children {
				if child.name != "VEVENT" {
					continue
				}
				uid := child.text("UID")
				if uid == "" {
					uid = fmt.Sprintf("%x", sha256.Sum256([]byte(child.text("DTSTART")+child.text("SUMMARY"))))
				}
				if groups[uid] == nil {
					uids = append(uids, uid)
				}
				groups[uid] = append(groups[uid], source{child, in})
			}
		}
	}
	if len(uids) > MaxEvents {
		return nil, nil, errTooLarge
	}
	return uids, groups, nil
}

// assemble makes one event of a series and its exceptions. Occurrences that come without their series are an event each.
func assemble(uid string, group []source) ([]Event, error) {
	// Of two versions of one thing, the later wins.
	slices.SortStableFunc(group, func(a, b source) int { return a.sequence() - b.sequence() })
	var master *source
	var changed, ranges []source
	for i, s := range group {
		switch id := s.get("RECURRENCE-ID"); {
		case id == nil:
			master = &group[i]
		case parameter(id, "RANGE") != "":
			ranges = append(ranges, s)
		default:
			changed = append(changed, s)
		}
	}
	if master == nil {
		return strays(uid, append(ranges, changed...))
	}
	e, err := master.event()
	if err != nil {
		return nil, err
	}
	e.UID = uid
	r, err := master.addRecurrence(&e, changed)
	if err != nil {
		return nil, err
	}
	return r.divide(ranges)
}

func strays(uid string, occurrences []source) (events []Event, err error) {
	at := map[string]int{}
	for _, s := range occurrences {
		e, err := s.event()
		if err != nil {
			return nil, err
		}
		// Not in the owner's zone, a change of which would give the occurrence another UID.
		original, err := s.in.momentOr(s.get("RECURRENCE-ID"), s.text("RECURRENCE-ID"), time.UTC)
		if err != nil {
			return nil, err
		}
		e.UID, e.Lone = uid+"/"+original.UTC().Format(recur.UTCLayout), &Lone{SeriesUID: uid, original: original}
		if i, ok := at[e.UID]; ok {
			events[i] = e
			continue
		}
		at[e.UID], events = len(events), append(events, e)
	}
	return events, nil
}

func (s source) sequence() int {
	n, _ := strconv.Atoi(s.text("SEQUENCE")) // it starts at 0
	return n
}

// event reads all but the recurrence.
func (s source) event() (Event, error) {
	e := Event{
		Title: s.text("SUMMARY"), Description: s.text("DESCRIPTION"), Location: s.text("LOCATION"), Calendar: s.in.name,
		Cancelled: s.is("STATUS", "CANCELLED") || s.in.cancels,
		Free:      s.is("TRANSP", "TRANSPARENT") || s.is("X-MICROSOFT-CDO-BUSYSTATUS", "FREE") || s.declined(),
	}
	if s.get("DTSTART") == nil {
		return e, errors.New("it has no start")
	}
	start, err := s.in.moment(s.get("DTSTART"), s.text("DTSTART"), s.get("RRULE") != nil)
	if err != nil {
		return e, err
	}
	e.Start, e.AllDay = start.Time, start.dateOnly
	if e.End, err = s.end(start); err != nil {
		return e, err
	}
	// Outlook writes some all-day events as running from midnight to midnight.
	if s.is("X-MICROSOFT-CDO-ALLDAYEVENT", "TRUE") && start.wall.Equal(when.Date(start.Time)) {
		e.AllDay = true
	}
	if e.End.Before(e.Start) {
		return e, errors.New("it ends before it starts")
	}
	if e.AllDay {
		e.Start, e.End = when.Date(e.Start), when.Date(e.End)
		if !e.End.After(e.Start) {
			e.End = e.Start.Add(when.Day)
		}
	}
	return e, nil
}

func (s source) declined() bool {
	return slices.ContainsFunc(s.all("ATTENDEE"), func(attendee *ics.BaseProperty) bool {
		// Google names a person's own calendar by their address.
		address := strings.TrimPrefix(strings.ToLower(attendee.Value), "mailto:")
		return strings.EqualFold(parameter(attendee, "PARTSTAT"), "DECLINED") &&
			address != "" && (strings.EqualFold(address, s.in.owner.Email) || strings.EqualFold(address, s.in.name))
	})
}

func (s source) end(start moment) (time.Time, error) {
	if property := s.get("DTEND"); property != nil {
		end, err := s.in.moment(property, property.Value, false)
		return end.Time, err
	}
	return after(start.Time, cmp.Or(s.text("DURATION"), "PT0S"))
}

var durationParts = regexp.MustCompile(`^\+?P(?:(\d{1,4})W)?(?:(\d{1,5})D)?(?:T(?:(\d{1,6})H)?(?:(\d{1,7})M)?(?:(\d{1,9})S)?)?$`)

// after adds a DURATION, whose days are those of the calendar and whose hours are exact.
func after(start time.Time, duration string) (time.Time, error) {
	parts := durationParts.FindStringSubmatch(duration)
	if parts == nil {
		return start, fmt.Errorf("%.40q is not a duration", duration)
	}
	var n [6]int
	for i := range n {
		n[i], _ = strconv.Atoi(parts[i]) // a part that is left out is 0
	}
	if days := n[1]*7 + n[2]; days > 0 {
		start = when.At(when.Wall(start).AddDate(0, 0, days), start.Location())
	}
	return start.Add(time.Duration(n[3]*3600+n[4]*60+n[5]) * time.Second), nil
}
