package db

import (
	"context"
	"fmt"
	"log/slog"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgxpool"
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
			config := d.direct.Config().ConnConfig
			if d.listenerName != "" {
				config.RuntimeParams["application_name"] = d.listenerName
			}
			return pgx.ConnectConfig(ctx, config)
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

// ListenAt sends every LISTEN to url, which reaches the same database past a pooler. Call it before any begins.
func (d *DB) ListenAt(ctx context.Context, url string) error {
	config, err := poolConfig(url)
	if err != nil {
		return err
	}
	direct, err := pgxpool.NewWithConfig(ctx, config)
	if err != nil {
		return fmt.Errorf("open the direct pool: %w", err)
	}
	d.direct = direct
	return direct.Ping(ctx)
}

// NameListeners sets the application_name of Listen's connections. Call it before any begins.
func (d *DB) NameListeners(name string) { d.listenerName = name }

// ListenPool returns the connections on which LISTEN works.
func (d *DB) ListenPool() *pgxpool.Pool { return d.direct }

// CheckListening sends a notification and waits for it, until ctx ends.
func (d *DB) CheckListening(ctx context.Context) error {
	conn, err := pgx.ConnectConfig(ctx, d.direct.Config().ConnConfig)
	if err != nil {
		return err
	}
	defer func() { _ = conn.Close(ctx) }()
	if _, err := conn.Exec(ctx, `LISTEN postern_check`); err != nil {
		return err
	}
	if _, err := d.pool.Exec(ctx, `NOTIFY postern_check`); err != nil {
		return err
	}
	_, err = conn.WaitForNotification(ctx)
	return err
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
