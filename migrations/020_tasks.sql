-- +goose Up

CREATE TABLE task_projects (
    workspace_id uuid NOT NULL REFERENCES workspaces ON DELETE CASCADE,
    id           uuid NOT NULL,
    name         text NOT NULL,
    folded_name  text COLLATE "C" NOT NULL,
    archived     boolean NOT NULL DEFAULT false,
    PRIMARY KEY (workspace_id, id),
    UNIQUE (workspace_id, folded_name)
);
CREATE INDEX task_projects_listed ON task_projects (workspace_id, archived, folded_name);
CALL open_to_tenants('task_projects');

CREATE TABLE tasks (
    workspace_id uuid NOT NULL REFERENCES workspaces ON DELETE CASCADE,
    id           uuid NOT NULL,
    project_id   uuid,
    assignee_id  uuid,
    creator_id   uuid, -- null for the operator
    title        text NOT NULL,
    description  text NOT NULL,
    priority     smallint NOT NULL CHECK (priority BETWEEN 0 AND 3), -- 3 is urgent
    due_at       timestamptz, -- midnight in UTC, for a date alone
    due_timed    boolean NOT NULL,
    completed_at timestamptz,
    comments     integer NOT NULL DEFAULT 0,
    version      integer NOT NULL,
    created_at   timestamptz NOT NULL,
    updated_at   timestamptz NOT NULL,
    -- The order of every list, as one number that row-level security lets an index compare. Below 2^50
    -- are the open tasks, by due date and then priority. Above are the completed ones, latest first.
    place bigint NOT NULL GENERATED ALWAYS AS (CASE
        WHEN completed_at IS NOT NULL THEN (1::bigint << 60) - (extract(epoch FROM completed_at - timestamptz 'epoch') * 1000000)::bigint
        ELSE coalesce(extract(epoch FROM due_at - timestamptz 'epoch')::bigint + CASE WHEN due_timed THEN 0 ELSE 86399 END, 1::bigint << 40) * 4 + 3 - priority
    END) STORED,
    PRIMARY KEY (workspace_id, id),
    FOREIGN KEY (workspace_id, project_id) REFERENCES task_projects,
    FOREIGN KEY (workspace_id, assignee_id) REFERENCES members
);
CREATE INDEX tasks_all ON tasks (workspace_id, place, id);
CREATE INDEX tasks_project ON tasks (workspace_id, project_id, place, id);
CREATE INDEX tasks_assignee ON tasks (workspace_id, assignee_id, place, id);
CREATE INDEX tasks_project_assignee ON tasks (workspace_id, project_id, assignee_id, place, id);
CALL open_to_tenants('tasks');

-- A task's story: its creation (after), its changes (before and after) and its comments.
CREATE TABLE task_entries (
    workspace_id  uuid NOT NULL,
    task_id       uuid NOT NULL,
    id            uuid NOT NULL,
    at            timestamptz NOT NULL,
    member_id     uuid,
    credential_id uuid,
    comment       text,
    before        jsonb,
    after         jsonb,
    PRIMARY KEY (workspace_id, task_id, id),
    FOREIGN KEY (workspace_id, task_id) REFERENCES tasks ON DELETE CASCADE,
    CHECK ((comment IS NULL) <> (after IS NULL))
);
CALL open_to_tenants('task_entries');

-- Every match, unranked. It runs as the owner for the reason that ranked_search does.
-- +goose StatementBegin
CREATE FUNCTION matching_entries(matching tsquery, container uuid) RETURNS SETOF uuid
LANGUAGE plpgsql STABLE SECURITY DEFINER
SET search_path = public, pg_temp AS $$
BEGIN
    RETURN QUERY SELECT id FROM search_entries WHERE workspace_id = current_workspace() AND container_id = container AND words @@ matching;
END $$;
-- +goose StatementEnd
REVOKE ALL ON FUNCTION matching_entries FROM PUBLIC;
GRANT EXECUTE ON FUNCTION matching_entries TO postern_tenant;
