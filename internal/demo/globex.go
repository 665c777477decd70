package demo

// globex roasts coffee for the trade. It shares nothing with acme, not even its objects.
var globex = firm{
	slug: "globex", name: "Globex", owner: "Helen Adeyemi", member: "Rafael Sousa", phones: "+44 20 7946 00%02d",
	customers: []customer{
		{
			"Lantern Hotels", "lanternhotels.example", "Six town hotels. Breakfast is most of their volume.",
			[]person{{"Imogen Clarke", "Head of food and drink."}, {"Tariq Mansour", "Purchasing. Reviews suppliers every spring."}},
			[]sale{
				{"Lantern breakfast blend", "42000 GBP", "won", -60, "Two years, with the price fixed for the first."},
				{"Lantern in-room coffee", "15500 GBP", "qualified", 21, "Packaging must be compostable."},
			},
		},
		{
			"Café Morgenrot", "morgenrot.example", "Three cafés in Leipzig. Billed in euros.",
			[]person{{"Jürgen Albrecht", "Owner. Likes light roasts."}},
			[]sale{{"Morgenrot guest espresso", "6800 EUR", "qualified", 9, "Samples of two Ethiopian lots are on their way."}},
		},
		{
			"Millrace Workspaces", "millrace.example", "Shared offices with about 900 desks.",
			[]person{{"Poppy Nakamura", "Community manager."}, {"Callum Reid", "Facilities."}},
			[]sale{{"Millrace office supply", "23400 GBP", "lost", -25, "They wanted machines included for free."}},
		},
		{
			"Thistle Rail Catering", "thistlerail.example", "Trolley service on regional trains.",
			[]person{{"Morag Sinclair", "Contracts."}},
			[]sale{{"Thistle trolley service", "67000 GBP", "lead", 120, ""}},
		},
		{
			"Quayside Bakery", "quaysidebakery.example", "Orders every Monday, and always pays early.",
			[]person{{"Anaïs Dupont", "Owner."}},
			[]sale{{"Quayside house blend", "4250.75 GBP", "won", -200, ""}},
		},
	},
}
