package audit

// TallyWithin is Tally with another time for entries to settle.
var TallyWithin = tally
