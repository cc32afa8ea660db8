-- Times are Unix seconds. `tags`, `options`, `evidence` and `settings` hold JSON.

-- The settings that the views need, copied from cfgtui.toml when the project is opened.
CREATE TABLE policy (
    approvals   INTEGER NOT NULL,
    overlap     REAL NOT NULL,
    pass_mark   REAL NOT NULL,
    rubric_hash TEXT NOT NULL
);
INSERT INTO policy VALUES (2, 0.1, 6, '');

-- A video that questions name before its file is imported has a name and nothing else.
CREATE TABLE videos (
    id          INTEGER PRIMARY KEY,
    name        TEXT NOT NULL UNIQUE,
    path        TEXT,  -- relative to the video root
    found_at    TEXT,  -- the absolute path at import, for a project that moves without its videos
    fingerprint TEXT,
    frame_count INTEGER,
    seconds     REAL,
    tags        TEXT NOT NULL DEFAULT '{}'
);

CREATE TABLE frame_indexes (
    video_id INTEGER PRIMARY KEY REFERENCES videos,
    width    INTEGER NOT NULL,
    height   INTEGER NOT NULL,
    seekable INTEGER NOT NULL,
    plain    INTEGER NOT NULL,
    times    BLOB NOT NULL  -- little-endian doubles
);

CREATE TABLE items (
    id           INTEGER PRIMARY KEY,
    kind         TEXT NOT NULL CHECK (kind IN ('question', 'caption')),
    key          TEXT NOT NULL,
    video_id     INTEGER NOT NULL REFERENCES videos,
    revision_id  INTEGER REFERENCES revisions,
    lot          REAL NOT NULL,  -- from 0 to 1, seeded by the key; below `overlap` is the sample
    -- Copies of the view `item_states`, which defines them.
    state        TEXT NOT NULL DEFAULT 'draft',
    deciders     TEXT NOT NULL DEFAULT '',
    second_pass  INTEGER NOT NULL DEFAULT 0,
    flagged      INTEGER NOT NULL DEFAULT 0,
    UNIQUE (kind, key)
);
CREATE INDEX items_in_queues ON items (state, video_id, deciders);
CREATE INDEX items_for_a_second_pass ON items (video_id) WHERE second_pass;
CREATE INDEX items_flagged ON items (video_id) WHERE flagged;
CREATE INDEX items_by_video ON items (video_id, kind);
CREATE INDEX items_by_state ON items (kind, state);
CREATE UNIQUE INDEX one_caption_a_video ON items (video_id) WHERE kind = 'caption';

CREATE TABLE revisions (
    id            INTEGER PRIMARY KEY,
    item_id       INTEGER NOT NULL REFERENCES items,
    text          TEXT NOT NULL,
    task          TEXT,
    options       TEXT,
    answer        TEXT,
    position      INTEGER,  -- of the right option, from 0
    gated         INTEGER,
    false_premise TEXT,
    really        TEXT,
    clip_start    REAL,
    clip_end      REAL,
    tags          TEXT,
    asked_hash    TEXT,           -- of what an answering model sees
    graded_hash   TEXT NOT NULL,  -- of what a judge sees
    source        TEXT NOT NULL CHECK (source IN ('person', 'model', 'import')),
    author        TEXT NOT NULL,
    account       TEXT NOT NULL,
    created_at    REAL NOT NULL
);
CREATE INDEX revisions_by_item ON revisions (item_id);

-- The balanced order of a revision's options, in which everyone now sees them. Verdicts stand.
CREATE TABLE orderings (
    revision_id INTEGER PRIMARY KEY REFERENCES revisions,
    seed        INTEGER NOT NULL,
    options     TEXT NOT NULL,
    position    INTEGER NOT NULL,
    asked_hash  TEXT NOT NULL
);

CREATE TABLE verdicts (
    id          INTEGER PRIMARY KEY,
    item_id     INTEGER NOT NULL REFERENCES items,
    revision_id INTEGER NOT NULL REFERENCES revisions,
    decision    TEXT NOT NULL CHECK (decision IN ('approve', 'reject', 'dispute')),
    reason      TEXT NOT NULL,
    seconds     REAL,
    blind       INTEGER NOT NULL,
    choice      TEXT,
    person      TEXT NOT NULL,
    account     TEXT NOT NULL,
    created_at  REAL NOT NULL
);
CREATE INDEX verdicts_by_item ON verdicts (item_id, person);

