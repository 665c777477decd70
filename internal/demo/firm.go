package demo

// firm is the story of one sample workspace.
type firm struct {
	slug, name    string
	owner, member string
	// phones formats a contact's number, in a range that is kept for fiction.
	phones    string
	customers []customer
	projects  []project
}

type customer struct {
	name, domain, notes string
	people              []person
	sales               []sale
}

type person struct{ name, notes string }

type sale struct {
	name, amount, stage string
	closes              day
	notes               string
}
