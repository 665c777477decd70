package db

import (
	"context"
	"log/slog"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgxlisten"
)

const relistenAfter = time.Second

// Subscriber hears one channel of notifications. Its functions must not block.
type Subscriber struct {
	Channel  string
	Notified func(payload string)
	// Connected is called each time listening begins. What was sent before then is lost.
	Connected func()
}

// Listen serves s until ctx ends, on one connection outside the pool, which it replaces when it is lost.
func (d *DB) Listen(ctx context.Context, log *slog.Logger, s Subscriber) {
	listener := pgxlisten.Listener{
		Connect: func(ctx context.Context) (*pgx.Conn, error) {
			return pgx.ConnectConfig(ctx, d.pool.Config().ConnConfig)
		},
		LogError: func(ctx context.Context, err error) {
			if ctx.Err() == nil {
				log.WarnContext(ctx, "not listening to the database", "channel", s.Channel, "error", err)
			}
		},
		ReconnectDelay: relistenAfter,
	}
	listener.Handle(s.Channel, subscription{s})
	_ = listener.Listen(ctx) // its only error is ctx's
}

type subscription struct{ Subscriber }

func (s subscription) HandleNotification(_ context.Context, n *pgconn.Notification, _ *pgx.Conn) error {
	s.Notified(n.Payload)
	return nil
}

func (s subscription) HandleBacklog(context.Context, string, *pgx.Conn) error {
	s.Connected()
	return nil
}