-- A verifier's own answer to a closed question, given before they saw the reference.
CREATE TABLE picks (
    revision_id INTEGER NOT NULL REFERENCES revisions,
    person      TEXT NOT NULL,
    choice      TEXT NOT NULL,
    PRIMARY KEY (revision_id, person)
);

-- Who has had a video's items before them, and whether with nothing hidden.
CREATE TABLE sightings (
    person   TEXT NOT NULL,
    video_id INTEGER NOT NULL REFERENCES videos,
    in_full  INTEGER NOT NULL,
    PRIMARY KEY (person, video_id)
);

CREATE TABLE claims (
    video_id INTEGER PRIMARY KEY REFERENCES videos,
    person   TEXT NOT NULL,
    until    REAL NOT NULL
);

CREATE TABLE assignments (
    video_id INTEGER NOT NULL REFERENCES videos,
    queue    TEXT NOT NULL,
    person   TEXT NOT NULL,
    PRIMARY KEY (video_id, queue)
);
CREATE INDEX assignments_by_person ON assignments (person, queue, video_id);

-- A filter's trial of one revision. `easy` is NULL until an open answer is judged.
CREATE TABLE probes (
    revision_id INTEGER NOT NULL REFERENCES revisions,
    handicap    TEXT NOT NULL,
    model       TEXT NOT NULL,
    replies     TEXT NOT NULL,  -- JSON
    finding     TEXT NOT NULL,
    easy        INTEGER,
    created_at  REAL NOT NULL,
    PRIMARY KEY (revision_id, handicap, model)
);

CREATE TABLE events (
    id          INTEGER PRIMARY KEY,
    item_id     INTEGER NOT NULL REFERENCES items,
    revision_id INTEGER NOT NULL REFERENCES revisions,
    kind        TEXT NOT NULL,
    verdict_id  INTEGER REFERENCES verdicts,
    note        TEXT NOT NULL,
    source      TEXT NOT NULL,
    author      TEXT NOT NULL,
    account     TEXT NOT NULL,
    created_at  REAL NOT NULL
);
CREATE INDEX events_by_item ON events (item_id, kind);

CREATE TABLE unsaved_edits (
    person      TEXT NOT NULL,
    video_id    INTEGER NOT NULL REFERENCES videos,
    slot        TEXT NOT NULL,
    revision_id INTEGER REFERENCES revisions,  -- the one that the typing began from
    fields      TEXT NOT NULL,
    typed_at    REAL NOT NULL,
    PRIMARY KEY (person, video_id, slot)
);

CREATE TABLE runs (
    id              INTEGER PRIMARY KEY,
    name            TEXT NOT NULL UNIQUE,
    system          TEXT NOT NULL,
    origin          TEXT NOT NULL CHECK (origin IN ('engine', 'import', 'people')),
    settings        TEXT NOT NULL,
    judge           TEXT,                        -- the judge of record
    judge_overrules INTEGER NOT NULL DEFAULT 0,  -- whether it replaces imported judgments
    without_options INTEGER NOT NULL DEFAULT 0,  -- closed questions are asked as open ones
    created_at      REAL NOT NULL
);

-- What a run must not be scored on, such as what its system was built from: a question or a video.
CREATE TABLE held_out (
    run_id       INTEGER NOT NULL REFERENCES runs,
    question_key TEXT,
    video_id     INTEGER REFERENCES videos,
    reason       TEXT NOT NULL,
    CHECK ((question_key IS NULL) <> (video_id IS NULL))
);
CREATE UNIQUE INDEX held_out_questions ON held_out (run_id, question_key);
CREATE UNIQUE INDEX held_out_videos ON held_out (run_id, video_id);

-- An answer that is redone is superseded, not deleted, since people's marks refer to it.
CREATE TABLE answers (
    id             INTEGER PRIMARY KEY,
    run_id         INTEGER NOT NULL REFERENCES runs,
    question_key   TEXT NOT NULL,
    superseded     INTEGER NOT NULL DEFAULT 0,
    basis          TEXT NOT NULL,  -- see views.sql
    outcome        TEXT NOT NULL,
    raw_reply      TEXT,
    reply          TEXT,  -- without the reasoning before it
    choice         TEXT,
    error          TEXT,
    path           TEXT,  -- how the engine ran the model
    tool_calls     REAL,
    turns          REAL,
    primitive_ops  REAL,
    tokens         REAL,
    input_tokens   REAL,
    output_tokens  REAL,
    cost_usd       REAL,
    seconds        REAL,
    peak_memory_mb REAL,
    tags           TEXT NOT NULL,
    -- What an imported row says of its question; the project's own question comes first.
    video_name     TEXT,
    task_type      TEXT,
    question       TEXT,
    reference      TEXT,
    closed         INTEGER,
    gated          INTEGER,
    created_at     REAL NOT NULL
);
CREATE UNIQUE INDEX one_answer_a_question ON answers (run_id, question_key) WHERE NOT superseded;
CREATE INDEX answers_by_question ON answers (question_key);

