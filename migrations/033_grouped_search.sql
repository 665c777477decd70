-- +goose Up

-- How well an entry matches. A prefix scores in the title only, and no more for starting several words there.
CREATE FUNCTION search_rank(words tsvector, prefixes tsquery, whole_words tsquery) RETURNS double precision LANGUAGE sql IMMUTABLE
RETURN least(ts_rank('{0,0,0,1}', words, prefixes), 0.6) + ts_rank(words, whole_words);

-- +goose StatementBegin
CREATE OR REPLACE FUNCTION ranked_search(matching tsquery, prefixes tsquery, whole_words tsquery, containers uuid[], take integer, skip integer)
RETURNS TABLE (id uuid, container_id uuid, title text, body text)
LANGUAGE plpgsql STABLE SECURITY DEFINER
SET search_path = public, pg_temp AS $$
BEGIN
    RETURN QUERY
    SELECT e.id, e.container_id, e.title, coalesce(e.body, '')
    FROM search_entries e
    WHERE e.workspace_id = current_workspace() AND e.container_id = ANY (containers) AND e.words @@ matching
    ORDER BY search_rank(e.words, prefixes, whole_words) DESC, octet_length(e.title), e.id
    LIMIT take OFFSET skip;
END $$;
-- +goose StatementEnd

-- The words of files' names. GIN keeps no weights, so the other index cannot tell them from those of their text.
CREATE INDEX search_entries_file_names ON search_entries USING gin (ts_filter(words, '{a}')) WHERE get_byte(uuid_send(container_id), 6) >= 240;

-- ranked_search for files, which reads only as many groups of matches as the page needs. Those with every word in
-- their name come first. The settings leave only a bitmap scan, so that each page finds the matches in the same order.
-- +goose StatementBegin
CREATE FUNCTION grouped_search(matching tsquery, prefixes tsquery, whole_words tsquery, containers uuid[], take integer, skip integer, size integer)
RETURNS TABLE (id uuid, container_id uuid, title text, body text, grouped boolean)
LANGUAGE plpgsql STABLE SECURITY DEFINER
SET search_path = public, pg_temp SET enable_seqscan = off SET max_parallel_workers_per_gather = 0 AS $$
BEGIN
    RETURN QUERY
    WITH found AS MATERIALIZED (
        SELECT m.*, (row_number() OVER () - 1) / size AS part FROM (
            SELECT e.* FROM search_entries e
            WHERE get_byte(uuid_send(e.container_id), 6) >= 240 AND ts_filter(e.words, '{a}') @@ matching
                AND (e.workspace_id = (SELECT current_workspace()) AND e.container_id = ANY (containers)) IS TRUE -- IS TRUE keeps the primary key out of the plan
            UNION ALL
            SELECT e.* FROM search_entries e
            WHERE e.words @@ matching
                AND (e.workspace_id = (SELECT current_workspace()) AND e.container_id = ANY (containers)) IS TRUE AND NOT ts_filter(e.words, '{a}') @@ matching
            LIMIT (skip::bigint + take + size - 1) / size * size + 1
        ) m
    )
    SELECT f.id, f.container_id, f.title, coalesce(f.body, ''), EXISTS (SELECT FROM found WHERE part > 0)
    FROM found f
    ORDER BY f.part, search_rank(f.words, prefixes, whole_words) DESC, octet_length(f.title), f.id
    LIMIT take OFFSET skip;
END $$;
-- +goose StatementEnd
REVOKE ALL ON FUNCTION grouped_search FROM PUBLIC;
GRANT EXECUTE ON FUNCTION grouped_search TO postern_tenant;

CREATE INDEX files_pending ON files (workspace_id, id) WHERE content_status = 'pending';

-- For an occurrence that was imported without its series, the import_key that the series would have.
ALTER TABLE events ADD import_series uuid;
