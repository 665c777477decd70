package pdfengine

import (
	"bytes"
	"crypto/rand"
	"crypto/rsa"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"fmt"
	"math/big"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/postern-mcp/postern/internal/base/pdfengine/acroform"
	"github.com/postern-mcp/postern/internal/base/pdfengine/pdftest"
	"github.com/postern-mcp/postern/internal/base/pdfengine/popplertest"
	"github.com/postern-mcp/postern/internal/base/pdfengine/seal"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func derived() *seal.Seal { return must(seal.Derive(bytes.Repeat([]byte{7}, 32), "Test seal")) }

func sign(t *testing.T, pdf []byte, at acroform.Place) []byte {
	t.Helper()
	return signWith(t, derived(), pdf, at)
}

func signWith(t *testing.T, sealer *seal.Seal, pdf []byte, at acroform.Place) []byte {
	t.Helper()
	done, _, err := shared.Edit(t.Context(), pdf, Edit{Stamp: &acroform.Stamp{Place: at, Name: "Łukasz Żak", Time: time.Now(), Room: sealer.Room()}}, View{})
	if err != nil || len(done.Problems) > 0 {
		t.Fatal(err, done.Problems)
	}
	if err := sealer.Close(pdf, done.Update, done.Gap); err != nil {
		t.Fatal(err)
	}
	return slices.Concat(pdf, done.Update)
}

func wantSignatures(t *testing.T, pdf []byte, want ...string) {
	t.Helper()
	if got := popplertest.Of(t, pdf).Signatures(); !slices.Equal(got, want) {
		t.Errorf("the signatures are %q, want %q", got, want)
	}
}

func operatorsSeal(t *testing.T) *seal.Seal {
	t.Helper()
	key := must(rsa.GenerateKey(rand.Reader, 2048))
	template := &x509.Certificate{SerialNumber: big.NewInt(2), Subject: pkix.Name{CommonName: "Acme"}, NotAfter: time.Now().Add(time.Hour)}
	issuer := &x509.Certificate{Subject: pkix.Name{CommonName: "An authority"}}
	path := filepath.Join(t.TempDir(), "seal.pem")
	if err := os.WriteFile(path, slices.Concat(
		pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: must(x509.CreateCertificate(rand.Reader, template, issuer, key.Public(), key))}),
		pem.EncodeToMemory(&pem.Block{Type: "RSA PRIVATE KEY", Bytes: x509.MarshalPKCS1PrivateKey(key)}),
	), 0o600); err != nil {
		t.Fatal(err)
	}
	return must(seal.Load(path, path))
}

func TestASealShowsAChangedByteAndSurvivesACountersignature(t *testing.T) {
	t.Parallel()
	first := sign(t, pdftest.Registration("Acme"), acroform.Place{Field: "f9"})
	wantSignatures(t, first, "whole")
	wantSignatures(t, bytes.Replace(first, []byte("/MaxLen 9"), []byte("/MaxLen 8"), 1), "broken")

	operators := operatorsSeal(t)
	second := signWith(t, operators, fill(t, first, set("f1", "Later"), write(72, 200, "Witness")).pdf, acroform.Place{Page: 1, X: 130, Y: 190})
	wantSignatures(t, second, "earlier", "whole")
	page := popplertest.Of(t, second).Sound().Page(1)
	for _, box := range []acroform.Rect{{Left: 130, Bottom: 332, Right: 360, Top: 368}, {Left: 130, Bottom: 190, Right: 310, Top: 222}} {
		if stamp := page.Within(box); !strings.HasPrefix(stamp, "Łukasz Żak Signed electronically 20") {
			t.Errorf("the stamp at %v reads %q", box, stamp)
		}
	}
	one, replicas := derived(), derived()
	if operators.SelfSigned() || !one.SelfSigned() || one.Fingerprint() != replicas.Fingerprint() || operators.ValidAt(time.Now().Add(2*time.Hour)) {
		t.Error("a seal is wrong about itself")
	}
	wantProblem(t, first, Edit{Stamp: &acroform.Stamp{Place: acroform.Place{Field: "f9"}, Name: "Ida"}}, "already filled or signed")
}

