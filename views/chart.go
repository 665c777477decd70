package views

import (
	"strconv"

	"github.com/postern-mcp/postern/internal/tenant/audit"
)

// The chart is drawn with one slot a day and stretched to fit, so its text stands outside it.
const (
	chartSlot   = 10
	chartHeight = 100
	// chartLeast keeps one refusal among thousands of calls in sight.
	chartLeast = 1.5
	dayLayout  = "Jan 2"
)

// callChart is calls and refusals by day.
type callChart struct {
	days  []audit.Day
	total audit.Day
	// top is the round, even number at the top of the scale.
	top int64
}

func newCallChart(days []audit.Day) callChart {
	c := callChart{days: days}
	var most int64
	for _, day := range days {
		c.total.Calls += day.Calls
		c.total.Refusals += day.Refusals
		most = max(most, day.Calls)
	}
	step := int64(2)
	for step*5 < most {
		step *= 10
	}
	c.top = max(1, (most+step-1)/step) * step
	return c
}

func (c callChart) viewBox() string {
	return "0 0 " + strconv.Itoa(len(c.days)*chartSlot) + " " + strconv.Itoa(chartHeight)
}

func (c callChart) height(n int64) float64 {
	if n == 0 {
		return 0
	}
	return max(chartLeast, float64(n*chartHeight*10/c.top)/10)
}

// ticks returns the days to name below the chart.
func (c callChart) ticks() []audit.Day {
	if n := len(c.days); n > 7 {
		return []audit.Day{c.days[0], c.days[n/2], c.days[n-1]}
	}
	return c.days
}

func (c callChart) period() string {
	last := c.days[len(c.days)-1].Date.Format(dateLayout)
	if len(c.days) == 1 {
		return last
	}
	return c.days[0].Date.Format(dayLayout) + " to " + last
}

func callCounts(day audit.Day) string {
	return Count(day.Calls, "call", "calls") + ", " + Number(day.Refusals) + " refused"
}
