package demo

import "github.com/postern-mcp/postern/internal/workspace/record"

// acme sells and installs temperature monitoring for cold stores and fleets.
var acme = firm{
	slug: "acme", name: "Acme", owner: "Maya Okafor", member: "Theo Lindqvist", phones: "+1 415 555 01%02d",
	customers: []customer{
		{
			"Harborlight Seafood", "harborlight.example",
			"Wholesaler with three cold stores on Puget Sound. Our oldest customer.\n\n## Account plan\n\n- Renew monitoring before the salmon season\n- Move the delivery vans off paper logs",
			[]person{
				{"Ingrid Halvorsen", "Operations director, and signs anything over $20,000. Prefers a call to an email."},
				{"Marcus Oyelaran", "Runs the night shift, and is first to get every alarm."},
				{"Priya Raman", "Accounts payable. Invoices need a purchase order number."},
			},
			[]sale{
				{"Harborlight cold store sensors", "48200 USD", "won", -140, "120 sensors and three gateways."},
				{"Harborlight van fleet", "21600 USD", "qualified", 18, "18 vans. Ingrid wants a two-week trial on the Tacoma route first."},
				{"Harborlight monitoring renewal", "14400 USD", "qualified", 45, "Same terms as last year."},
			},
		},
		{
			"Bluebell Creamery", "bluebellcreamery.example", "Family dairy with two ageing caves. Humidity matters to them as much as temperature.",
			[]person{{"Zoë Marchetti", "Head cheesemaker. Happy to be a reference."}, {"Walt Brennan", "Owner."}},
			[]sale{
				{"Bluebell ageing caves", "12750 USD", "won", -75, "Gave 10% off for a case study."},
				{"Bluebell farm shop", "2900 USD", "lead", 80, ""},
			},
		},
		{
			"Kestrel Pharmacy Group", "kestrelpharmacy.example",
			"42 pharmacies that store vaccines.\n\n**Needs calibration certificates** for every probe, renewed each year.",
			[]person{
				{"Amara Nwosu", "Head of quality. Our champion."},
				{"Daniel Cho", "IT security. Sent a 90-question review; twelve answers are still open."},
				{"Lucía Fernández", "Procurement."},
			},
			[]sale{
				{"Kestrel pilot, five stores", "9800 USD", "won", -30, "Caught a failing fridge in its second week."},
				{"Kestrel rollout, 37 stores", "86400 USD", "qualified", 25, "## Open points\n\n1. Finish the security review\n2. Agree who pays for yearly calibration"},
			},
		},
		{
			"Tallgrass Grocers", "tallgrass.example", "Co-operative with eleven stores in Kansas and Nebraska.",
			[]person{{"Hank Dvorak", "Facilities manager."}, {"Simone Achebe", "Finance lead. Budgets are set each autumn."}},
			[]sale{{"Tallgrass display cases", "54000 USD", "lost", -50, "Lost on price to their refrigeration contractor, whose contract ends in two years."}},
		},
		{
			"Northgate Freight", "northgatefreight.example", "Refrigerated haulier in Ontario, with 64 trailers. Billed in Canadian dollars.",
			[]person{{"Étienne Gagnon", "Fleet manager."}, {"Rosa Whitfield", "Dispatch. Wants alarms in the dispatch system, not by text."}},
			[]sale{
				{"Northgate trailer tracking", "73500 CAD", "won", -12, "Includes the dispatch integration."},
				{"Northgate cross-dock", "18900 CAD", "lead", 110, ""},
			},
		},
		{
			"Saffron Table Catering", "saffrontable.example", "Event caterer with one central kitchen.",
			[]person{{"Farah Siddiqui", "Founder. Found us through the website."}},
			[]sale{{"Saffron Table kitchen", "3480.50 USD", "qualified", 6, "Wants it in before a health inspection next month."}},
		},
		{
			"Copperline Brewing", "copperline.example", "Brewery and two taprooms.",
			[]person{{"Jonah Pruitt", "Head brewer."}, {"Mei Tanaka", "Taproom manager."}},
			[]sale{{"Copperline fermentation tanks", "7200 USD", "lost", -95, "Needed control as well as monitoring, which we do not offer."}},
		},
		{
			"Alder Valley Hospital", "aldervalley.example", "Regional hospital. Anything over $50,000 goes to tender.",
			[]person{{"Grace Mbeki", "Blood bank supervisor."}, {"Owen O'Rourke", "Biomedical engineering."}, {"Nadia Petrov", "Purchasing."}},
			[]sale{
				{"Alder Valley blood bank", "31000 USD", "won", -8, "Battery backup on every gateway."},
				{"Alder Valley laboratories", "112000 USD", "lead", 150, "The tender is expected next quarter."},
			},
		},
		{
			"Fernhill Flowers", "fernhill.example", "Importer of cut flowers, next to Miami airport.",
			[]person{{"Camila Restrepo", "Logistics. Unreachable in the two weeks before Valentine's Day."}},
			[]sale{{"Fernhill airport cooler", "16300 USD", "qualified", -3, "Past its close date: the quote has had no answer."}},
		},
		{
			"Polar Pantry", "polarpantry.example", "Frozen meal kits by post.",
			[]person{{"Isaac Feldman", "Co-founder."}, {"Tess Kowalski", "Warehouse lead."}},
			[]sale{{"Polar Pantry parcel loggers", "27500 USD", "lead", 60, "Asked about single-use loggers for 5,000 parcels a month."}},
		},
		{
			"Juniper School District", "juniperschools.example", "Nineteen school kitchens. Work can only be done in the holidays.",
			[]person{{"Bernadette Cole", "Director of nutrition services."}},
			[]sale{{"Juniper school kitchens", "38000 USD", "qualified", 70, "Depends on a state grant."}},
		},
		{"Orchard Row Cider", "orchardrow.example", "Met at a trade show. No need until their new press house is built.", []person{{"Sam Whitlock", ""}}, nil},
	},
	projects: []project{
		{
			Name: "Harborlight cold stores", Status: "done", Company: "Harborlight Seafood", Lead: "Maya Okafor",
			Budget: "31000 USD", DueDate: -90, Priority: "high", Services: []string{"survey", "installation", "training"},
			Contacts: []string{"Ingrid Halvorsen", "Marcus Oyelaran"}, Kickoff: -130, Hours: 212.5, Satisfaction: 5, Invoiced: true,
			Site:      record.Place{Address: "12 Sample Wharf", City: "Seattle", Region: "WA", PostalCode: "98119", Country: "US", Latitude: new(47.63), Longitude: new(-122.38)},
			SitePhone: "+1 206 555 0140", Summary: "120 sensors across three cold stores.\nFinished a week early.",
			Plan: "## Steps\n\n1. Radio survey of each store\n2. Fit gateways, then sensors\n3. Train both shifts\n\n## Learned\n\nThe blast freezer blocks the signal, and needs its own gateway.",
		},
		{
			Name: "Bluebell ageing caves", Status: "done", Company: "Bluebell Creamery", Lead: "Theo Lindqvist",
			Budget: "7400 USD", DueDate: -40, Priority: "normal", Services: []string{"installation", "training"},
			Contacts: []string{"Zoë Marchetti"}, Kickoff: -68, Hours: 46, Satisfaction: 4, Invoiced: true,
			Site: record.Place{City: "Petaluma", Region: "CA", Country: "US"}, Summary: "Temperature and humidity in two caves.",
		},
		{
			Name: "Kestrel pilot", Status: "in progress", Company: "Kestrel Pharmacy Group", Lead: "Maya Okafor",
			Budget: "6500 USD", DueDate: 10, Priority: "high", Services: []string{"installation", "integration"},
			Contacts: []string{"Amara Nwosu", "Daniel Cho"}, Kickoff: -24, Hours: 58.25,
			Site: record.Place{City: "Columbus", Region: "OH", Country: "US"}, SitePhone: "+1 614 555 0172",
			Summary: "Four of five stores are live. The rollout depends on this going well.",
			Plan:    "## Left to do\n\n- Fit the last store\n- Send calibration certificates to Amara\n- Write the pilot report",
		},
		{
			Name: "Northgate trailers", Status: "on hold", Company: "Northgate Freight", Lead: "Theo Lindqvist",
			Budget: "44000 CAD", DueDate: 55, Priority: "normal", Services: []string{"installation", "integration"},
			Contacts: []string{"Étienne Gagnon", "Rosa Whitfield"}, Kickoff: -5, Hours: 12,
			Site: record.Place{City: "Mississauga", Region: "ON", Country: "CA"}, Summary: "Waiting for mounting brackets, which are held at customs.",
		},
		{
			Name: "Alder Valley blood bank", Status: "planned", Company: "Alder Valley Hospital", Lead: "Theo Lindqvist",
			Budget: "19500 USD", DueDate: 48, Priority: "high", Services: []string{"survey", "installation", "training"},
			Contacts: []string{"Grace Mbeki", "Owen O'Rourke"}, Kickoff: 7,
			Site: record.Place{City: "Eugene", Region: "OR", Country: "US"}, SitePhone: "+1 541 555 0118",
			Summary: "No fridge may be unmonitored at any point, so old and new run side by side for a week.",
		},
	},
}
