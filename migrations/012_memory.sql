-- +goose Up

-- What a person has written or accepted. A page is the entries that share kind, subject_id and topic.
CREATE TABLE memory_entries (
    workspace_id  uuid NOT NULL REFERENCES workspaces ON DELETE CASCADE,
    id            uuid NOT NULL,
    kind          text NOT NULL CHECK (kind IN ('workspace', 'member', 'record', 'topic')),
    subject_id    uuid NOT NULL, -- the member or the record, else the nil id
    topic         text NOT NULL, -- as in its reference, else empty
    topic_name    text NOT NULL,
    text          text NOT NULL,
    version       integer NOT NULL,
    updated_at    timestamptz NOT NULL,
    updated_by    uuid, -- null for the operator
    credential_id uuid, -- the one that proposed it, if any did
    PRIMARY KEY (workspace_id, id)
);
CREATE INDEX memory_entries_page ON memory_entries (workspace_id, kind, subject_id, topic, id);
CALL open_to_tenants('memory_entries');

-- Kept apart from the entries, so that no query for a client can meet one. A decision deletes the row.
CREATE TABLE memory_proposals (
    workspace_id  uuid NOT NULL REFERENCES workspaces ON DELETE CASCADE,
    id            uuid NOT NULL,
    member_id     uuid NOT NULL,
    credential_id uuid NOT NULL,
    record_id     uuid,
    learning      text NOT NULL,
    evidence      text NOT NULL, -- empty if its member withheld it on passing it on
    sources       uuid[] NOT NULL, -- the objects that the proposer could read, and so may have quoted
    passed_on     boolean NOT NULL DEFAULT false,
    created_at    timestamptz NOT NULL,
    expires_at    timestamptz NOT NULL,
    PRIMARY KEY (workspace_id, id),
    FOREIGN KEY (workspace_id, member_id) REFERENCES members,
    FOREIGN KEY (workspace_id, credential_id) REFERENCES credentials ON DELETE CASCADE
);
CREATE INDEX memory_proposals_member ON memory_proposals (workspace_id, member_id);
CALL open_to_tenants('memory_proposals');
