package pdfengine

import (
	"bufio"
	"bytes"
	"context"
	"encoding/gob"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/google/uuid"

	"github.com/postern-mcp/postern/internal/base/pdfengine/pdftest"
)

// shared serves the tests that leave a pool as it is. Every pool here uses the user's cache, as the
// server does, so PDFium is compiled once for all tests, and not again under the race detector.
var shared = New()

func TestMain(m *testing.M) {
	ServeIfChild()
	if os.Args[len(os.Args)-1] == busyParent {
		beBusyParent()
	}
	defer shared.Close()
	m.Run()
}

func newPool(t *testing.T) *Pool {
	t.Helper()
	p := New()
	t.Cleanup(p.Close)
	return p
}

// works reads a small file, and returns the child that did.
func works(t *testing.T, p *Pool) *child {
	t.Helper()
	if got, err := p.Text(t.Context(), pdftest.New("fine"), 100); err != nil || got.Pages[0] != "fine" {
		t.Fatalf("got %v, %v", got, err)
	}
	return p.idle[len(p.idle)-1]
}

// endless is a small file whose pages, which are all the same one, take hours to read.
var endless = sync.OnceValue(func() []byte {
	pdf := onePage(pdftest.Page{Content: strings.Repeat("q Q ", 1<<20)})
	const pages = 100_000
	return []byte(strings.Replace(string(pdf), "/Count 1 /Kids [", fmt.Sprintf("/Count %d /Kids [%s", pages+1, strings.Repeat("5 0 R ", pages)), 1))
})

func TestABadFileCostsAtMostOneChild(t *testing.T) {
	t.Parallel()
	p := newPool(t)
	first := works(t, p)

	p.memory = 32 << 20
	bomb := onePage(pdftest.Page{Content: strings.Repeat(" ", p.memory)})
	if _, err := p.Text(t.Context(), bomb, 100); !errors.Is(err, ErrTooLarge) {
		t.Errorf("past the memory limit: %v", err)
	}
	if works(t, p) != first {
		t.Error("a child that gave an answer was not used again")
	}

	usual := p.deadline
	p.deadline = 50 * time.Millisecond
	if _, err := p.Text(t.Context(), endless(), 100); !errors.Is(err, ErrTooSlow) {
		t.Errorf("past the deadline: %v", err)
	}
	<-first.gone
	p.deadline = usual
	second := works(t, p)

	ctx, cancel := context.WithTimeout(t.Context(), 50*time.Millisecond)
	defer cancel()
	if _, err := p.Text(ctx, endless(), 100); !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("past the caller's deadline, which is not the file's fault: %v", err)
	}
	p.Close()
	<-second.gone
	if _, err := p.Text(t.Context(), nil, 100); !errors.Is(err, errClosed) {
		t.Errorf("after Close: %v", err)
	}
}

func TestAChildThatDiesIsReplacedAndAnIdleOneStops(t *testing.T) {
	t.Parallel()
	p := newPool(t)
	c := works(t, p)
	if err := c.process.Kill(); err != nil {
		t.Fatal(err)
	}
	<-c.gone
	p.maxIdle = 0
	<-works(t, p).gone
}

func TestManyCallersGetTheirOwnAnswersFromFewChildren(t *testing.T) {
	t.Parallel()
	var callers sync.WaitGroup
	for i := range 12 {
		callers.Go(func() {
			want := fmt.Sprint("file ", i)
			if got, err := shared.Text(t.Context(), pdftest.New(want), 100); err != nil || got.Pages[0] != want {
				t.Errorf("got %v, %v; want %q", got, err, want)
			}
		})
	}
	callers.Wait()
	shared.mu.Lock()
	defer shared.mu.Unlock()
	if len(shared.idle) > maxChildren {
		t.Errorf("%d children", len(shared.idle))
	}
}

