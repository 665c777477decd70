package server

import (
	"context"
	"fmt"
	"net"
	"net/http"
	"strconv"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"github.com/postern-mcp/postern/internal/base/db"
	"github.com/postern-mcp/postern/internal/tenant/audit"
	"github.com/postern-mcp/postern/jobs"
)

const scrapeTimeout = 5 * time.Second

// metrics is nil without POSTERN_METRICS_ADDR, and then counts nothing. No label names a workspace or a person.
type metrics struct {
	registry        *prometheus.Registry
	requests, calls *prometheus.HistogramVec
}

func newMetrics(database *db.DB) *metrics {
	registry := prometheus.NewRegistry()
	registry.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}), queueCollector{database})
	made, buckets := promauto.With(registry), prometheus.ExponentialBuckets(0.001, 4, 9)

	_, pool := database.Drivers()
	made.NewGaugeFunc(prometheus.GaugeOpts{Name: "postern_database_connections_used", Help: "Connections of the pool that are in use."},
		func() float64 { return float64(pool.Stat().AcquiredConns()) })
	made.NewCounterFunc(prometheus.CounterOpts{Name: "postern_database_wait_seconds_total", Help: "Time spent waiting for a free connection."},
		func() float64 { return pool.Stat().EmptyAcquireWaitTime().Seconds() })
	return &metrics{
		registry: registry,
		requests: made.NewHistogramVec(prometheus.HistogramOpts{Name: "postern_request_seconds", Help: "HTTP requests.", Buckets: buckets}, []string{"route", "status"}),
		calls:    made.NewHistogramVec(prometheus.HistogramOpts{Name: "postern_tool_call_seconds", Help: "Tool calls.", Buckets: buckets}, []string{"tool", "outcome"}),
	}
}

func (m *metrics) observeRequest(route string, status int, took time.Duration) {
	if m != nil {
		m.requests.WithLabelValues(route, strconv.Itoa(status)).Observe(took.Seconds())
	}
}

func (m *metrics) observeCall(tool string, outcome audit.Outcome, took time.Duration) {
	if m != nil {
		m.calls.WithLabelValues(tool, string(outcome)).Observe(took.Seconds())
	}
}

// serveMetrics listens on POSTERN_METRICS_ADDR, if it is set, until ctx ends.
func (s *Server) serveMetrics(ctx context.Context) error {
	if s.Config.MetricsAddr == "" {
		return nil
	}
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", s.Config.MetricsAddr)
	if err != nil {
		return fmt.Errorf("POSTERN_METRICS_ADDR: %w", err)
	}
	s.Config.MetricsAddr, s.metrics = listener.Addr().String(), newMetrics(s.DB)
	routes := http.NewServeMux()
	// The rest is most wanted when the database is away.
	routes.Handle("GET /metrics", promhttp.HandlerFor(s.metrics.registry, promhttp.HandlerOpts{ErrorHandling: promhttp.ContinueOnError}))
	server := &http.Server{Handler: routes, ReadHeaderTimeout: headerTimeout}
	context.AfterFunc(ctx, func() { _ = server.Close() })
	go func() { _ = server.Serve(listener) }() // it ends only by being closed
	return nil
}

var (
	queuedJobs = prometheus.NewDesc("postern_jobs", "Jobs of all replicas that have not completed.", []string{"queue", "state"}, nil)
	queueDelay = prometheus.NewDesc("postern_job_delay_seconds", "How long the oldest job that is due has waited.", []string{"queue"}, nil)
)

type queueCollector struct{ db *db.DB }

func (queueCollector) Describe(to chan<- *prometheus.Desc) {
	to <- queuedJobs
	to <- queueDelay
}

func (q queueCollector) Collect(to chan<- prometheus.Metric) {
	ctx, cancel := context.WithTimeout(context.Background(), scrapeTimeout)
	defer cancel()
	report, err := jobs.ReadReport(ctx, q.db)
	if err != nil {
		to <- prometheus.NewInvalidMetric(queuedJobs, err)
	}
	for _, depth := range report.Queues {
		states := map[string]int{"waiting": depth.Waiting, "running": depth.Running, "later": depth.Later, "retry": depth.Retry, "given_up": depth.GivenUp}
		for state, count := range states {
			to <- prometheus.MustNewConstMetric(queuedJobs, prometheus.GaugeValue, float64(count), depth.Queue, state)
		}
		var delay time.Duration
		if depth.WaitingSince != nil {
			delay = time.Since(*depth.WaitingSince)
		}
		to <- prometheus.MustNewConstMetric(queueDelay, prometheus.GaugeValue, delay.Seconds(), depth.Queue)
	}
}
