package main

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"
)

// The plain tables are what one would write for these leads and these questions alone:
// one tenant, no row-level security, no history, and an index made for each question.
const plainTables = `
CREATE SCHEMA plain;
CREATE TABLE plain.companies (id int PRIMARY KEY, name text NOT NULL UNIQUE);
CREATE TYPE plain.stage AS ENUM ('lead', 'qualified', 'won', 'lost');
CREATE TABLE plain.leads (
	id int PRIMARY KEY, name text NOT NULL, email text UNIQUE, company_id int, amount numeric, currency text,
	stage plain.stage, tags text[], close_date date, notes text,
	words tsvector GENERATED ALWAYS AS (
		setweight(to_tsvector('simple', name), 'A') || to_tsvector('simple', email || ' ' || translate(email, '.@', '  ') || ' ' || coalesce(notes, ''))
	) STORED
);
CREATE INDEX ON plain.leads (lower(name), id);
CREATE INDEX ON plain.leads (stage, amount DESC NULLS LAST, id DESC);
CREATE INDEX ON plain.leads (amount, id);
CREATE INDEX ON plain.leads (company_id, close_date, id);
CREATE INDEX ON plain.leads (close_date, id);
CREATE INDEX ON plain.leads USING gin (words)`

// These are built after the COPY, as Postern builds its own after an import.
const plainLateIndexes = `
CREATE INDEX ON plain.leads USING gin (name gin_trgm_ops);
CREATE INDEX ON plain.leads USING gin (email gin_trgm_ops);
CREATE INDEX ON plain.leads USING gin (notes gin_trgm_ops);
CREATE INDEX ON plain.leads USING gin (tags)`

// loadPlain makes the plain tables, and returns how long the COPY of the leads took.
func (b *bench) loadPlain(ctx context.Context, pool *pgxpool.Pool, n int) (time.Duration, error) {
	header := []string{"id", "name", "email", "company_id", "amount", "currency", "stage", "tags", "close_date", "notes"}
	file, err := b.leadsFile(n, header, func(serial int, l lead) []string {
		var company, tags string
		if l.company > 0 {
			company = fmt.Sprint(l.company)
		}
		if l.tags != nil {
			tags = "{" + strings.Join(l.tags, ",") + "}"
		}
		return []string{fmt.Sprint(serial), l.name, l.email, company, l.amount, l.currency, l.stage, tags, l.closeDate, l.notes}
	})
	if err != nil {
		return 0, err
	}
	var took time.Duration
	err = pool.AcquireFunc(ctx, func(conn *pgxpool.Conn) error {
		if _, err := conn.Exec(ctx, plainTables); err != nil {
			return err
		}
		companies := pgx.CopyFromSlice(companyCount(n), func(i int) ([]any, error) { return []any{i + 1, companyName(i + 1)}, nil })
		if _, err := conn.CopyFrom(ctx, pgx.Identifier{"plain", "companies"}, []string{"id", "name"}, companies); err != nil {
			return err
		}
		started := time.Now()
		if _, err := conn.Conn().PgConn().CopyFrom(ctx, file, "COPY plain.leads FROM STDIN (FORMAT csv, HEADER)"); err != nil {
			return err
		}
		took = time.Since(started)
		_, err := conn.Exec(ctx, plainLateIndexes)
		return err
	})
	return took, err
}

// question is one call, and the SQL that gives the same answer from the plain tables.
type question struct {
	name            string
	tool, arguments string
	// sql gives a line of the answer in the first column of each row.
	sql []string
	// selective questions have as many answers at every size.
	selective bool
}

const (
	plainColumns = `l.name, l.id, l.email, c.name, l.amount, l.currency, l.stage, l.tags, l.close_date, l.notes`
	byName       = "lower(l.name), l.id"
)

// firstPage asks for 50 leads and their total.
func firstPage(name, rules, sort, where, order string) question {
	attribute, direction, _ := strings.Cut(sort, " ")
	join := "LEFT JOIN"
	if attribute == "company" {
		join = "JOIN" // so that Postgres can start from the companies
	}
	return question{
		name: name, tool: "query",
		arguments: fmt.Sprintf(`{"object":"leads","filters":{"rules":[%s]},"sorts":[{"attribute":%q,"direction":%q}]}`, rules, attribute, direction),
		sql: []string{
			fmt.Sprintf(`SELECT %s FROM plain.leads l %s plain.companies c ON c.id = l.company_id WHERE %s ORDER BY %s LIMIT 50`, plainColumns, join, where, order),
			`SELECT count(*)::text FROM plain.leads l WHERE ` + where,
		},
	}
}

// fewByName is a firstPage that few leads match. Its SQL finds them first, or Postgres may walk the whole index of names.
func fewByName(name, rules, where string) question {
	q := selective(firstPage(name, rules, "name asc", where, byName))
	q.sql[0] = fmt.Sprintf(`SELECT %s FROM (SELECT * FROM plain.leads l WHERE %s OFFSET 0) l
		LEFT JOIN plain.companies c ON c.id = l.company_id ORDER BY %s LIMIT 50`, plainColumns, where, byName)
	return q
}