func TestPrivateFieldsAreLeftOutOfAllThatIsReadOrDrawn(t *testing.T) {
	t.Parallel()
	plain, when := pdftest.Registration("Acme"), time.Now()
	for name, pdf := range map[string][]byte{"plain": plain, "encrypted": popplertest.Of(t, plain).Through("--encrypt", "", "owner", "256", "--")} {
		signed := func(secret, tick string) []byte {
			done, _, err := shared.Edit(t.Context(), pdf, Edit{
				Changes: []acroform.Change{set("f1", "Public"), set("f2", secret), set("f8", tick)},
				Stamp:   &acroform.Stamp{Place: acroform.Place{Field: "f9"}, Name: "Ida", Time: when, Private: []string{"f2", "f8"}, Room: 1},
			}, View{})
			if err != nil || len(done.Problems) > 0 {
				t.Fatal(err, done.Problems)
			}
			return slices.Concat(pdf, done.Update)
		}
		seen := func(pdf []byte, private bool) string {
			found, sight, err := shared.Inspect(t.Context(), pdf, View{Draw: []int{1}, Read: []int{1}, DPI: 50, MaxSide: 1000, Private: private})
			if err != nil {
				t.Fatal(err)
			}
			return fmt.Sprint(must(shared.Text(t.Context(), pdf, 10_000)), found, sight)
		}
		one, other := signed("Larkspur", "true"), signed("Marigold", "false")
		if got := seen(one, false); got != seen(other, false) || !strings.Contains(got, "f1: Public") {
			t.Errorf("%s: what is seen depends on the private fields, or lacks the public one: %.500s", name, got)
		}
		if seen(one, true) == seen(other, true) {
			t.Errorf("%s: the person does not see them either", name)
		}
	}
}

func TestANewSecretGivesANewSealAndOldFilesStayValid(t *testing.T) {
	t.Parallel()
	rotated := must(seal.Derive(bytes.Repeat([]byte{8}, 32), "Test seal"))
	if rotated.Fingerprint() == derived().Fingerprint() {
		t.Error("the seal outlives its secret")
	}
	old := sign(t, pdftest.Registration("Acme"), acroform.Place{Field: "f9"})
	wantSignatures(t, signWith(t, rotated, old, acroform.Place{Page: 1, X: 72, Y: 72}), "earlier", "whole")
}

func TestAFileWithNoFormCanBeSigned(t *testing.T) {
	t.Parallel()
	pdf := bytes.Replace(onePage(pdftest.Page{Entries: "/Rotate 90"}), []byte("/AcroForm"), []byte("/Whatever"), 1)
	signed := sign(t, pdf, acroform.Place{Page: 1, X: 500, Y: 40})
	wantSignatures(t, signed, "whole")
	if stamp := popplertest.Of(t, signed).Sound().Page(1).Within(acroform.Rect{Left: 500, Bottom: 40, Right: 680, Top: 72}); !strings.HasPrefix(stamp, "Łukasz") {
		t.Errorf("the stamp reads %q", stamp)
	}
}

func TestWhatAnEarlierSignatureForbidsIsRefused(t *testing.T) {
	t.Parallel()
	signed := func(method, params, formEntries string) []byte {
		return pdftest.File{Form: formEntries, Pages: []pdftest.Page{{Annotations: []string{
			pdftest.Widget("a", 72, 700, 100, 16, "/FT /Tx"), pdftest.Widget("b", 72, 650, 100, 16, "/FT /Tx"), pdftest.Widget("ours", 72, 550, 200, 30, "/FT /Sig"),
			pdftest.Widget("theirs", 72, 600, 200, 30,
				"/FT /Sig /V << /Type /Sig /ByteRange [0 1 2 3] /Reference [<< /TransformMethod /"+method+" /TransformParams << "+params+" >> >>] >>"),
		}}}}.Bytes()
	}
	change := func(c acroform.Change) Edit { return Edit{Changes: []acroform.Change{c}} }
	stamp := func(at acroform.Place) Edit { return Edit{Stamp: &acroform.Stamp{Place: at, Name: "Ida"}} }

	frozen := signed("DocMDP", "/P 1", "")
	wantProblem(t, frozen, change(set("a", "x")), "any change would break")
	wantProblem(t, frozen, stamp(acroform.Place{Field: "ours"}), "any change would break")

	certified := signed("DocMDP", "/P 2", "")
	sign(t, fill(t, certified, set("a", "x")).pdf, acroform.Place{Field: "ours"})
	wantProblem(t, certified, change(write(72, 72, "x")), "added text would break")
	wantProblem(t, certified, stamp(acroform.Place{Page: 1, X: 72, Y: 72}), "certified")

	locked := signed("FieldMDP", "/Action /Include /Fields [(a)]", "")
	fill(t, locked, set("b", "x"))
	wantProblem(t, locked, change(set("a", "x")), "an earlier signature locks it")

	wantProblem(t, signed("FieldMDP", "", "/XFA []"), change(set("a", "x")), "signed XFA form")
}
