-- +goose Up

-- A PDF that one credential is filling. Its file is the blob with its id, and then appendix.
CREATE TABLE pdf_sessions (
    workspace_id  uuid NOT NULL REFERENCES workspaces ON DELETE CASCADE,
    id            uuid NOT NULL,
    member_id     uuid NOT NULL,
    credential_id uuid NOT NULL,
    -- Where it came from, until it is signed.
    mailbox_id    uuid,
    file_id       uuid,
    filename      text NOT NULL,
    original_size bigint NOT NULL,
    appendix      bytea NOT NULL, -- one incremental update, with every edit so far
    work          bytea NOT NULL, -- JSON: the fields, the edits and the last request for a signature
    revision      integer NOT NULL,
    state         text NOT NULL CHECK (state IN ('open', 'awaiting_signature', 'signed')),
    lapses_at     timestamptz, -- when the request for a signature does
    spare         boolean NOT NULL, -- it has no edit that has not been exported
    created_at    timestamptz NOT NULL,
    used_at       timestamptz NOT NULL,
    PRIMARY KEY (workspace_id, id),
    FOREIGN KEY (workspace_id, member_id) REFERENCES members,
    FOREIGN KEY (workspace_id, credential_id) REFERENCES credentials,
    FOREIGN KEY (workspace_id, mailbox_id) REFERENCES mailboxes ON DELETE CASCADE
);
CREATE INDEX pdf_sessions_credential ON pdf_sessions (workspace_id, credential_id) WHERE state <> 'signed';
CREATE INDEX pdf_sessions_member ON pdf_sessions (workspace_id, member_id, state);
CREATE INDEX pdf_sessions_mailbox ON pdf_sessions (workspace_id, mailbox_id) WHERE mailbox_id IS NOT NULL;
CALL open_to_tenants('pdf_sessions');

-- However a session goes, its file goes with it.
-- +goose StatementBegin
CREATE FUNCTION erase_pdf() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    DELETE FROM blobs WHERE (workspace_id, id) = (OLD.workspace_id, OLD.id);
    RETURN NULL;
END $$;
-- +goose StatementEnd
CREATE TRIGGER erase_pdf AFTER DELETE ON pdf_sessions FOR EACH ROW EXECUTE FUNCTION erase_pdf();

-- The evidence of a signature, which nothing may change.
CREATE TABLE pdf_signatures (
    workspace_id     uuid NOT NULL,
    session_id       uuid NOT NULL,
    member_id        uuid NOT NULL,
    name             text NOT NULL, -- as typed
    email            text NOT NULL,
    consent          text NOT NULL,
    address          text NOT NULL,
    browser          text NOT NULL,
    signed_at        timestamptz NOT NULL,
    shown_sha256     text NOT NULL,
    signed_sha256    text NOT NULL,
    seal_subject     text NOT NULL,
    seal_fingerprint text NOT NULL,
    self_signed      boolean NOT NULL,
    appendix         bytea NOT NULL, -- follows the file that was shown
    PRIMARY KEY (workspace_id, session_id),
    FOREIGN KEY (workspace_id, session_id) REFERENCES pdf_sessions ON DELETE CASCADE,
    FOREIGN KEY (workspace_id, member_id) REFERENCES members
);
CALL open_to_tenants('pdf_signatures', 'SELECT, INSERT');
