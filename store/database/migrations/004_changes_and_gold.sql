-- One import, bulk edit, drafting request, balance or archiving, or the undoing of one.
CREATE TABLE changes (
    id               INTEGER PRIMARY KEY,
    kind             TEXT NOT NULL,
    description      TEXT NOT NULL,
    undoes           INTEGER REFERENCES changes,
    -- It is 1 only inside a transaction, all of whose writes then belong to the change.
    is_open          INTEGER NOT NULL,
    -- The newest records when it began. Those with higher ids came later.
    last_revision_id INTEGER NOT NULL,
    last_verdict_id  INTEGER NOT NULL,
    last_event_id    INTEGER NOT NULL,
    person           TEXT NOT NULL,
    account          TEXT NOT NULL,
    created_at       REAL NOT NULL
);
CREATE UNIQUE INDEX one_open_change ON changes (is_open) WHERE is_open;

ALTER TABLE revisions ADD COLUMN change_id INTEGER REFERENCES changes;
ALTER TABLE verdicts ADD COLUMN change_id INTEGER REFERENCES changes;
ALTER TABLE events ADD COLUMN change_id INTEGER REFERENCES changes;
ALTER TABLE jobs ADD COLUMN change_id INTEGER REFERENCES changes;
CREATE INDEX revisions_by_change ON revisions (change_id, item_id) WHERE change_id IS NOT NULL;
CREATE INDEX verdicts_by_change ON verdicts (change_id, item_id) WHERE change_id IS NOT NULL;
CREATE INDEX events_by_change ON events (change_id, item_id) WHERE change_id IS NOT NULL;

-- A revision with an anchor asks just what that earlier one did: it has another task or other
-- tags, or it brings the earlier one back. Verdicts, option orders and probes refer to the anchor.
-- So an item's `content_id` is its latest revision, and its `revision_id` is that one's anchor.
ALTER TABLE revisions ADD COLUMN anchor_id INTEGER REFERENCES revisions;
ALTER TABLE items ADD COLUMN content_id INTEGER REFERENCES revisions;
UPDATE items SET content_id = revision_id;

-- 1 is archived. 2 is taken out by undoing its import, under a name that nothing else has.
ALTER TABLE videos ADD COLUMN archived INTEGER NOT NULL DEFAULT 0;
ALTER TABLE runs ADD COLUMN archived INTEGER NOT NULL DEFAULT 0;

-- What rows held before a change overwrote them. Triggers write these tables.
CREATE TABLE earlier_videos (
    change_id   INTEGER NOT NULL REFERENCES changes,
    video_id    INTEGER NOT NULL REFERENCES videos,
    name        TEXT,  -- NULL if the change added it
    path        TEXT,
    found_at    TEXT,
    fingerprint TEXT,
    tags        TEXT,
    archived    INTEGER,
    PRIMARY KEY (change_id, video_id)
) WITHOUT ROWID;
CREATE INDEX earlier_videos_by_video ON earlier_videos (video_id);

CREATE TABLE earlier_runs (
    change_id INTEGER NOT NULL REFERENCES changes,
    run_id    INTEGER NOT NULL REFERENCES runs,
    name      TEXT,  -- NULL if the change added it
    system    TEXT,
    archived  INTEGER,
    PRIMARY KEY (change_id, run_id)
) WITHOUT ROWID;

CREATE TABLE earlier_orderings (
    change_id   INTEGER NOT NULL REFERENCES changes,
    item_id     INTEGER NOT NULL REFERENCES items,
    revision_id INTEGER NOT NULL REFERENCES revisions,
    seed        INTEGER,  -- NULL if the revision had no ordering
    options     TEXT,
    position    INTEGER,
    asked_hash  TEXT,
    PRIMARY KEY (change_id, item_id)
) WITHOUT ROWID;
CREATE INDEX earlier_orderings_by_item ON earlier_orderings (item_id);

CREATE TABLE earlier_answers (
    change_id INTEGER NOT NULL REFERENCES changes,
    answer_id INTEGER NOT NULL REFERENCES answers,
    basis     TEXT NOT NULL,
    outcome   TEXT NOT NULL,
    choice    TEXT,
    options   TEXT,
    PRIMARY KEY (change_id, answer_id)
) WITHOUT ROWID;

-- One of the settings' reasons to reject. `reason` is the free text beside it.
ALTER TABLE verdicts ADD COLUMN category TEXT NOT NULL DEFAULT '';

-- A video can be assigned to several people, each of whom then gives a verdict on all of it.
CREATE TEMP TABLE single_assignments AS SELECT * FROM assignments;
DROP TABLE assignments;
CREATE TABLE assignments (
    video_id INTEGER NOT NULL REFERENCES videos,
    queue    TEXT NOT NULL,
    person   TEXT NOT NULL,
    shared   INTEGER NOT NULL,
    PRIMARY KEY (video_id, queue, person)
);
CREATE INDEX assignments_by_person ON assignments (person, queue, video_id);
INSERT INTO assignments SELECT *, 0 FROM single_assignments;
DROP TABLE single_assignments;

-- A verified question that tests verifiers, while that revision of it is the current one.
CREATE TABLE gold_items (
    item_id     INTEGER PRIMARY KEY REFERENCES items,
    revision_id INTEGER NOT NULL REFERENCES revisions,
    person      TEXT NOT NULL,
    created_at  REAL NOT NULL
);

CREATE TABLE gold_answers (
    id             INTEGER PRIMARY KEY,
    item_id        INTEGER NOT NULL REFERENCES items,
    person         TEXT NOT NULL,
    planted_answer TEXT,  -- the wrong answer that they were shown, if any
    approved       INTEGER NOT NULL,
    note           TEXT NOT NULL,  -- their reason, or their edit
    account        TEXT NOT NULL,
    created_at     REAL NOT NULL,
    UNIQUE (person, item_id)
);

-- The hash of the guidelines that each person last read.
CREATE TABLE guidelines_read (
    person TEXT PRIMARY KEY,
    hash   TEXT NOT NULL
);