func TestOneOwnersSlowFilesLeaveAChildForOthers(t *testing.T) {
	t.Parallel()
	p, slow := newPool(t), endless()
	p.deadline = time.Hour
	ctx, stop := context.WithCancel(For(t.Context(), uuid.New()))
	var hogs sync.WaitGroup
	for range 2 * maxChildren {
		hogs.Go(func() { _, _ = p.Text(ctx, slow, 100) })
	}
	for len(p.slots) == 0 {
		runtime.Gosched()
	}
	patient, cancel := context.WithTimeout(For(t.Context(), uuid.New()), 2*time.Minute)
	defer cancel()
	for range 2 { // the second comes after every slow one has asked
		if _, err := p.Text(patient, pdftest.New("fine"), 100); err != nil {
			t.Error(err)
		}
	}
	stop()
	hogs.Wait()
}

func TestAVastAnswerNeverReachesTheParent(t *testing.T) {
	t.Parallel()
	const limit = 10_000
	var pipe bytes.Buffer
	respond, responses := responder(&pipe, limit), gob.NewDecoder(&pipe)
	for _, tc := range []struct {
		size int
		want error
	}{{0, nil}, {limit, ErrTooLarge}, {limit / 2, nil}} {
		var got response
		err := respond(response{Inspection: Inspection{Repaired: make([]byte, tc.size)}})
		if err = errors.Join(err, responses.Decode(&got)); err != nil || !errors.Is(got.Failure.err(), tc.want) {
			t.Errorf("%d bytes: %v, %v", tc.size, err, got.Failure.err())
		}
	}
}

const busyParent = "be-a-busy-parent"

// beBusyParent gives a child endless work, and prints its process id.
func beBusyParent() {
	p := New()
	if _, err := p.Text(context.Background(), pdftest.New("fine"), 100); err != nil {
		panic(err)
	}
	c := p.idle[0]
	if err := c.requests.Encode(request{PDF: endless(), Memory: p.memory, Text: &textRequest{Limit: 100}}); err != nil {
		panic(err)
	}
	fmt.Println(c.process.Pid)
	<-c.gone
}

func TestABusyChildKnowsNoSecretsAndDiesWithItsParent(t *testing.T) {
	t.Parallel()
	if runtime.GOOS != "linux" {
		t.Skip("looking at another process needs Linux")
	}
	parent := exec.CommandContext(t.Context(), os.Args[0], busyParent)
	parent.Env = append(os.Environ(), "POSTERN_SECRET=hush")
	parent.Stderr = os.Stderr
	stdout, err := parent.StdoutPipe()
	if err != nil {
		t.Fatal(err)
	}
	if err := parent.Start(); err != nil {
		t.Fatal(err)
	}
	var pid int
	if _, err := fmt.Fscan(bufio.NewReader(stdout), &pid); err != nil {
		t.Fatal(err)
	}
	proc := filepath.Join("/proc", strconv.Itoa(pid))
	if env, err := os.ReadFile(filepath.Join(proc, "environ")); err != nil || len(env) > 0 {
		t.Errorf("its environment has %d bytes (%v)", len(env), err)
	}

	_ = parent.Process.Kill()
	_ = parent.Wait()
	deadline := time.After(time.Minute)
	for tick := time.Tick(10 * time.Millisecond); ; {
		// A process that has ended has no command line, even before it is reaped.
		if line, _ := os.ReadFile(filepath.Join(proc, "cmdline")); len(line) == 0 {
			return
		}
		select {
		case <-tick:
		case <-deadline:
			_ = syscall.Kill(pid, syscall.SIGKILL)
			t.Fatal("the child outlived its parent")
		}
	}
}

func TestOnlyAPrivateDirectoryHoldsTheCache(t *testing.T) {
	t.Parallel()
	dir := filepath.Join(t.TempDir(), "new", "cache")
	used := func() bool {
		_, unlock := openCache(dir)
		unlock()
		made, _ := filepath.Glob(filepath.Join(dir, "*"))
		for _, path := range made {
			os.Remove(path)
		}
		return len(made) > 0
	}
	if !used() {
		t.Error("a new directory was not used")
	}
	if info, err := os.Stat(dir); err != nil || info.Mode().Perm() != 0o700 {
		t.Errorf("it was made as %v (%v)", info, err)
	}
	if err := os.Chmod(dir, 0o777); err != nil {
		t.Fatal(err)
	}
	if used() {
		t.Error("a directory that anyone can write to was used")
	}
}