func filterRule(attribute, operator, value string) string {
	return fmt.Sprintf(`{"attribute":%q,"operator":%q,"value":%q}`, attribute, operator, value)
}

// search asks for the best 20 leads that have a word starting with prefix.
func search(name, prefix string) question {
	return question{
		name: name, tool: "search", arguments: fmt.Sprintf(`{"query":%q,"objects":["leads"]}`, prefix),
		sql: []string{fmt.Sprintf(`SELECT name, id, email, notes FROM plain.leads, to_tsquery('simple', '%s:*') q
			WHERE words @@ q ORDER BY ts_rank(words, q) DESC, length(name), id LIMIT 20`, strings.ToLower(prefix))},
	}
}

func aggregate(name, arguments, sql string) question {
	return question{name: name, tool: "query", arguments: `{"object":"leads","aggregate":` + arguments + `}`, sql: []string{sql}}
}

func selective(q question) question {
	q.selective = true
	return q
}

func questions() []question {
	var email string
	generateLeads(1, func(_ int, l lead) { email, _, _ = strings.Cut(l.email, "@") })
	return []question{
		firstPage("All, by name", "", "name asc", "true", byName),
		firstPage("A stage, by amount", filterRule("stage", "is", "won"), "amount desc", "l.stage = 'won'", "l.amount DESC NULLS LAST, l.id DESC"),
		firstPage("A month, by date", filterRule("close_date", "greater_or_equal", "2026-12-01"), "close_date asc", "l.close_date >= '2026-12-01'", "l.close_date, l.id"),
		firstPage("The largest company, by date", filterRule("company", "is", companyName(1)), "close_date asc", "l.company_id = 1", "l.close_date, l.id"),
		firstPage("All, by company", "", "company asc", "true", "c.name, l.id"),
		firstPage("A common tag, by name", filterRule("tags", "contains", "inbound"), "name asc", "l.tags @> '{inbound}'", byName),
		firstPage("A common part of a name", filterRule("name", "contains", word(5000)), "name asc", "l.name ILIKE '%"+word(5000)+"%'", byName),
		fewByName("The start of an address", filterRule("email", "starts_with", email+"@"), "l.email LIKE '"+email+"@%'"),
		fewByName("The largest amounts", filterRule("amount", "greater_or_equal", fmt.Sprint(rareAmount)), fmt.Sprint("l.amount >= ", rareAmount)),
		fewByName("A rare tag", filterRule("tags", "contains", rareTag), "l.tags @> '{"+rareTag+"}'"),
		fewByName("A rare part of a name", filterRule("name", "contains", rareSurname[2:]), "l.name ILIKE '%"+rareSurname[2:]+"%'"),
		fewByName("A rare part of the notes", filterRule("notes", "contains", rareWord), "l.notes ILIKE '%"+rareWord+"%'"),
		selective(search("Search for a rare surname", rareSurname[:5])),
		selective(search("Search for a rare word", rareWord)),
		search("Search for the commonest surname", word(5000)),
		aggregate("Sum by stage", `{"measure":"sum","attribute":"amount","groupBy":"stage"}`,
			`SELECT sum(n)::text, array_agg(currency), array_agg(total) FROM (
				SELECT stage, currency, count(*) n, sum(amount) total FROM plain.leads GROUP BY 1, 2) parts GROUP BY stage ORDER BY stage`),
		aggregate("Count by month", `{"measure":"count","groupBy":"close_date","bucket":"month"}`,
			`SELECT count(*)::text, date_trunc('month', close_date::timestamp) FROM plain.leads GROUP BY 2 ORDER BY 2 LIMIT 50`),
		aggregate("Count by company", `{"measure":"count","groupBy":"company"}`,
			`SELECT n::text, c.name FROM (SELECT company_id, count(*) n FROM plain.leads GROUP BY 1 ORDER BY 2 DESC LIMIT 50) top
				LEFT JOIN plain.companies c ON c.id = company_id ORDER BY top.n DESC`),
		aggregate("Count by name", `{"measure":"count","groupBy":"name"}`,
			`SELECT count(*)::text, name FROM plain.leads GROUP BY 2 ORDER BY count(*) DESC LIMIT 50`),
	}
}

// askPlain returns the lines of q's answer from the plain tables, in one round trip.
func askPlain(ctx context.Context, pool *pgxpool.Pool, q question) (lines []string, err error) {
	batch := &pgx.Batch{}
	for _, sql := range q.sql {
		batch.Queue(sql).Query(func(rows pgx.Rows) error {
			for rows.Next() {
				lines = append(lines, string(rows.RawValues()[0]))
			}
			return rows.Err()
		})
	}
	err = pool.SendBatch(ctx, batch).Close()
	return lines, err
}
