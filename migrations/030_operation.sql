-- +goose Up

-- One value under the secret, so that a start with another secret is noticed before anything is written with it.
CREATE TABLE secret_proof (
    single boolean PRIMARY KEY DEFAULT true CHECK (single),
    sealed bytea NOT NULL
);
