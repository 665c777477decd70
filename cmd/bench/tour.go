package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"os"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/go-json-experiment/json/jsontext"
)

// step is a call or a page. In its texts, $name stands for something that the world or an earlier step kept, and $n for a new number.
type step struct {
	tool, arguments string
	// asks makes the call with a key that needs approval.
	asks bool

	path string
	// status is the page's, if it is not 200.
	status int

	// note tells steps of one tool apart.
	note string
	// says is a text that the answer must hold.
	says string
	// keep lists name=field. The name gets the answer's first value of that field, or reference of that kind, after any last colon or slash.
	keep string
	// grows names what makes the job itself larger in the larger workspace, if anything does.
	grows string
	// prepare is not timed.
	prepare func(context.Context, *visit) error
}

func tour() []step {
	return slices.Concat(workspaceTour(), moduleTour(), mailTour(), pdfTour(), webhookTour(), pageTour())
}

func (s step) name() string {
	name := "`" + cmp.Or(s.tool, strings.ReplaceAll(strings.Replace(s.path, home+"/", "", 1), "$", ":")) + "`"
	if s.note != "" {
		name += ", " + s.note
	}
	return name
}

// visit is one tour of a world, through one of its servers.
type visit struct {
	*world

	server   *process
	kept     map[string]string
	families [2]family
}

func (b *bench) newVisit(w *world, server *process) (*visit, error) {
	w.visits++
	v := &visit{world: w, server: server, kept: maps.Clone(w.known)}
	v.kept["n"] = fmt.Sprint(w.visits)
	var serverErr, postgresErr error
	v.families[0], serverErr = familyOf(server.PID)
	v.families[1], postgresErr = familyOf(b.postgres.pid)
	return v, errors.Join(serverErr, postgresErr)
}

func (v *visit) soFar() (toll, error) {
	server, serverErr := v.families[0].cpu()
	postgres, postgresErr := v.families[1].cpu()
	return toll{cpu: server + postgres, trips: int(v.counter.trips.Load())}, errors.Join(serverErr, postgresErr)
}

func (v *visit) fill(text string) string {
	return os.Expand(text, func(name string) string { return v.kept[name] })
}

// take fails unless the step is answered as it expects.
func (v *visit) take(ctx context.Context, s step) (r toll, err error) {
	defer func() {
		if err != nil {
			err = fmt.Errorf("%s: %w", s.name(), err)
		}
	}()
	if s.prepare != nil {
		if err := s.prepare(ctx, v); err != nil {
			return r, err
		}
	}
	send := v.sender(s)
	before, err := v.soFar()
	if err != nil {
		return r, err
	}
	started := time.Now()
	answer, err := send(ctx)
	took := time.Since(started)
	after, cpuErr := v.soFar()
	if err = errors.Join(err, cpuErr); err != nil {
		return r, err
	}
	return toll{took: took, cpu: after.cpu - before.cpu, trips: after.trips - before.trips, bytes: len(answer)}, v.learn(s, string(answer))
}

func (v *visit) sender(s step) func(context.Context) ([]byte, error) {
	if s.tool == "" {
		return func(ctx context.Context) ([]byte, error) {
			return fetchStatus(ctx, cmp.Or(s.status, http.StatusOK), http.MethodGet, v.server.URL+v.fill(s.path), v.browser, nil)
		}
	}
	c := client{v.server, v.trustedKey, modern}
	if s.asks {
		c.token = v.key
	}
	var answer []byte
	call := c.call(s.tool, v.fill(cmp.Or(s.arguments, "{}")), func(content jsontext.Value) error {
		answer = content
		return nil
	})
	return func(ctx context.Context) ([]byte, error) {
		err := call.send(ctx)
		return answer, err
	}
}

// partlyRefused is in the answer of a batch that succeeded only as a call.
var partlyRefused = regexp.MustCompile(`"errors":\[\{|"error":`)

func (v *visit) learn(s step, answer string) error {
	if says := v.fill(s.says); !strings.Contains(answer, says) || s.tool != "" && partlyRefused.MatchString(answer) {
		return fmt.Errorf("wrong answer: %.600s holds a refusal, or lacks %q", answer, says)
	}
	for pair := range strings.FieldsSeq(s.keep) {
		name, field, _ := strings.Cut(pair, "=")
		match := regexp.MustCompile(`"` + field + `(?:":"|:)(?:[^"]*[:/])?([^"]+)`).FindStringSubmatch(answer)
		if match == nil {
			return fmt.Errorf("no %s in %.600s", field, answer)
		}
		v.kept[name] = match[1]
	}
	return nil
}
