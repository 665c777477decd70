package sheet

import (
	"slices"
)

// The settings that settle what a column leaves open. A refusal that one would
// lift has its name as the Field.
const (
	DecimalMarkSetting = "decimal-mark"
	DateOrderSetting   = "date-order"
	TimeZoneSetting    = "time-zone"
)

// poll finds the convention that a column is written in: each cell votes for every
// convention that it can be read in, and those with the most votes stay in the running.
// If cells disagree, the minority cannot be read and is refused.
type poll struct {
	votes [3]int
	// witness is, for each convention, the first line that fits it and not all the others.
	witness [3]int
}

// vote counts a cell, given which conventions it fits.
func (p *poll) vote(line int, fits ...bool) {
	for i, ok := range fits {
		if !ok {
			continue
		}
		if p.votes[i]++; p.witness[i] == 0 && slices.Contains(fits, false) {
			p.witness[i] = line
		}
	}
}

// reading is what a cell means in one convention.
type reading[T comparable] struct {
	value T
	ok    bool
}

// settle returns the different values that a cell has in the conventions still in the running,
// and a line that speaks for those. A chosen convention of 0 or more stands in for the poll.
func settle[T comparable](p *poll, chosen int, readings ...reading[T]) (values []T, witness int) {
	most := slices.Max(p.votes[:])
	for i, r := range readings {
		if i != chosen && (chosen >= 0 || p.votes[i] < most) {
			continue
		}
		witness = max(witness, p.witness[i])
		if r.ok && !slices.Contains(values, r.value) {
			values = append(values, r.value)
		}
	}
	return values, witness
}