-- An agent's steps, as JSON. They are long, so they stay out of the rows that reports scan.
CREATE TABLE traces (
    answer_id INTEGER PRIMARY KEY REFERENCES answers,
    steps     TEXT NOT NULL
);

-- A person's row holds all the marks that stand on the answer; NULL leaves a field to the judge.
CREATE TABLE judgments (
    id           INTEGER PRIMARY KEY,
    answer_id    INTEGER NOT NULL REFERENCES answers,
    basis        TEXT NOT NULL,
    gate_passed  INTEGER,
    correct      INTEGER,
    correctness  REAL,  -- before the gate's zero, as are the next two
    detailedness REAL,
    score        REAL,  -- only where an import gives one figure
    evidence     TEXT NOT NULL,
    invented     TEXT NOT NULL,  -- JSON: the evidence that is not in the caption
    reason       TEXT NOT NULL,
    raw_reply    TEXT,
    failure      TEXT,
    repeat       INTEGER NOT NULL,  -- above 0, it only measures the judge against itself
    blind        INTEGER NOT NULL,  -- a person's, who had not seen which run it was
    source       TEXT NOT NULL CHECK (source IN ('person', 'model', 'import')),
    author       TEXT NOT NULL,
    account      TEXT NOT NULL,
    created_at   REAL NOT NULL
);
CREATE INDEX judgments_by_answer ON judgments (answer_id, source);

-- A person's marks from the blind sample. They measure the judge, and change no result.
CREATE TABLE blind_marks (
    id           INTEGER PRIMARY KEY,
    answer_id    INTEGER NOT NULL REFERENCES answers,
    basis        TEXT NOT NULL,
    gate_passed  INTEGER,
    correct      INTEGER,
    correctness  REAL,
    detailedness REAL,
    person       TEXT NOT NULL,
    account      TEXT NOT NULL,
    created_at   REAL NOT NULL
);
CREATE INDEX blind_marks_by_answer ON blind_marks (answer_id, person);

-- Which of two answers a person prefers. Their latest stands.
CREATE TABLE preferences (
    id         INTEGER PRIMARY KEY,
    first_id   INTEGER NOT NULL REFERENCES answers,
    second_id  INTEGER NOT NULL REFERENCES answers CHECK (first_id < second_id),
    for_second REAL,  -- 0, 0.5 for a tie, or 1; NULL takes it back
    blind      INTEGER NOT NULL,
    person     TEXT NOT NULL,
    account    TEXT NOT NULL,
    created_at REAL NOT NULL
);
CREATE INDEX preferences_by_pair ON preferences (first_id, second_id, person);

-- One offline search for composite tools, and the questions that it read.
CREATE TABLE syntheses (
    id       INTEGER PRIMARY KEY,
    settings TEXT NOT NULL,
    keys     TEXT NOT NULL,  -- JSON
    UNIQUE (settings, keys)
);

CREATE TABLE synthesis_batches (
    synthesis_id INTEGER NOT NULL REFERENCES syntheses,
    number       INTEGER NOT NULL,
    finished     INTEGER NOT NULL,  -- one that failed has cost something too
    tokens       REAL,
    cost_usd     REAL,
    seconds      REAL
);

-- Every candidate, with its fate. Only `enabled` ever changes, so a run pins its tools by id.
CREATE TABLE tools (
    id          INTEGER PRIMARY KEY,
    name        TEXT NOT NULL,
    code        TEXT NOT NULL,
    fate        TEXT NOT NULL CHECK (fate IN ('accepted', 'rejected', 'duplicate')),
    reason      TEXT NOT NULL,
    fingerprint TEXT NOT NULL,
    attempts    INTEGER NOT NULL,
    enabled     INTEGER NOT NULL,
    source      TEXT NOT NULL,
    author      TEXT NOT NULL,
    account     TEXT NOT NULL,
    created_at  REAL NOT NULL
);
CREATE UNIQUE INDEX one_tool_a_name ON tools (name) WHERE enabled;

