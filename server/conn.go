package server

import (
	"net"
	"net/http"
	"sync"
	"time"
)

const stallTimeout = time.Minute

// impatientListener drops a client that stops reading, which could otherwise hold
// an export's temporary file for ever. A WriteTimeout would also end a long, healthy download.
type impatientListener struct {
	net.Listener

	patience time.Duration
}

func (l impatientListener) Accept() (net.Conn, error) {
	conn, err := l.Listener.Accept()
	if tcp, ok := conn.(*net.TCPConn); ok {
		return impatientConn{TCPConn: tcp, patience: l.patience}, nil
	}
	return conn, err
}

type impatientConn struct {
	*net.TCPConn

	patience time.Duration
}

func (c impatientConn) Write(p []byte) (int, error) {
	if err := c.SetWriteDeadline(time.Now().Add(c.patience)); err != nil {
		return 0, err
	}
	return c.TCPConn.Write(p)
}

// spareConns are those that have sent nothing yet. Browsers open them ahead of
// need, and Shutdown would wait five seconds for each to speak.
type spareConns struct{ conns sync.Map }

func (s *spareConns) track(conn net.Conn, state http.ConnState) {
	if state == http.StateNew {
		s.conns.Store(conn, conn)
	} else {
		s.conns.Delete(conn)
	}
}

func (s *spareConns) close() {
	for key := range s.conns.Range {
		if conn, ok := key.(net.Conn); ok {
			_ = conn.Close()
		}
	}
}
