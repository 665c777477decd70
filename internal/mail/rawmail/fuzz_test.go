package rawmail_test

import (
	"bytes"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/postern-mcp/postern/internal/base/fault"
	"github.com/postern-mcp/postern/internal/mail/rawmail"
)

// Any message is written back as it came, and a new subject and file cost it none of its files.
func FuzzMessage(f *testing.F) {
	paths, _ := filepath.Glob("testdata/*.eml") // the pattern is well formed
	for _, path := range paths {
		raw, err := os.ReadFile(path)
		if err != nil {
			f.Fatal(err)
		}
		f.Add(raw)
	}
	f.Fuzz(func(t *testing.T, raw []byte) {
		m := rawmail.Parse(raw)
		if !bytes.Equal(m.Bytes(), raw) {
			t.Fatalf("written back as %q", m.Bytes())
		}
		added := rawmail.NewFile("né.bin", "application/octet-stream", []byte("\x00--\r\n"))
		want := append(m.Files(), added)
		m.SetHeader("Subject", "Grüße")
		m.Attach(added)
		edited := rawmail.Parse(m.Bytes())
		if got := edited.Header("Subject"); got != "Grüße" {
			t.Fatalf("the subject is %q in %q", got, m.Bytes())
		}
		for _, file := range want {
			if !slices.ContainsFunc(edited.Files(), func(got rawmail.File) bool { return bytes.Equal(got.Data, file.Data) }) {
				t.Fatalf("%q is lost from %q", file.Data, m.Bytes())
			}
		}
	})
}

// Mail goes to exactly the addresses that were accepted, and they begin no header of their own.
func FuzzAddresses(f *testing.F) {
	for _, seed := range []string{
		`ida@example.net; "Okafor, Ben" <ben@example.org>`, `Zoë <z@bücher.example>`, `"a b"@x.example (c, d)`, "a@x.example\r\nBcc: b@x.example",
		`=?utf-8?q?a=0D=0ABcc=3A_b=40x.example?= <a@x.example>`,
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		list, err := rawmail.ParseAddresses("to", text)
		if err != nil {
			if fault.CodeOf(err) == "" {
				t.Fatalf("failed on our side: %v", err)
			}
			return
		}
		m := rawmail.New()
		m.SetAddresses("To", list)
		sent := rawmail.Parse(m.Bytes())
		got := slices.Concat(sent.Addresses("To"), sent.Addresses("Cc"), sent.Addresses("Bcc"))
		if len(got) != len(list) {
			t.Fatalf("%q goes to %q", list, got)
		}
		for i := range list {
			if got[i].Email != list[i].Email {
				t.Fatalf("%q goes to %q", list, got)
			}
		}
	})
}