-- A fine-tuning experiment, with its examples as they were when it began.
CREATE TABLE tunings (
    name   TEXT PRIMARY KEY,
    design TEXT NOT NULL  -- JSON
);

-- What a model said of a video in general terms, for a tuning's control.
CREATE TABLE descriptions (
    tuning   TEXT NOT NULL REFERENCES tunings,
    video_id INTEGER NOT NULL REFERENCES videos,
    text     TEXT NOT NULL,
    PRIMARY KEY (tuning, video_id)
);

-- What the jobs of one command may spend together.
CREATE TABLE budgets (
    id       INTEGER PRIMARY KEY,
    usd      REAL NOT NULL,
    left_usd REAL  -- NULL once a reply of unknown cost has come
);

CREATE TABLE jobs (
    id        INTEGER PRIMARY KEY AUTOINCREMENT,
    kind      TEXT NOT NULL,
    run_id    INTEGER REFERENCES runs,
    video_id  INTEGER REFERENCES videos,
    settings  TEXT NOT NULL,
    keys      TEXT NOT NULL,  -- JSON: what it covers, in its kind's own terms
    budget_id INTEGER REFERENCES budgets,
    account   TEXT NOT NULL,
    state     TEXT NOT NULL DEFAULT 'queued',
    attempts  INTEGER NOT NULL DEFAULT 0,
    total     INTEGER NOT NULL,
    done      INTEGER NOT NULL DEFAULT 0,
    failed    INTEGER NOT NULL DEFAULT 0,
    error     TEXT,
    path      TEXT,
    note      TEXT,  -- such as the latest loss
    seconds   REAL NOT NULL DEFAULT 0,  -- its part of the engine's time, as jobs overlap
    spent_usd REAL
);
CREATE INDEX jobs_by_state ON jobs (account, state);
CREATE INDEX jobs_by_run ON jobs (run_id, kind, video_id);

-- An account's running jobs are leased to its engine.
CREATE TABLE engines (
    account       TEXT PRIMARY KEY,
    host          TEXT NOT NULL,
    pid           INTEGER NOT NULL,
    ray           TEXT,  -- the cluster's address
    lease_until   REAL NOT NULL,
    asked_to_stop INTEGER NOT NULL DEFAULT 0
);

CREATE TRIGGER revisions_are_never_changed BEFORE UPDATE ON revisions
BEGIN SELECT RAISE(ABORT, 'revisions are append-only'); END;
CREATE TRIGGER revisions_are_never_deleted BEFORE DELETE ON revisions
BEGIN SELECT RAISE(ABORT, 'revisions are append-only'); END;

CREATE TRIGGER verdicts_are_never_changed BEFORE UPDATE ON verdicts
BEGIN SELECT RAISE(ABORT, 'verdicts are append-only'); END;
CREATE TRIGGER verdicts_are_never_deleted BEFORE DELETE ON verdicts
BEGIN SELECT RAISE(ABORT, 'verdicts are append-only'); END;

CREATE TRIGGER events_are_never_changed BEFORE UPDATE ON events
BEGIN SELECT RAISE(ABORT, 'events are append-only'); END;
CREATE TRIGGER events_are_never_deleted BEFORE DELETE ON events
BEGIN SELECT RAISE(ABORT, 'events are append-only'); END;

CREATE TRIGGER judgments_are_never_changed BEFORE UPDATE ON judgments
BEGIN SELECT RAISE(ABORT, 'judgments are append-only'); END;
CREATE TRIGGER judgments_are_never_deleted BEFORE DELETE ON judgments
BEGIN SELECT RAISE(ABORT, 'judgments are append-only'); END;

CREATE TRIGGER blind_marks_are_never_changed BEFORE UPDATE ON blind_marks
BEGIN SELECT RAISE(ABORT, 'blind marks are append-only'); END;
CREATE TRIGGER blind_marks_are_never_deleted BEFORE DELETE ON blind_marks
BEGIN SELECT RAISE(ABORT, 'blind marks are append-only'); END;

CREATE TRIGGER preferences_are_never_changed BEFORE UPDATE ON preferences
BEGIN SELECT RAISE(ABORT, 'preferences are append-only'); END;
CREATE TRIGGER preferences_are_never_deleted BEFORE DELETE ON preferences
BEGIN SELECT RAISE(ABORT, 'preferences are append-only'); END;
