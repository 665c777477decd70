package pdftest

import "fmt"

// Widget returns the entries of a field with one box, whose bottom left corner is at x and y.
func Widget(name string, x, y, width, height int, entries string) string {
	return fmt.Sprintf("/Subtype /Widget /F 4 /T (%s) /Rect [%d %d %d %d] %s", name, x, y, x+width, y+height, entries)
}

// Registration returns a supplier's registration form with a field of each kind. As in real
// forms, the fields' names say nothing, and only the printed text tells what they are for.
func Registration(buyer string) []byte {
	const boxed = " /MK << /BC [0.55 0.6 0.65] /BG [0.96 0.97 0.99] >>"
	button := func(x int, state string) string {
		return fmt.Sprintf("<< /Type /Annot /Subtype /Widget /F 4 /Parent 4 0 R /Rect [%d 478 %d 490] /AS /Off /AP << /N << /%s 7 0 R /Off 8 0 R >> >> >>", x, x+12, state)
	}
	const frame, appearance = "0.55 0.6 0.65 RG 0.5 0.5 11 11 re S", "/Subtype /Form /BBox [0 0 12 12]"
	return File{
		Form: "/DA (/Helv 10 Tf 0 g) /DR << /Font << /Helv 3 0 R >> >>", Fields: "4 0 R",
		Objects: []string{
			"<< /FT /Btn /Ff 49152 /T (f6) /Kids [5 0 R 6 0 R] >>", button(200, "30"), button(300, "60"),
			Stream(appearance, frame+" 3 3 6 6 re f"), Stream(appearance, frame),
		},
		Pages: []Page{{
			Content: "q 1.8 0 0 1.8 72 710 cm " + At(0, 0, "Supplier registration") + "Q " + At(72, 688, buyer+", Accounts Payable") +
				"0.5 w 72 672 m 540 672 l S " +
				At(72, 636, "Company name") + At(72, 606, "Contact person") + At(72, 576, "Address") + At(72, 510, "Country") +
				At(72, 480, "Payment terms") + At(217, 480, "30 days") + At(317, 480, "60 days") + At(72, 450, "Tax number") +
				At(90, 410, "We accept the supplier code of conduct") + At(72, 346, "Signature") + At(400, 346, "Date"),
			Widgets: "5 0 R 6 0 R",
			Annotations: []string{
				Widget("f1", 200, 630, 340, 20, "/FT /Tx /Ff 2"+boxed),
				Widget("f2", 200, 600, 340, 20, "/FT /Tx"+boxed),
				Widget("f3", 200, 534, 340, 56, "/FT /Tx /Ff 4096"+boxed),
				Widget("f5", 200, 504, 180, 20, "/FT /Ch /Ff 131072 /Opt [[(CA) (Canada)] [(MX) (Mexico)] [(US) (United States)]]"+boxed),
				Widget("f7", 200, 444, 180, 20, "/FT /Tx /Ff 16777216 /MaxLen 9"+boxed),
				Widget("f8", 72, 408, 12, 12, "/FT /Btn /AS /Off /AP << /N << /1 7 0 R /Off 8 0 R >> >>"),
				Widget("f9", 130, 332, 230, 36, "/FT /Sig"+boxed),
				Widget("f10", 432, 340, 108, 20, "/FT /Tx"+boxed),
			},
		}},
	}.Bytes()
}
