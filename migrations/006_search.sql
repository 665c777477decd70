-- +goose Up

CREATE TABLE search_entries (
    workspace_id uuid NOT NULL,
    id           uuid NOT NULL,
    container_id uuid NOT NULL, -- what decides who may see the entry, such as a record's object
    title        text NOT NULL,
    words        tsvector NOT NULL,
    body         text,
    PRIMARY KEY (workspace_id, id)
);
CREATE INDEX search_entries_words ON search_entries USING gin (words);
CALL open_to_tenants('search_entries');

-- Under row-level security Postgres will not use a GIN index, because @@ is not
-- leakproof. This runs as the owner instead, and applies the policy's condition itself.
-- +goose StatementBegin
CREATE FUNCTION ranked_search(matching tsquery, prefixes tsquery, whole_words tsquery, containers uuid[], take integer, skip integer)
RETURNS TABLE (id uuid, container_id uuid, title text, body text)
LANGUAGE plpgsql STABLE SECURITY DEFINER
SET search_path = public, pg_temp AS $$
BEGIN
    RETURN QUERY
    SELECT e.id, e.container_id, e.title, coalesce(e.body, '')
    FROM search_entries e
    WHERE e.workspace_id = current_workspace() AND e.container_id = ANY (containers) AND e.words @@ matching
    -- A prefix scores in the title only, and no more for starting several words there.
    ORDER BY least(ts_rank('{0,0,0,1}', e.words, prefixes), 0.6) + ts_rank(e.words, whole_words) DESC, octet_length(e.title), e.id
    LIMIT take OFFSET skip;
END $$;
-- +goose StatementEnd
REVOKE ALL ON FUNCTION ranked_search FROM PUBLIC;
GRANT EXECUTE ON FUNCTION ranked_search TO postern_tenant;
