package document

// LinkAt is Link at another moment.
var LinkAt = (*Service).linkAt
