package main

import (
	"context"
	"io"
	"net"
	"net/url"
	"sync/atomic"
)

const tripSamplesPerRound = 10

// tripCounter is a TCP proxy in front of Postgres. A round trip begins whenever
// a client speaks after Postgres has, however many statements it then sends.
type tripCounter struct {
	// databaseURL reaches the database through the proxy.
	databaseURL string
	trips       atomic.Int64
	samples     int
}

// countTrips puts a tripCounter in front of a database. It has a cost of its own, so time nothing through it.
func (b *bench) countTrips(ctx context.Context, databaseURL string) (*tripCounter, error) {
	address, err := url.Parse(databaseURL)
	if err != nil {
		return nil, err
	}
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", loopback)
	if err != nil {
		return nil, err
	}
	b.onClose(listener.Close)
	upstream := address.Host
	address.Host = listener.Addr().String()
	counter := &tripCounter{databaseURL: address.String(), samples: 1 + tripSamplesPerRound*b.Rounds}
	go func() {
		for {
			conn, err := listener.Accept()
			if err != nil {
				return
			}
			go counter.relay(ctx, conn, upstream)
		}
	}()
	return counter, nil
}

func (c *tripCounter) relay(ctx context.Context, client net.Conn, upstream string) {
	defer client.Close()
	database, err := new(net.Dialer).DialContext(ctx, "tcp", upstream)
	if err != nil {
		return
	}
	var waiting atomic.Bool // for Postgres to answer
	go func() {
		defer database.Close()
		_, _ = io.Copy(database, io.TeeReader(client, onWrite(func() {
			if !waiting.Swap(true) {
				c.trips.Add(1)
			}
		})))
	}()
	_, _ = io.Copy(client, io.TeeReader(database, onWrite(func() { waiting.Store(false) })))
}

type onWrite func()

func (f onWrite) Write(p []byte) (int, error) {
	f()
	return len(p), nil
}

// perRequest returns the round trips of one of s's requests. It is a median,
// which leaves out the preparing of statements and the polling of workers.
func (c *tripCounter) perRequest(ctx context.Context, s *side) (int, error) {
	samples := make([]int, c.samples)
	for i := range samples {
		before := c.trips.Load()
		if err := s.next(ctx); err != nil {
			return 0, err
		}
		samples[i] = int(c.trips.Load() - before)
	}
	return median(samples), nil
}
