package secret

import (
	"bytes"
	"errors"
	"testing"
)

func TestASealedValueOpensOnlyWhereItBelongs(t *testing.T) {
	t.Parallel()
	ring := func(text string) Ring {
		r, err := ParseRing(text)
		if err != nil {
			t.Fatal(err)
		}
		return r
	}
	newer, older, plain := NewKey(), NewKey(), []byte("a token of some length")
	before, during, after := ring(older), ring(newer+","+older), ring(newer)
	sealed := before.Seal("mail", "row 1", plain)
	if bytes.Contains(sealed, plain) || bytes.Equal(sealed, before.Seal("mail", "row 1", plain)) {
		t.Error("sealing shows the value, or that two values are equal")
	}
	altered := bytes.Clone(sealed)
	altered[len(altered)/2] ^= 1

	for _, tc := range []struct {
		name         string
		ring         Ring
		purpose, row string
		sealed       []byte
		want         error
	}{
		{"as sealed", before, "mail", "row 1", sealed, nil},
		{"during a rotation", during, "mail", "row 1", sealed, nil},
		{"sealed during a rotation", after, "mail", "row 1", during.Seal("mail", "row 1", plain), nil},
		{"after its key has left", after, "mail", "row 1", sealed, ErrCannotOpen},
		{"in another row", before, "mail", "row 2", sealed, ErrCannotOpen},
		{"for another purpose", before, "hooks", "row 1", sealed, ErrCannotOpen},
		{"with the same words split differently", before, "mail row", "1", sealed, ErrCannotOpen},
		{"altered", before, "mail", "row 1", altered, ErrCannotOpen},
		{"empty", before, "mail", "row 1", nil, ErrCannotOpen},
	} {
		if got, err := tc.ring.Open(tc.purpose, tc.row, tc.sealed); !errors.Is(err, tc.want) || bytes.Equal(got, plain) != (tc.want == nil) {
			t.Errorf("%s: Open = %q, %v", tc.name, got, err)
		}
	}
}
