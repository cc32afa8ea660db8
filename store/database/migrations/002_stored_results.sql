-- A copy of the view `results`, without the texts. The triggers in triggers.sql write it in the
-- transaction that changes a result. A run's rows lie together, in the order of their keys.
CREATE TABLE stored_results (
    run_id         INTEGER NOT NULL,
    question_key   TEXT NOT NULL,
    answer_id      INTEGER NOT NULL,
    video_name     TEXT,
    task_type      TEXT,
    question_state TEXT,
    status         TEXT NOT NULL,
    outcome        TEXT NOT NULL,
    closed         INTEGER,
    gated          INTEGER,
    correct        INTEGER,
    gate_passed    INTEGER,
    score          REAL,
    correctness    REAL,
    detailedness   REAL,
    tool_calls     REAL,
    turns          REAL,
    primitive_ops  REAL,
    tokens         REAL,
    input_tokens   REAL,
    output_tokens  REAL,
    cost_usd       REAL,
    seconds        REAL,
    peak_memory_mb REAL,
    reply_words    INTEGER,
    judged_by      TEXT,
    judged_correct INTEGER,
    marked_by      TEXT,
    marked_blind   INTEGER,
    path           TEXT,
    tags           TEXT,
    PRIMARY KEY (run_id, question_key)
) WITHOUT ROWID;

-- The dashboard counts every run's results from this index alone.
CREATE INDEX stored_results_by_outcome
ON stored_results (run_id, task_type, status, closed, correct, score, outcome);

-- It rises whenever one of the run's stored results is written, so that readers can cache them.
ALTER TABLE runs ADD COLUMN results_version INTEGER NOT NULL DEFAULT 0;

-- It is 1 only inside the transaction of an import, which stores all its results at the end.
ALTER TABLE runs ADD COLUMN importing INTEGER NOT NULL DEFAULT 0;

-- A queued job is not started before this time, as when its server has asked for a pause.
ALTER TABLE jobs ADD COLUMN not_before REAL;

-- What may have changed the results of one kind of job, such as a parameter that a server refused.
-- A run keeps its warnings. Those of work without a run last until the account's next request.
CREATE TABLE model_warnings (
    account TEXT NOT NULL,
    kind    TEXT NOT NULL,
    run_id  INTEGER REFERENCES runs,
    warning TEXT NOT NULL,
    results INTEGER NOT NULL  -- how many results it applies to
);

-- JSON: the options that an imported reply was read against, as a file may have its own order.
ALTER TABLE answers ADD COLUMN options TEXT;

-- The hash of `reply` while `reparse` has made it differ from the first reading. See views.sql.
ALTER TABLE answers ADD COLUMN reparsed_hash TEXT;

-- What an answer held before `reparse` changed it. The answer keeps its id, and so its marks.
CREATE TABLE earlier_readings (
    answer_id  INTEGER NOT NULL REFERENCES answers,
    batch      INTEGER NOT NULL,  -- rises with each use of `reparse`
    outcome    TEXT NOT NULL,
    reply      TEXT,
    choice     TEXT,
    account    TEXT NOT NULL,
    created_at REAL NOT NULL,
    PRIMARY KEY (answer_id, batch)
);
CREATE TRIGGER earlier_readings_are_never_changed BEFORE UPDATE ON earlier_readings
BEGIN SELECT RAISE(ABORT, 'earlier readings are append-only'); END;
CREATE TRIGGER earlier_readings_are_never_deleted BEFORE DELETE ON earlier_readings
BEGIN SELECT RAISE(ABORT, 'earlier readings are append-only'); END;
