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
