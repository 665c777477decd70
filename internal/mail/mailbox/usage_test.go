package mailbox

import (
	"slices"
	"testing"
	"time"

	"pgregory.net/rapid"
)

func TestNoMinuteAndNoMomentIsOverItsLimit(t *testing.T) {
	t.Parallel()
	rapid.Check(t, func(t *rapid.T) {
		type charge struct {
			at   time.Time
			cost Cost
		}
		var (
			limits  = Limits{Units: 600, Calls: rapid.IntRange(1, 8).Draw(t, "calls")}
			now     = time.Unix(1_800_000_000, 0)
			state   usage
			flying  = map[string]int{}
			charges []charge
		)
		for range 60 {
			now = now.Add(time.Duration(rapid.IntRange(0, 4000).Draw(t, "ms")) * time.Millisecond)
			for holder := range flying {
				if state.Flights[holder].Until <= now.UnixMilli() {
					delete(flying, holder) // it missed its heartbeats, so it has died
				}
			}
			holder := rapid.SampledFrom([]string{"a", "b", "c"}).Draw(t, "holder")
			flying[holder] = rapid.IntRange(0, flying[holder]).Draw(t, "still flying")
			waiting := rapid.SliceOfN(rapid.SampledFrom([]Cost{1, 20, 120}), 0, 6).Draw(t, "waiting")

			var decisions []decision
			state, decisions = state.admit(limits, holder, flying[holder], waiting, now)
			for i, d := range decisions {
				if d.admitted {
					flying[holder]++
					charges = append(charges, charge{now, waiting[i]})
				}
			}
			var minute Cost
			for _, c := range charges {
				if now.Sub(c.at) <= time.Minute {
					minute += c.cost
				}
			}
			if total := flying["a"] + flying["b"] + flying["c"]; minute > limits.Units || total > limits.Calls {
				t.Fatalf("%d units in a minute, and %d calls in flight", minute, total)
			}
		}
	})
}

func TestABusyReplicaMakesRoomAndADeadOneLetsGo(t *testing.T) {
	t.Parallel()
	var (
		limits = Limits{Units: 6000, Calls: 10}
		now    = time.Unix(1_800_000_000, 0)
		state  usage
	)
	admitted := func(holder string, flying int) int {
		state, _ = state.admit(limits, holder, flying, slices.Repeat([]Cost{1}, 50), now)
		return state.Flights[holder].Calls - flying
	}
	got := []int{admitted("a", 0), admitted("b", 0), admitted("a", 2), admitted("b", 0)}
	now = now.Add(flightLease)
	if got, want := append(got, admitted("b", 5)), []int{10, 0, 3, 5, 5}; !slices.Equal(got, want) {
		t.Errorf("admitted %v, want %v", got, want)
	}
}
