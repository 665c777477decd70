package servertest

import (
	"net"
	"testing"
)

// ReservePort returns a port on 127.0.0.1 for a program that must be told its own. A connection is left closing
// on it, so for a minute the kernel gives it to nobody who asks for any port, while a server may still ask for this one.
func ReservePort(tb testing.TB) string {
	tb.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(tb, err)
	defer listener.Close()
	client, err := net.Dial("tcp", listener.Addr().String())
	must(tb, err)
	defer client.Close()
	accepted, err := listener.Accept()
	must(tb, err)
	must(tb, accepted.Close()) // the end that closes first is the one that lingers
	_, port, _ := net.SplitHostPort(listener.Addr().String())
	return port
}
