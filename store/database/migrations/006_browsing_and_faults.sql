-- With these, the table of items shows its first rows in any order without reading the rest.
CREATE INDEX revisions_by_task ON revisions (task);
CREATE INDEX revisions_by_opening ON revisions (lower(substr(text, 1, 24)));

-- A search of the items that someone has named.
CREATE TABLE saved_views (
    name   TEXT PRIMARY KEY,
    search TEXT NOT NULL
);

-- Why an answer is wrong. The latest label by a person stands, or else the latest by a model.
CREATE TABLE failure_labels (
    id         INTEGER PRIMARY KEY,
    answer_id  INTEGER NOT NULL REFERENCES answers,
    basis      TEXT NOT NULL,  -- as for a person's mark; see views.sql
    mode       TEXT NOT NULL,  -- one of the settings' failure modes, or '' for none
    note       TEXT NOT NULL,
    source     TEXT NOT NULL CHECK (source IN ('person', 'model')),
    author     TEXT NOT NULL,
    account    TEXT NOT NULL,
    created_at REAL NOT NULL
);
CREATE INDEX failure_labels_by_answer ON failure_labels (answer_id);

-- A mark that was made elsewhere may have one score, in place of correctness and detailedness.
ALTER TABLE blind_marks ADD COLUMN score REAL;

-- What a person found on looking at a question in the queue of suspects.
CREATE TABLE suspect_checks (
    id            INTEGER PRIMARY KEY,
    item_id       INTEGER NOT NULL REFERENCES items,
    question_hash TEXT NOT NULL,     -- of the question as they left it
    evidence      TEXT NOT NULL,     -- JSON: the votes and signs that it had then
    score         REAL NOT NULL,
    sampled       INTEGER NOT NULL,  -- it was drawn at random, and not for its score
    faulty        INTEGER NOT NULL,
    person        TEXT NOT NULL,
    account       TEXT NOT NULL,
    created_at    REAL NOT NULL
);

-- What a model makes of a suspect question, from the video and the caption.
CREATE TABLE second_opinions (
    item_id       INTEGER NOT NULL REFERENCES items,
    model         TEXT NOT NULL,
    question_hash TEXT NOT NULL,
    faulty        INTEGER NOT NULL,
    answer        TEXT,
    reason        TEXT NOT NULL,
    created_at    REAL NOT NULL,
    PRIMARY KEY (item_id, model)
);

-- Whether an answer denies the premise of a question that is not gated. The latest stands.
CREATE TABLE premise_denials (
    id         INTEGER PRIMARY KEY,
    answer_id  INTEGER NOT NULL REFERENCES answers,
    judge      TEXT NOT NULL,
    denied     INTEGER NOT NULL,
    created_at REAL NOT NULL
);
CREATE INDEX premise_denials_by_answer ON premise_denials (answer_id);
