-- +goose Up

-- A member without a row works from 09:00 to 17:00 UTC, Monday to Friday.
CREATE TABLE profiles (
    workspace_id uuid NOT NULL,
    member_id    uuid NOT NULL,
    time_zone    text NOT NULL,
    work_days    smallint[] NOT NULL, -- Sunday is 0
    work_start   smallint NOT NULL, -- minutes after midnight
    work_end     smallint NOT NULL,
    PRIMARY KEY (workspace_id, member_id),
    FOREIGN KEY (workspace_id, member_id) REFERENCES members ON DELETE CASCADE
);
CALL open_to_tenants('profiles');

-- A single event, a series, or an exception: an occurrence that was changed or cancelled apart from its series.
CREATE TABLE events (
    workspace_id  uuid NOT NULL,
    id            uuid NOT NULL,
    organizer_id  uuid NOT NULL,
    attendee_ids  uuid[] NOT NULL, -- without the organizer
    credential_id uuid, -- the one that made it, if any did
    title         text NOT NULL,
    description   text,
    location      text,
    join_url      text,
    starts_at     timestamptz NOT NULL, -- of the first occurrence. An all-day event runs between midnights in UTC.
    ends_at       timestamptz NOT NULL,
    all_day       boolean NOT NULL,
    time_zone     text NOT NULL,
    busy          boolean NOT NULL,
    rule          text,
    last_day      date, -- null for a series without an end
    series_id     uuid,
    occurrence    date, -- the date of its series that an exception replaces
    is_call       boolean NOT NULL,
    import_key    uuid, -- a digest of the UID in the file
    import_digest uuid, -- and one of what the file said
    import_source text, -- the name of the file's calendar
    version       integer NOT NULL,
    updated_at    timestamptz NOT NULL,
    cancelled_at  timestamptz,
    PRIMARY KEY (workspace_id, id),
    FOREIGN KEY (workspace_id, organizer_id) REFERENCES members ON DELETE CASCADE,
    FOREIGN KEY (workspace_id, series_id) REFERENCES events ON DELETE CASCADE,
    CHECK (ends_at >= starts_at)
);
CREATE UNIQUE INDEX events_exceptions ON events (workspace_id, series_id, occurrence) WHERE series_id IS NOT NULL;
CREATE UNIQUE INDEX events_imported ON events (workspace_id, organizer_id, import_key) WHERE import_key IS NOT NULL;
CREATE INDEX events_cancelled ON events (cancelled_at) WHERE cancelled_at IS NOT NULL;
CALL open_to_tenants('events');

-- The dates on which a series does not follow its rule. Apart from it, so that reading this month's never reads earlier ones.
CREATE TABLE event_skips (
    workspace_id uuid NOT NULL,
    event_id     uuid NOT NULL,
    day          date NOT NULL,
    PRIMARY KEY (workspace_id, event_id, day),
    FOREIGN KEY (workspace_id, event_id) REFERENCES events ON DELETE CASCADE
);
CALL open_to_tenants('event_skips');

-- For each person in an event, a span that holds all its occurrences. Range operators cannot use an index
-- under row security, so overlaps are found by plain comparisons: a brief event, which lasts a day at most,
-- by its start, and any other by its end. Neither way meets what is over.
CREATE TABLE agendas (
    workspace_id uuid NOT NULL,
    event_id     uuid NOT NULL,
    member_id    uuid NOT NULL,
    starts_at    timestamptz NOT NULL,
    ends_at      timestamptz NOT NULL,
    brief        boolean NOT NULL,
    cancelled    boolean NOT NULL,
    PRIMARY KEY (workspace_id, event_id, member_id),
    FOREIGN KEY (workspace_id, event_id) REFERENCES events ON DELETE CASCADE
);
CREATE INDEX agendas_brief ON agendas (workspace_id, member_id, starts_at, event_id) WHERE brief;
CREATE INDEX agendas_long ON agendas (workspace_id, member_id, ends_at, starts_at) WHERE NOT brief;
CALL open_to_tenants('agendas');

CREATE TABLE calendar_feeds (
    workspace_id uuid NOT NULL,
    member_id    uuid NOT NULL,
    hash         bytea NOT NULL UNIQUE,
    sealed       bytea NOT NULL, -- the token, for its member's page
    created_at   timestamptz NOT NULL,
    fetched_at   timestamptz,
    PRIMARY KEY (workspace_id, member_id),
    FOREIGN KEY (workspace_id, member_id) REFERENCES members ON DELETE CASCADE
);
CALL open_to_tenants('calendar_feeds');

CREATE TABLE calls (
    workspace_id    uuid NOT NULL,
    id              uuid NOT NULL,
    organizer_id    uuid NOT NULL,
    participant_ids uuid[] NOT NULL, -- without the organizer
    title           text NOT NULL,
    status          text NOT NULL CHECK (status IN ('SCHEDULED', 'LOGGED', 'CANCELLED')),
    starts_at       timestamptz NOT NULL,
    minutes         integer NOT NULL,
    event_id        uuid,
    record_id       uuid,
    object_id       uuid, -- the record's
    outcome         text NOT NULL,
    notes           text NOT NULL,
    logged_by       uuid,
    credential_id   uuid, -- that logged it or, until then, scheduled it
    version         integer NOT NULL,
    PRIMARY KEY (workspace_id, id),
    FOREIGN KEY (workspace_id, organizer_id) REFERENCES members ON DELETE CASCADE,
    FOREIGN KEY (workspace_id, event_id) REFERENCES events ON DELETE SET NULL (event_id)
);
CREATE UNIQUE INDEX calls_event ON calls (workspace_id, event_id) WHERE event_id IS NOT NULL;
CREATE INDEX calls_record ON calls (workspace_id, record_id, status, starts_at, id) WHERE record_id IS NOT NULL;
CALL open_to_tenants('calls');

-- Each person's calls, in the order that they are listed. A list reads one run of the index for
-- each status and each object that its caller may read, so it never steps over what is hidden.
CREATE TABLE call_lists (
    workspace_id uuid NOT NULL,
    call_id      uuid NOT NULL,
    member_id    uuid NOT NULL,
    object_id    uuid NOT NULL, -- the nil id for a call on no record
    status       text NOT NULL,
    starts_at    timestamptz NOT NULL,
    PRIMARY KEY (workspace_id, call_id, member_id),
    FOREIGN KEY (workspace_id, call_id) REFERENCES calls ON DELETE CASCADE
);
CREATE INDEX call_lists_order ON call_lists (workspace_id, member_id, object_id, status, starts_at, call_id);
CALL open_to_tenants('call_lists');
