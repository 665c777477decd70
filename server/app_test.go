package server

import (
	"errors"
	"log/slog"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/labstack/echo/v4"
)

func TestPanicIsLoggedAndNotShown(t *testing.T) {
	t.Parallel()
	var log strings.Builder
	s := &Server{Log: slog.New(slog.NewTextHandler(&log, nil))}
	e := s.newEcho()
	e.GET("/broken", func(echo.Context) error { panic("a private detail") })
	response := httptest.NewRecorder()

	e.ServeHTTP(response, httptest.NewRequest(http.MethodGet, "/broken", nil))

	if response.Code != http.StatusInternalServerError || strings.Contains(response.Body.String(), "private") {
		t.Errorf("the answer is %d %s", response.Code, response.Body)
	}
	for _, want := range []string{"a private detail", "app_test.go", "route=/broken status=500"} {
		if !strings.Contains(log.String(), want) {
			t.Errorf("the log lacks %q:\n%s", want, &log)
		}
	}
}

func TestClientThatStopsReadingIsDropped(t *testing.T) {
	t.Parallel()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer listener.Close()
	client, err := net.Dial("tcp", listener.Addr().String())
	if err != nil {
		t.Fatal(err)
	}
	defer client.Close()
	conn, err := impatientListener{Listener: listener, patience: 10 * time.Millisecond}.Accept()
	if err != nil {
		t.Fatal(err)
	}
	defer conn.Close()

	for chunk := make([]byte, 1<<20); err == nil; {
		_, err = conn.Write(chunk)
	}

	if !errors.Is(err, os.ErrDeadlineExceeded) {
		t.Errorf("error = %v, want a timeout", err)
	}
}
