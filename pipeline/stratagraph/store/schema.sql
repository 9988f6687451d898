-- `nodes` and `edges` are the public contract. Everything else is private.

-- A file's nodes are one range of ids: file number << 32 | hash of the key, the File itself at 0.
-- Nodes that belong to no file have negative ids.
CREATE TABLE stored_nodes (
    id INTEGER PRIMARY KEY,
    key TEXT NOT NULL,
    kind TEXT NOT NULL,
    name TEXT NOT NULL,
    -- Each of these is its own text, or else the length of the part of the key that spells it.
    own_path,
    own_qualified_name,
    line INTEGER,
    end_line INTEGER,
    language TEXT,
    project TEXT,
    template INTEGER,
    signature TEXT,
    props_tail TEXT NOT NULL,
    -- Columns, and not the view's expressions, so that SQLite can index them for a join.
    path TEXT AS (CASE typeof(own_path) WHEN 'integer' THEN substr(key, 1, own_path) ELSE own_path END),
    qualified_name TEXT AS (
        CASE typeof(own_qualified_name)
            WHEN 'integer' THEN substr(key, own_path + 3, own_qualified_name)
            ELSE own_qualified_name
        END
    )
);

-- The parts of their props that many symbols share. There are few, so none is ever removed.
CREATE TABLE props_templates (
    id INTEGER PRIMARY KEY,
    head TEXT NOT NULL,
    middle TEXT NOT NULL,
    UNIQUE (head, middle)
);

-- `origin` is the step that made an edge, and so the step that replaces it.
-- `variant` lets one pair have two edges of a kind: a function that reads and writes a table.
CREATE TABLE stored_edges (
    src INTEGER NOT NULL,
    kind_code NOT NULL,
    dst INTEGER NOT NULL,
    variant INTEGER NOT NULL,
    line INTEGER,
    props_code NOT NULL,
    origin INTEGER NOT NULL,
    PRIMARY KEY (src, kind_code, dst, variant)
) WITHOUT ROWID;

-- Each view reads one table. For a UNION or a join, SQLite would copy the whole view in every query
-- that counts or has a LEFT JOIN, so CONTAINS and its like are stored although they could be derived.
CREATE VIEW nodes AS
SELECT id, key, kind, name, qualified_name, path, line, end_line, language, project, CAST(coalesce(
    (SELECT head || signature || middle || props_tail FROM props_templates t WHERE t.id = template),
    props_tail
) AS TEXT) AS props
FROM stored_nodes;

-- packing.py gives the two expressions.
CREATE VIEW edges AS SELECT src, $EDGE_KIND AS kind, dst, line, $EDGE_PROPS AS props FROM stored_edges;

CREATE TABLE IF NOT EXISTS meta (key TEXT PRIMARY KEY, value) WITHOUT ROWID;

-- What the source needs to find changes without reading content.
CREATE TABLE stamps (key TEXT PRIMARY KEY, stamp TEXT NOT NULL) WITHOUT ROWID;

CREATE TABLE files (
    path TEXT PRIMARY KEY,
    number INTEGER NOT NULL,
    sha256 TEXT,
    size INTEGER NOT NULL,
    lines INTEGER NOT NULL,
    problem TEXT
) WITHOUT ROWID;

-- The catalog of source files.
CREATE TABLE listings (
    path TEXT NOT NULL,
    number INTEGER PRIMARY KEY,
    family TEXT NOT NULL,
    facts_key TEXT NOT NULL,
    published BLOB NOT NULL,
    mentions TEXT NOT NULL
);

-- The namespaces in each listing's `published`.
CREATE TABLE namespaces (
    number INTEGER NOT NULL,
    namespace TEXT NOT NULL,
    PRIMARY KEY (number, namespace)
) WITHOUT ROWID;

-- The 32-bit keys that each file's evaluation read, sorted by key for each block of files.
CREATE TABLE readers (
    bucket INTEGER NOT NULL,
    block INTEGER NOT NULL,
    keys BLOB NOT NULL,
    places BLOB NOT NULL,
    UNIQUE (bucket, block)
);

-- Those of the files that were evaluated since, which stand in for theirs above.
CREATE TABLE unsorted_reads (number INTEGER PRIMARY KEY, keys BLOB NOT NULL);

-- Why a file was skipped or only partly read, by the layer that found it.
CREATE TABLE problems (
    layer TEXT NOT NULL,
    path TEXT NOT NULL,
    reason TEXT NOT NULL,
    PRIMARY KEY (layer, path)
) WITHOUT ROWID;

-- What a scan gave up on. `step` and `owner` say what replaces a row: the step that noted it, and
-- the file or the binder's key that it ran for, or '' if it runs for the whole repository.
CREATE TABLE gaps (
    step TEXT NOT NULL,
    owner TEXT NOT NULL,
    path TEXT NOT NULL,
    kind TEXT NOT NULL,
    reason TEXT NOT NULL,
    PRIMARY KEY (step, owner, path, kind, reason)
) WITHOUT ROWID;

CREATE TABLE unresolved (
    src INTEGER NOT NULL,
    name TEXT NOT NULL,
    line INTEGER NOT NULL,
    PRIMARY KEY (src, name)
) WITHOUT ROWID;

-- The Parquet files of this generation, and the sorted numbers of the files that each has rows of.
CREATE TABLE segments (
    name TEXT PRIMARY KEY,
    partition TEXT NOT NULL,
    rows INTEGER NOT NULL,
    files BLOB NOT NULL
);

-- What the binder of services knows of who depends on what, as hashes: see binding/increments.py.
CREATE TABLE ledgers (
    ledger INTEGER NOT NULL,
    owner INTEGER NOT NULL,
    entry INTEGER NOT NULL,
    PRIMARY KEY (ledger, owner, entry)
) WITHOUT ROWID;

CREATE INDEX ledgers_by_entry ON ledgers (ledger, entry);

-- The nodes whose row or outgoing edges each recent generation changed.
CREATE TABLE changes (
    generation INTEGER NOT NULL,
    key TEXT NOT NULL,
    PRIMARY KEY (generation, key)
) WITHOUT ROWID;
