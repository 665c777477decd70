package main

import (
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/pprof"
	"os"
	"os/exec"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/postern-mcp/postern/internal/base/pdfengine"
)

const (
	// childMark in the environment makes this program one server, so that the server's CPU time is its own.
	childMark = "POSTERN_BENCH_CHILD"
	loopback  = "127.0.0.1:0"
)

// program serves until ctx ends, and calls ready with its address once it is listening.
type program func(ctx context.Context, l launch, ready func(addr string)) error

var programs = map[string]program{
	"postern":    servePostern,
	"bare-river": bareRiver,
	"stock-list": baseline(stockList),
	"raw-list":   baseline(rawList),
	"stock-read": baseline(stockRead),
}

// launch is what a child reads from standard input. It stops when that closes.
type launch struct {
	Program     string
	DatabaseURL string
	// Gmail is the origin of a simulator, for Postern to use.
	Gmail string
	// Settings are added to Postern's environment.
	Settings []string
	// Tools is the array that Postern lists, for a baseline to copy.
	Tools jsontext.Value `json:",omitzero"`

	// log, if set, takes the place of standard error.
	log io.Writer
}

// process is a running server. A child announces itself by printing one.
type process struct {
	PID int
	// URL is its origin.
	URL        string
	ProfileURL string

	child *exec.Cmd
}

// kill ends p as a power cut would.
func (p *process) kill() error {
	err := p.child.Process.Kill()
	_ = p.child.Wait() // it reports the signal
	return err
}

// start runs a server in a process of its own.
func (b *bench) start(ctx context.Context, l launch) (*process, error) {
	self, err := os.Executable()
	if err != nil {
		return nil, err
	}
	child := exec.CommandContext(context.WithoutCancel(ctx), self)
	child.Env = append(os.Environ(), childMark+"=1")
	return b.launchChild(child, l)
}

// launchChild gives a server l as one line, and waits for it to announce itself.
func (b *bench) launchChild(child *exec.Cmd, l launch) (*process, error) {
	if child.Stderr = l.log; l.log == nil {
		child.Stderr = os.Stderr
	}
	stdin, stdout, err := b.converse(child)
	if err != nil {
		return nil, err
	}
	if _, err := fmt.Fprintln(stdin, encode(l)); err != nil {
		return nil, err
	}
	p := process{child: child}
	if err := json.UnmarshalDecode(jsontext.NewDecoder(stdout), &p); err != nil {
		return nil, fmt.Errorf("start %s: %w", l.Program, err)
	}
	return &p, nil
}

// converse starts a program that ends when its standard input closes, as it does with the scenario.
func (b *bench) converse(child *exec.Cmd) (io.Writer, io.Reader, error) {
	stdin, err := child.StdinPipe()
	if err != nil {
		return nil, nil, err
	}
	stdout, err := child.StdoutPipe()
	if err != nil {
		return nil, nil, err
	}
	if err := child.Start(); err != nil {
		return nil, nil, err
	}
	b.onClose(func() error {
		if child.ProcessState != nil { // it was killed
			return nil
		}
		_ = stdin.Close()
		return child.Wait()
	})
	return stdin, stdout, nil
}

// serveIfChild does not return in a process that start or the PDF engine made.
func serveIfChild() {
	pdfengine.ServeIfChild()
	if os.Getenv(childMark) == "" {
		return
	}
	if err := serveChild(); err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
	os.Exit(0)
}

func serveChild() error {
	var l launch
	if err := json.UnmarshalDecode(jsontext.NewDecoder(os.Stdin), &l); err != nil {
		return err
	}
	serve, ok := programs[l.Program]
	if !ok {
		return fmt.Errorf("there is no program %q", l.Program)
	}
	ctx, stop := context.WithCancel(context.Background())
	defer stop()
	go func() {
		_, _ = io.Copy(io.Discard, os.Stdin)
		stop()
	}()
	probes := http.NewServeMux()
	probes.HandleFunc("/", pprof.Profile)
	probes.HandleFunc(memoryPath, reportMemory)
	profiler, err := serveHTTP(ctx, probes)
	if err != nil {
		return err
	}
	return serve(ctx, l, func(addr string) {
		if json.MarshalWrite(os.Stdout, process{PID: os.Getpid(), URL: "http://" + addr, ProfileURL: "http://" + profiler}) != nil {
			stop()
		}
	})
}

// serveHTTP serves on loopback for the rest of the process's life, and returns the address.
func serveHTTP(ctx context.Context, handler http.Handler) (string, error) {
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", loopback)
	if err != nil {
		return "", err
	}
	server := &http.Server{Handler: handler, ReadHeaderTimeout: 10 * time.Second}
	go func() { _ = server.Serve(listener) }()
	return listener.Addr().String(), nil
}
