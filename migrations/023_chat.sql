-- +goose Up

CREATE TABLE chat_channels (
    workspace_id uuid NOT NULL REFERENCES workspaces ON DELETE CASCADE,
    id           uuid NOT NULL,
    name         text NOT NULL,
    topic        text NOT NULL DEFAULT '',
    private      boolean NOT NULL DEFAULT false,
    archived     boolean NOT NULL DEFAULT false,
    created_by   uuid,
    PRIMARY KEY (workspace_id, id)
);
-- A private channel's name is not unique, or taking it would show that the channel exists.
CREATE UNIQUE INDEX chat_channels_name ON chat_channels (workspace_id, name) WHERE NOT private;
CALL open_to_tenants('chat_channels');
INSERT INTO chat_channels (workspace_id, id, name) SELECT id, gen_random_uuid(), 'general' FROM workspaces;

-- Only private channels have members.
CREATE TABLE chat_members (
    workspace_id uuid NOT NULL,
    channel_id   uuid NOT NULL,
    member_id    uuid NOT NULL,
    PRIMARY KEY (workspace_id, channel_id, member_id),
    FOREIGN KEY (workspace_id, channel_id) REFERENCES chat_channels ON DELETE CASCADE,
    FOREIGN KEY (workspace_id, member_id) REFERENCES members ON DELETE CASCADE
);
CALL open_to_tenants('chat_members');

-- An id holds the time of its message.
CREATE TABLE chat_messages (
    workspace_id  uuid NOT NULL,
    id            uuid NOT NULL,
    channel_id    uuid NOT NULL,
    thread_id     uuid, -- the message that a reply is under
    author_id     uuid NOT NULL,
    credential_id uuid,
    text          text NOT NULL, -- empty for a deleted message that still has replies
    edited        boolean NOT NULL DEFAULT false,
    replies       integer NOT NULL DEFAULT 0,
    PRIMARY KEY (workspace_id, id),
    FOREIGN KEY (workspace_id, channel_id) REFERENCES chat_channels ON DELETE CASCADE
);
CREATE INDEX chat_messages_channel ON chat_messages (workspace_id, channel_id, id);
CREATE INDEX chat_messages_top ON chat_messages (workspace_id, channel_id, id) WHERE thread_id IS NULL;
CREATE INDEX chat_messages_thread ON chat_messages (workspace_id, thread_id, id) WHERE thread_id IS NOT NULL;
CALL open_to_tenants('chat_messages');

-- The posts of search_entries, which have a mark for their title and are found newest first.
CREATE INDEX search_entries_posts ON search_entries (workspace_id, id) WHERE title = '#';
CREATE INDEX search_entries_container_posts ON search_entries (workspace_id, container_id, id) WHERE title = '#';

-- GIN must fetch every match to find the newest, which is slow for a common word. So the latest
-- posts are read first, and GIN is asked only if they hold too few. It runs as the owner for the
-- reason that ranked_search does.
-- +goose StatementBegin
CREATE FUNCTION newest_search(matching tsquery, containers uuid[], before uuid, take integer)
RETURNS uuid[]
LANGUAGE plpgsql STABLE SECURITY DEFINER
SET search_path = public, pg_temp AS $$
DECLARE
    found uuid[];
BEGIN
    EXECUTE format($latest$
        SELECT array(
            SELECT id FROM (
                SELECT id, container_id, words FROM search_entries
                WHERE workspace_id = current_workspace() AND title = '#' AND id < $3 %s ORDER BY id DESC LIMIT 5000
            ) latest WHERE container_id = ANY ($2) AND words @@ $1 ORDER BY id DESC LIMIT $4)
        $latest$, CASE WHEN cardinality(containers) = 1 THEN 'AND container_id = $2[1]' END)
    INTO found USING matching, containers, before, take;
    IF cardinality(found) = take THEN
        RETURN found;
    END IF;
    RETURN array(
        WITH matches AS MATERIALIZED (
            SELECT id FROM search_entries WHERE workspace_id = current_workspace() AND container_id = ANY (containers) AND words @@ matching
        ) SELECT id FROM matches WHERE id < before ORDER BY id DESC LIMIT take);
END $$;
-- +goose StatementEnd
REVOKE ALL ON FUNCTION newest_search FROM PUBLIC;
GRANT EXECUTE ON FUNCTION newest_search TO postern_tenant;
