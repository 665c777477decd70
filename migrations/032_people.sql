-- +goose Up

-- A name without its case, accents or full-width forms. Latin, Greek, Cyrillic and Armenian capitals are spelt
-- out for a database whose locale knows the case of ASCII alone. Other scripts keep their marks, which make other letters.
CREATE FUNCTION fold_name(written text) RETURNS text LANGUAGE sql IMMUTABLE PARALLEL SAFE
    RETURN normalize(replace(replace(replace(translate(
        lower(regexp_replace(normalize(written, NFKD), '[\u0300-\u036f]', '', 'g')),
        'ØøŁłĐđÐðĦħıÆŒẞÞΑΒΓΔΕΖΗΘΙΚΛΜΝΞΟΠΡΣςΤΥΦΧΨΩАБВГДЕЖЗИКЛМНОПРСТУФХЦЧШЩЪЫЬЭЮЯЂЄЅІЈЉЊЋЏҐ' ||
        'ŊŦƁƂƄƆƇƉƊƋƎƏƐƑƓƔƖƗƘƜƝƟƢƤƦƧƩƬƮƱƲƳƵƷҒҔҖҘҚҜҞҠҢҤҦҨҪҬҮҰҲҴҶҸҺҼҾӀӃӅӇӉӋӍӔӘӠӨӶԱԲԳԴԵԶԷԸԹԺԻԼԽԾԿՀՁՂՃՄՅՆՇՈՉՊՋՌՍՎՏՐՑՒՓՔՕՖ',
        'oollddddhhiæœßþαβγδεζηθικλμνξοπρσστυφχψωабвгдежзиклмнопрстуфхцчшщъыьэюяђєѕіјљњћџґ' ||
        'ŋŧɓƃƅɔƈɖɗƌǝəɛƒɠɣɩɨƙɯɲɵƣƥʀƨʃƭʈʊʋƴƶʒғҕҗҙқҝҟҡңҥҧҩҫҭүұҳҵҷҹһҽҿӏӄӆӈӊӌӎӕәӡөӷաբգդեզէըթժիլխծկհձղճմյնշոչպջռսվտրցւփքօֆ'
    ), 'æ', 'ae'), 'œ', 'oe'), 'ß', 'ss'), NFC);

-- The patterns for LIKE ALL that find each word of what someone typed in a folded text.
CREATE FUNCTION word_patterns(typed text) RETURNS text[] LANGUAGE sql IMMUTABLE PARALLEL SAFE
    RETURN regexp_split_to_array('%' || regexp_replace(regexp_replace(fold_name(typed), '[\\%_]', '\\\&', 'g'), '\s+', '% %', 'g') || '%', ' ');

-- Columns, because row-level security keeps Postgres from searching an index on an expression.
ALTER TABLE members
    ADD folded_name text COLLATE "C" NOT NULL GENERATED ALWAYS AS (fold_name(name)) STORED,
    ADD folded_text text COLLATE "C" NOT NULL GENERATED ALWAYS AS (fold_name(name || ' ' || email)) STORED;
CREATE INDEX members_name ON members (workspace_id, folded_name, id);
CREATE INDEX members_email ON members (email, workspace_id);
CREATE INDEX members_role ON members (role_id, workspace_id);
CREATE INDEX members_removed ON members (workspace_id) WHERE removed_at IS NOT NULL;

-- Ended credentials stay for good, so that history can name them. These keep them out of the way.
CREATE INDEX credentials_unrevoked ON credentials (workspace_id, kind, expires_at) WHERE revoked_at IS NULL;
CREATE INDEX credentials_newest ON credentials (workspace_id, kind, created_at, id);
CREATE INDEX credentials_member ON credentials (member_id, workspace_id, kind, created_at, id);
CREATE INDEX credentials_narrowed ON credentials (role_id, workspace_id) WHERE role_id IS NOT NULL AND revoked_at IS NULL;
CREATE INDEX credential_secrets_shown ON credential_secrets (issued_to, workspace_id);
