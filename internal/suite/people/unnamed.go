package people

// Unnamed returns mentions by their ids alone, for a result that their names would make too large.
func Unnamed(mentions []Mention) (ids []Mention) {
	for _, m := range mentions {
		ids = append(ids, Mention{ID: m.ID})
	}
	return ids
}
