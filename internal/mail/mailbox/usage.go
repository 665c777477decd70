package mailbox

import (
	"maps"
	"slices"
	"time"
)

// Limits are what one Google account may use, across all of its links and all replicas.
type Limits struct {
	// Units is the quota for any minute.
	Units Cost
	// Calls is how many may be in flight at once.
	Calls int
}

const (
	// window is Google's minute, and two seconds for the way there and for clocks that differ.
	window = 62
	// flightLease is how long a replica that has died keeps its places.
	flightLease = 15 * time.Second
)

// usage is what an account is using. Its JSON is a stored format.
type usage struct {
	// Spent holds the units charged in each Unix second of the window.
	Spent map[int64]Cost `json:"spent"`
	// Flights are by gate.
	Flights map[string]flight `json:"flights"`
}

type flight struct {
	Calls   int   `json:"calls"`
	Waiting int   `json:"waiting"`
	Until   int64 `json:"until"` // in Unix milliseconds
}

// decision is the answer to one waiting call. If it is zero, the call waits on.
type decision struct {
	admitted bool
	// retryAt is set for a call that is over the budget.
	retryAt time.Time
}

// at returns a copy of u without what has lapsed by now.
func (u usage) at(now time.Time) usage {
	current := usage{Spent: map[int64]Cost{}, Flights: map[string]flight{}}
	for second, units := range u.Spent {
		if second+window > now.Unix() {
			current.Spent[second] = units
		}
	}
	for holder, f := range u.Flights {
		if f.Until > now.UnixMilli() {
			current.Flights[holder] = f
		}
	}
	return current
}

func (u usage) total() (units Cost) {
	for _, spent := range u.Spent {
		units += spent
	}
	return units
}

// admit decides, in order, on the calls that wait at one holder's gate, and returns the usage that follows.
func (u usage) admit(limits Limits, holder string, flying int, waiting []Cost, now time.Time) (usage, []decision) {
	next := u.at(now)
	delete(next.Flights, holder)
	places, left := next.placesLeft(limits), limits.Units-next.total()

	mine := flight{Calls: flying, Until: now.Add(flightLease).UnixMilli()}
	decisions := make([]decision, len(waiting))
	for i, cost := range waiting {
		switch {
		case cost > left:
			decisions[i].retryAt = next.frees(cost-left, now)
		case mine.Calls < places:
			decisions[i].admitted = true
			mine.Calls++
			left -= cost
			next.Spent[now.Unix()] += cost
		default:
			mine.Waiting++
		}
	}
	if mine.Calls+mine.Waiting > 0 {
		next.Flights[holder] = mine
	}
	return next, decisions
}

// placesLeft is how many calls one more holder may have in flight. Each of the
// others keeps an equal share if it wants one, so that a busy replica starves none.
func (u usage) placesLeft(limits Limits) int {
	places, share := limits.Calls, limits.Calls/(len(u.Flights)+1)
	for _, f := range u.Flights {
		places -= max(f.Calls, min(f.Calls+f.Waiting, share))
	}
	return places
}

// frees returns when so many units will have left the window.
func (u usage) frees(units Cost, now time.Time) time.Time {
	for _, second := range slices.Sorted(maps.Keys(u.Spent)) {
		if units -= u.Spent[second]; units <= 0 {
			return time.Unix(second+window, 0)
		}
	}
	return now.Add(window * time.Second)
}
