BEGIN TRANSACTION;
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
, options TEXT, reparsed_hash TEXT);
INSERT INTO "answers" VALUES(1,1,'closed',0,'7355adb700215ab1:50b7b98a80ed5c81:','answered','Something.','Something.','My left hand.',NULL,NULL,NULL,NULL,NULL,100.0,NULL,NULL,NULL,NULL,NULL,'{}',NULL,NULL,NULL,NULL,NULL,NULL,1.79821360606245851513e+09,NULL,NULL);
INSERT INTO "answers" VALUES(2,1,'gated',0,'2371fbcc2cd10fff:50b7b98a80ed5c81:','answered','Said by a.','Said by a.',NULL,NULL,NULL,NULL,NULL,NULL,60.0,NULL,NULL,NULL,NULL,NULL,'{}',NULL,NULL,NULL,NULL,NULL,NULL,1.79821360606651782986e+09,NULL,NULL);
INSERT INTO "answers" VALUES(3,1,'open',0,'eb0606959eff65ed:50b7b98a80ed5c81:','answered','Said by a.','Said by a.',NULL,NULL,NULL,NULL,NULL,NULL,60.0,NULL,NULL,NULL,NULL,NULL,'{}',NULL,NULL,NULL,NULL,NULL,NULL,1.79821360608260345454e+09,NULL,NULL);
INSERT INTO "answers" VALUES(4,1,'other',0,'5382c7a57626d087:deaa9225789101d9:','answered','Said by a.','Said by a.',NULL,NULL,NULL,NULL,NULL,NULL,60.0,NULL,NULL,NULL,NULL,NULL,'{}',NULL,NULL,NULL,NULL,NULL,NULL,1.79821360609064245222e+09,NULL,NULL);
INSERT INTO "answers" VALUES(5,2,'closed',0,'7355adb700215ab1:50b7b98a80ed5c81:','answered','Something.','Something.','My right hand.',NULL,NULL,NULL,NULL,NULL,100.0,NULL,NULL,NULL,NULL,NULL,'{}',NULL,NULL,NULL,NULL,NULL,NULL,1.79821360610228443144e+09,NULL,NULL);
INSERT INTO "answers" VALUES(6,2,'gated',0,'2371fbcc2cd10fff:50b7b98a80ed5c81:','answered','Said by b.','Said by b.',NULL,NULL,NULL,NULL,NULL,NULL,160.0,NULL,NULL,NULL,NULL,NULL,'{}',NULL,NULL,NULL,NULL,NULL,NULL,1.79821360610657167431e+09,NULL,NULL);
INSERT INTO "answers" VALUES(7,2,'open',0,'eb0606959eff65ed:50b7b98a80ed5c81:','answered','Said by b.','Said by b.',NULL,NULL,NULL,NULL,NULL,NULL,160.0,NULL,NULL,NULL,NULL,NULL,'{}',NULL,NULL,NULL,NULL,NULL,NULL,1.79821360611869311327e+09,NULL,NULL);
INSERT INTO "answers" VALUES(8,2,'other',0,'5382c7a57626d087:deaa9225789101d9:','answered','Said by b.','Said by b.',NULL,NULL,NULL,NULL,NULL,NULL,160.0,NULL,NULL,NULL,NULL,NULL,'{}',NULL,NULL,NULL,NULL,NULL,NULL,1.79821360612665963178e+09,NULL,NULL);
INSERT INTO "answers" VALUES(9,3,'open',0,'','answered','So.','So.',NULL,NULL,NULL,1.0,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,'{}',NULL,NULL,NULL,NULL,1,0,1.79821360629284906391e+09,NULL,NULL);
CREATE TABLE assignments (
    video_id INTEGER NOT NULL REFERENCES videos,
    queue    TEXT NOT NULL,
    person   TEXT NOT NULL,
    shared   INTEGER NOT NULL,
    PRIMARY KEY (video_id, queue, person)
);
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
INSERT INTO "blind_marks" VALUES(1,2,'a4b26d2853c447aa:07e5e74efaa32f3e:',0,NULL,5.0,5.0,'third','lab',1.79821360616642785075e+09);
CREATE TABLE budgets (
    id       INTEGER PRIMARY KEY,
    usd      REAL NOT NULL,
    left_usd REAL  -- NULL once a reply of unknown cost has come
);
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
INSERT INTO "changes" VALUES(1,'bulk','set tag.level=easy (task FAU)',NULL,0,7,5,2,'lead','lab',1.79869631704202103611e+09);
INSERT INTO "changes" VALUES(2,'bulk','replace ''jug'' with ''can'' (all items)',NULL,0,8,5,3,'lead','lab',1.79869631771823430062e+09);
INSERT INTO "changes" VALUES(3,'undo','undo change 2: replace ''jug'' with ''can'' (all items)',2,0,11,5,3,'lead','lab',1.79869631835447359082e+09);
INSERT INTO "changes" VALUES(4,'bulk','archive (task GI)',NULL,0,14,5,6,'lead','lab',1.79869631913068246838e+09);
INSERT INTO "changes" VALUES(5,'import','import videos tip_slabs.mp4',NULL,0,14,5,7,'lead','lab',1.79869760036669635769e+09);
INSERT INTO "changes" VALUES(6,'videos','cut tipping from tip_slabs',NULL,0,14,5,7,'lead','lab',1.7986976018321809769e+09);
CREATE TABLE claims (
    video_id INTEGER PRIMARY KEY REFERENCES videos,
    person   TEXT NOT NULL,
    until    REAL NOT NULL
);
CREATE TABLE descriptions (
    tuning   TEXT NOT NULL REFERENCES tunings,
    video_id INTEGER NOT NULL REFERENCES videos,
    text     TEXT NOT NULL,
    PRIMARY KEY (tuning, video_id)
);
CREATE TABLE earlier_answers (
    change_id INTEGER NOT NULL REFERENCES changes,
    answer_id INTEGER NOT NULL REFERENCES answers,
    basis     TEXT NOT NULL,
    outcome   TEXT NOT NULL,
    choice    TEXT,
    options   TEXT,
    PRIMARY KEY (change_id, answer_id)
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
CREATE TABLE earlier_runs (
    change_id INTEGER NOT NULL REFERENCES changes,
    run_id    INTEGER NOT NULL REFERENCES runs,
    name      TEXT,  -- NULL if the change added it
    system    TEXT,
    archived  INTEGER,
    PRIMARY KEY (change_id, run_id)
) WITHOUT ROWID;
CREATE TABLE earlier_videos (
    change_id   INTEGER NOT NULL REFERENCES changes,
    video_id    INTEGER NOT NULL REFERENCES videos,
    name        TEXT,  -- NULL if the change added it
    path        TEXT,
    found_at    TEXT,
    fingerprint TEXT,
    tags        TEXT,
    archived    INTEGER, frame_count INTEGER, seconds REAL, recording_id INTEGER REFERENCES videos, recording_start REAL,
    PRIMARY KEY (change_id, video_id)
) WITHOUT ROWID;
INSERT INTO "earlier_videos" VALUES(5,3,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "earlier_videos" VALUES(6,4,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL);
CREATE TABLE engines (
    account       TEXT PRIMARY KEY,
    host          TEXT NOT NULL,
    pid           INTEGER NOT NULL,
    ray           TEXT,  -- the cluster's address
    lease_until   REAL NOT NULL,
    asked_to_stop INTEGER NOT NULL DEFAULT 0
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
, change_id INTEGER REFERENCES changes);
INSERT INTO "events" VALUES(1,3,7,'spanned',NULL,'[0.4, 0.8]','person','first','lab',1.79821360604628586771e+09,NULL);
INSERT INTO "events" VALUES(2,1,1,'balanced',NULL,'seed 0','import','balance','lab',1.79821360605148673058e+09,NULL);
INSERT INTO "events" VALUES(3,1,1,'relabelled',NULL,'','person','lead','lab',1.79869631704703259464e+09,1);
INSERT INTO "events" VALUES(4,1,9,'undone',NULL,'2','person','lead','lab',1.79869631835520958898e+09,3);
INSERT INTO "events" VALUES(5,3,10,'undone',NULL,'2','person','lead','lab',1.79869631835520958898e+09,3);
INSERT INTO "events" VALUES(6,5,11,'undone',NULL,'2','person','lead','lab',1.79869631835520958898e+09,3);
INSERT INTO "events" VALUES(7,4,4,'archived',NULL,'','person','lead','lab',1.79869631913129854198e+09,4);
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
INSERT INTO "failure_labels" VALUES(1,1,'c2018e585486ceba:07e5e74efaa32f3e:','too vague','Scripted.','person','first','lab',1.79870110813435935969e+09);
CREATE TABLE frame_indexes (
    video_id INTEGER PRIMARY KEY REFERENCES videos,
    width    INTEGER NOT NULL,
    height   INTEGER NOT NULL,
    seekable INTEGER NOT NULL,
    plain    INTEGER NOT NULL,
    times    BLOB NOT NULL  -- little-endian doubles
);
INSERT INTO "frame_indexes" VALUES(1,128,64,1,1,X'00000000000000007B14AE47E17AA43F7B14AE47E17AB43FB81E85EB51B8BE3F7B14AE47E17AC43F9A9999999999C93FB81E85EB51B8CE3FEC51B81E85EBD13F7B14AE47E17AD43F0AD7A3703D0AD73F9A9999999999D93F295C8FC2F528DC3FB81E85EB51B8DE3FA4703D0AD7A3E03FEC51B81E85EBE13F333333333333E33F7B14AE47E17AE43FC3F5285C8FC2E53F0AD7A3703D0AE73F52B81E85EB51E83F9A9999999999E93FE17A14AE47E1EA3F295C8FC2F528EC3F713D0AD7A370ED3FB81E85EB51B8EE3F000000000000F03FA4703D0AD7A3F03F48E17A14AE47F13FEC51B81E85EBF13F8FC2F5285C8FF23F333333333333F33FD7A3703D0AD7F33F7B14AE47E17AF43F1F85EB51B81EF53FC3F5285C8FC2F53F666666666666F63F0AD7A3703D0AF73FAE47E17A14AEF73F52B81E85EB51F83FF6285C8FC2F5F83F');
INSERT INTO "frame_indexes" VALUES(2,128,64,1,1,X'00000000000000007B14AE47E17AA43F7B14AE47E17AB43FB81E85EB51B8BE3F7B14AE47E17AC43F9A9999999999C93FB81E85EB51B8CE3FEC51B81E85EBD13F7B14AE47E17AD43F0AD7A3703D0AD73F9A9999999999D93F295C8FC2F528DC3FB81E85EB51B8DE3FA4703D0AD7A3E03FEC51B81E85EBE13F333333333333E33F7B14AE47E17AE43FC3F5285C8FC2E53F0AD7A3703D0AE73F52B81E85EB51E83F9A9999999999E93FE17A14AE47E1EA3F295C8FC2F528EC3F713D0AD7A370ED3FB81E85EB51B8EE3F000000000000F03FA4703D0AD7A3F03F48E17A14AE47F13FEC51B81E85EBF13F8FC2F5285C8FF23F333333333333F33FD7A3703D0AD7F33F7B14AE47E17AF43F1F85EB51B81EF53FC3F5285C8FC2F53F666666666666F63F0AD7A3703D0AF73FAE47E17A14AEF73F52B81E85EB51F83FF6285C8FC2F5F83F');
INSERT INTO "frame_indexes" VALUES(3,640,360,1,1,X'00000000000000009A9999999999A93F9A9999999999B93F333333333333C33F9A9999999999C93F000000000000D03F333333333333D33F666666666666D63F9A9999999999D93FCDCCCCCCCCCCDC3F000000000000E03F9A9999999999E13F333333333333E33FCDCCCCCCCCCCE43F666666666666E63F000000000000E83F9A9999999999E93F333333333333EB3FCDCCCCCCCCCCEC3F666666666666EE3F000000000000F03FCDCCCCCCCCCCF03F9A9999999999F13F666666666666F23F333333333333F33F000000000000F43FCDCCCCCCCCCCF43F9A9999999999F53F666666666666F63F333333333333F73F000000000000F83FCDCCCCCCCCCCF83F9A9999999999F93F666666666666FA3F333333333333FB3F000000000000FC3FCDCCCCCCCCCCFC3F9A9999999999FD3F666666666666FE3F333333333333FF3F00000000000000406666666666660040CDCCCCCCCCCC004033333333333301409A9999999999014000000000000002406666666666660240CDCCCCCCCCCC024033333333333303409A9999999999034000000000000004406666666666660440CDCCCCCCCCCC044033333333333305409A9999999999054000000000000006406666666666660640CDCCCCCCCCCC064033333333333307409A9999999999074000000000000008406666666666660840CDCCCCCCCCCC084033333333333309409A999999999909400000000000000A406666666666660A40CDCCCCCCCCCC0A403333333333330B409A99999999990B400000000000000C406666666666660C40CDCCCCCCCCCC0C403333333333330D409A99999999990D400000000000000E406666666666660E40CDCCCCCCCCCC0E403333333333330F409A99999999990F400000000000001040333333333333104066666666666610409A99999999991040CDCCCCCCCCCC10400000000000001140333333333333114066666666666611409A99999999991140CDCCCCCCCCCC11400000000000001240333333333333124066666666666612409A99999999991240CDCCCCCCCCCC12400000000000001340333333333333134066666666666613409A99999999991340CDCCCCCCCCCC13400000000000001440333333333333144066666666666614409A99999999991440CDCCCCCCCCCC14400000000000001540333333333333154066666666666615409A99999999991540CDCCCCCCCCCC15400000000000001640333333333333164066666666666616409A99999999991640CDCCCCCCCCCC16400000000000001740333333333333174066666666666617409A99999999991740CDCCCCCCCCCC17400000000000001840333333333333184066666666666618409A99999999991840CDCCCCCCCCCC18400000000000001940333333333333194066666666666619409A99999999991940CDCCCCCCCCCC19400000000000001A403333333333331A406666666666661A409A99999999991A40CDCCCCCCCCCC1A400000000000001B403333333333331B406666666666661B409A99999999991B40CDCCCCCCCCCC1B400000000000001C403333333333331C406666666666661C409A99999999991C40CDCCCCCCCCCC1C400000000000001D403333333333331D406666666666661D409A99999999991D40CDCCCCCCCCCC1D40');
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
CREATE TABLE gold_items (
    item_id     INTEGER PRIMARY KEY REFERENCES items,
    revision_id INTEGER NOT NULL REFERENCES revisions,
    person      TEXT NOT NULL,
    created_at  REAL NOT NULL
);
INSERT INTO "gold_items" VALUES(1,1,'lead',1.79869631994029903409e+09);
CREATE TABLE guidelines_read (
    person TEXT PRIMARY KEY,
    hash   TEXT NOT NULL
);
CREATE TABLE held_out (
    run_id       INTEGER NOT NULL REFERENCES runs,
    question_key TEXT,
    video_id     INTEGER REFERENCES videos,
    reason       TEXT NOT NULL,
    CHECK ((question_key IS NULL) <> (video_id IS NULL))
);
INSERT INTO "held_out" VALUES(2,'other',NULL,'tool synthesis read them');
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
    flagged      INTEGER NOT NULL DEFAULT 0, content_id INTEGER REFERENCES revisions,
    UNIQUE (kind, key)
);
INSERT INTO "items" VALUES(1,'question','closed',1,1,1.80419566156805655232e-01,'verified','firstsecond',0,0,12);
INSERT INTO "items" VALUES(2,'question','gated',1,2,3.93354647415865454895e-01,'disputed','firstsecond',0,0,2);
INSERT INTO "items" VALUES(3,'question','open',1,7,4.61331347471629515943e-01,'awaiting','third',0,0,13);
INSERT INTO "items" VALUES(4,'question','other',2,4,7.52228921283397689023e-01,'archived','',0,0,4);
INSERT INTO "items" VALUES(5,'caption','video-1',1,5,6.6617248045948018742e-01,'draft','',0,0,14);
INSERT INTO "items" VALUES(6,'caption','video-2',2,6,2.04555121541228346337e-02,'draft','',0,0,6);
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
, not_before REAL, change_id INTEGER REFERENCES changes);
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
INSERT INTO "judgments" VALUES(1,2,'a4b26d2853c447aa:07e5e74efaa32f3e:fcaef033e2bc77b5:',0,NULL,3.0,4.0,NULL,'[]','[]','',NULL,NULL,0,0,'model','judge','lab',1.79821360607357621196e+09);
INSERT INTO "judgments" VALUES(2,3,'26ee48c7bcc65079:07e5e74efaa32f3e:fcaef033e2bc77b5:',0,NULL,3.0,4.0,NULL,'[]','[]','',NULL,NULL,0,0,'model','judge','lab',1.79821360608657097816e+09);
INSERT INTO "judgments" VALUES(3,4,'ed89e87b2b589049:e75747b9fb396a40:fcaef033e2bc77b5:',0,NULL,3.0,4.0,NULL,'[]','[]','',NULL,NULL,0,0,'model','judge','lab',1.7982136060946326256e+09);
INSERT INTO "judgments" VALUES(4,6,'a4b26d2853c447aa:07e5e74efaa32f3e:fcaef033e2bc77b5:',1,NULL,8.0,4.0,NULL,'[]','[]','',NULL,NULL,0,0,'model','judge','lab',1798213606.11062);
INSERT INTO "judgments" VALUES(5,7,'26ee48c7bcc65079:07e5e74efaa32f3e:fcaef033e2bc77b5:',1,NULL,8.0,4.0,NULL,'[]','[]','',NULL,NULL,0,0,'model','judge','lab',1.79821360612269687652e+09);
INSERT INTO "judgments" VALUES(6,8,'ed89e87b2b589049:e75747b9fb396a40:fcaef033e2bc77b5:',1,NULL,8.0,4.0,NULL,'[]','[]','',NULL,NULL,0,0,'model','judge','lab',1.79821360613063716883e+09);
INSERT INTO "judgments" VALUES(7,3,'26ee48c7bcc65079:07e5e74efaa32f3e:',NULL,NULL,7.0,NULL,NULL,'[]','[]','',NULL,NULL,0,0,'person','first','lab',1.7982136061370851993e+09);
INSERT INTO "judgments" VALUES(8,9,'',NULL,1,NULL,NULL,NULL,'[]','[]','',NULL,NULL,0,0,'import','imported','lab',1.79821360629313921927e+09);
CREATE TABLE model_warnings (
    account TEXT NOT NULL,
    kind    TEXT NOT NULL,
    run_id  INTEGER REFERENCES runs,
    warning TEXT NOT NULL,
    results INTEGER NOT NULL  -- how many results it applies to
);
CREATE TABLE orderings (
    revision_id INTEGER PRIMARY KEY REFERENCES revisions,
    seed        INTEGER NOT NULL,
    options     TEXT NOT NULL,
    position    INTEGER NOT NULL,
    asked_hash  TEXT NOT NULL
);
INSERT INTO "orderings" VALUES(1,0,'["Both hands.", "My left hand.", "My right hand."]',2,'7355adb700215ab1');
CREATE TABLE picks (
    revision_id INTEGER NOT NULL REFERENCES revisions,
    person      TEXT NOT NULL,
    choice      TEXT NOT NULL,
    PRIMARY KEY (revision_id, person)
);
CREATE TABLE policy (
    approvals   INTEGER NOT NULL,
    overlap     REAL NOT NULL,
    pass_mark   REAL NOT NULL,
    rubric_hash TEXT NOT NULL
);
INSERT INTO "policy" VALUES(2,0.1,6.0,'fcaef033e2bc77b5');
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
INSERT INTO "preferences" VALUES(1,3,7,1.0,0,'second','lab',1.7982136061508123874e+09);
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
, change_id INTEGER REFERENCES changes, anchor_id INTEGER REFERENCES revisions);
INSERT INTO "revisions" VALUES(1,1,'Which hand lifts the jug?','FAU','["My right hand.", "My left hand.", "Both hands."]','My right hand.',0,0,'','',NULL,NULL,'{}','323d4229630d6a49','c2018e585486ceba','import','qa.json','lab',1.79821360563586592675e+09,NULL,NULL);
INSERT INTO "revisions" VALUES(2,2,'How do you steady the cup?','CIA','[]','I do not; it stands free.',NULL,1,'I hold the cup','the cup stands on the table',NULL,NULL,'{}','2371fbcc2cd10fff','a4b26d2853c447aa','import','qa.json','lab',1.79821360563586592675e+09,NULL,NULL);
INSERT INTO "revisions" VALUES(3,3,'Why do you tilt the jug?','FI','[]','To pour.',NULL,0,'','',NULL,NULL,'{}','d8a823b8d81364e0','1ca2d9a69549703e','import','qa.json','lab',1.79821360563586592675e+09,NULL,NULL);
INSERT INTO "revisions" VALUES(4,4,'What is your goal?','GI','[]','A tower.',NULL,0,'','',NULL,NULL,'{}','5382c7a57626d087','ed89e87b2b589049','import','qa.json','lab',1.79821360563586592675e+09,NULL,NULL);
INSERT INTO "revisions" VALUES(5,5,'I lift the jug with my right hand and pour.',NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,'07e5e74efaa32f3e','import','captions.json','lab',1.79821360564861226077e+09,NULL,NULL);
INSERT INTO "revisions" VALUES(6,6,'I stack two blocks.',NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,'e75747b9fb396a40','import','captions.json','lab',1.79821360564893269542e+09,NULL,NULL);
INSERT INTO "revisions" VALUES(7,3,'Why do you tilt the jug?','FI','[]','To fill the «cup».',NULL,0,'','',0.2,1.2,'{"level": 2}','eb0606959eff65ed','26ee48c7bcc65079','person','first','lab',1.79821360598951387405e+09,NULL,NULL);
INSERT INTO "revisions" VALUES(8,1,'Which hand lifts the jug?','FAU','["My right hand.", "My left hand.", "Both hands."]','My right hand.',0,0,'','',NULL,NULL,'{"level": "easy"}','323d4229630d6a49','c2018e585486ceba','import','qa.json','lab',1.79869631704324913022e+09,1,1);
INSERT INTO "revisions" VALUES(9,1,'Which hand lifts the can?','FAU','["Both hands.", "My left hand.", "My right hand."]','My right hand.',2,0,'','',NULL,NULL,'{"level": "easy"}','743c845a2d41bbac','bc3dc01942007d9d','person','lead','lab',1.79869631772203469278e+09,2,NULL);
INSERT INTO "revisions" VALUES(10,3,'Why do you tilt the can?','FI','[]','To fill the «cup».',NULL,0,'','',0.2,1.2,'{"level": 2}','499100c724093ad8','f463081fac643b57','person','lead','lab',1.79869631772203469278e+09,2,NULL);
INSERT INTO "revisions" VALUES(11,5,'I lift the can with my right hand and pour.',NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,'6aea22fe4f931186','person','lead','lab',1.79869631772203469278e+09,2,NULL);
INSERT INTO "revisions" VALUES(12,1,'Which hand lifts the jug?','FAU','["My right hand.", "My left hand.", "Both hands."]','My right hand.',0,0,'','',NULL,NULL,'{"level": "easy"}','323d4229630d6a49','c2018e585486ceba','import','qa.json','lab',1.79869631835531568523e+09,3,1);
INSERT INTO "revisions" VALUES(13,3,'Why do you tilt the jug?','FI','[]','To fill the «cup».',NULL,0,'','',0.2,1.2,'{"level": 2}','eb0606959eff65ed','26ee48c7bcc65079','person','first','lab',1.79869631835531568523e+09,3,7);
INSERT INTO "revisions" VALUES(14,5,'I lift the jug with my right hand and pour.',NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,'07e5e74efaa32f3e','import','captions.json','lab',1.79869631835531568523e+09,3,5);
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
, results_version INTEGER NOT NULL DEFAULT 0, importing INTEGER NOT NULL DEFAULT 0, archived INTEGER NOT NULL DEFAULT 0);
INSERT INTO "runs" VALUES(1,'a','a','engine','{}','judge',0,0,1.79821360605857205388e+09,20,0,0);
INSERT INTO "runs" VALUES(2,'b','b','engine','{}','judge',0,0,1.7982136060978496074e+09,20,0,0);
INSERT INTO "runs" VALUES(3,'c','c','import','{"file": "c.json", "contents": "d15849bca7833e3a"}',NULL,0,0,1.79821360629264950748e+09,12,0,0);
CREATE TABLE saved_views (
    name   TEXT PRIMARY KEY,
    search TEXT NOT NULL
);
INSERT INTO "saved_views" VALUES('gates','task:CIA');
CREATE TABLE sightings (
    person   TEXT NOT NULL,
    video_id INTEGER NOT NULL REFERENCES videos,
    in_full  INTEGER NOT NULL,
    PRIMARY KEY (person, video_id)
);
INSERT INTO "sightings" VALUES('second',1,1);
INSERT INTO "sightings" VALUES('third',1,1);
CREATE TABLE source_paths (
    fingerprint TEXT NOT NULL REFERENCES sources,
    path        TEXT NOT NULL,  -- relative to the video root
    found_at    TEXT NOT NULL,
    UNIQUE (fingerprint, found_at)
);
INSERT INTO "source_paths" VALUES('ccb0ac606fc7bac9','videos/tip_slabs.mp4','/data/videos/tip_slabs.mp4');
CREATE TABLE sources (
    fingerprint TEXT PRIMARY KEY,
    fps         REAL,  -- only for a folder of pictures
    width       INTEGER NOT NULL,
    height      INTEGER NOT NULL,
    seekable    INTEGER NOT NULL,
    plain       INTEGER NOT NULL,
    times       BLOB NOT NULL
);
INSERT INTO "sources" VALUES('ccb0ac606fc7bac9',NULL,640,360,1,1,X'00000000000000009A9999999999A93F9A9999999999B93F333333333333C33F9A9999999999C93F000000000000D03F333333333333D33F666666666666D63F9A9999999999D93FCDCCCCCCCCCCDC3F000000000000E03F9A9999999999E13F333333333333E33FCDCCCCCCCCCCE43F666666666666E63F000000000000E83F9A9999999999E93F333333333333EB3FCDCCCCCCCCCCEC3F666666666666EE3F000000000000F03FCDCCCCCCCCCCF03F9A9999999999F13F666666666666F23F333333333333F33F000000000000F43FCDCCCCCCCCCCF43F9A9999999999F53F666666666666F63F333333333333F73F000000000000F83FCDCCCCCCCCCCF83F9A9999999999F93F666666666666FA3F333333333333FB3F000000000000FC3FCDCCCCCCCCCCFC3F9A9999999999FD3F666666666666FE3F333333333333FF3F00000000000000406666666666660040CDCCCCCCCCCC004033333333333301409A9999999999014000000000000002406666666666660240CDCCCCCCCCCC024033333333333303409A9999999999034000000000000004406666666666660440CDCCCCCCCCCC044033333333333305409A9999999999054000000000000006406666666666660640CDCCCCCCCCCC064033333333333307409A9999999999074000000000000008406666666666660840CDCCCCCCCCCC084033333333333309409A999999999909400000000000000A406666666666660A40CDCCCCCCCCCC0A403333333333330B409A99999999990B400000000000000C406666666666660C40CDCCCCCCCCCC0C403333333333330D409A99999999990D400000000000000E406666666666660E40CDCCCCCCCCCC0E403333333333330F409A99999999990F400000000000001040333333333333104066666666666610409A99999999991040CDCCCCCCCCCC10400000000000001140333333333333114066666666666611409A99999999991140CDCCCCCCCCCC11400000000000001240333333333333124066666666666612409A99999999991240CDCCCCCCCCCC12400000000000001340333333333333134066666666666613409A99999999991340CDCCCCCCCCCC13400000000000001440333333333333144066666666666614409A99999999991440CDCCCCCCCCCC14400000000000001540333333333333154066666666666615409A99999999991540CDCCCCCCCCCC15400000000000001640333333333333164066666666666616409A99999999991640CDCCCCCCCCCC16400000000000001740333333333333174066666666666617409A99999999991740CDCCCCCCCCCC17400000000000001840333333333333184066666666666618409A99999999991840CDCCCCCCCCCC18400000000000001940333333333333194066666666666619409A99999999991940CDCCCCCCCCCC19400000000000001A403333333333331A406666666666661A409A99999999991A40CDCCCCCCCCCC1A400000000000001B403333333333331B406666666666661B409A99999999991B40CDCCCCCCCCCC1B400000000000001C403333333333331C406666666666661C409A99999999991C40CDCCCCCCCCCC1C400000000000001D403333333333331D406666666666661D409A99999999991D40CDCCCCCCCCCC1D40');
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
INSERT INTO "stored_results" VALUES(1,'closed',1,'pour.mp4','FAU','verified','scored','answered',1,0,0,NULL,NULL,NULL,NULL,NULL,NULL,NULL,100.0,NULL,NULL,NULL,NULL,NULL,NULL,NULL,0,NULL,NULL,NULL,'{"level":"easy"}');
INSERT INTO "stored_results" VALUES(1,'gated',2,'pour.mp4','CIA','disputed','scored','answered',0,1,0,0,0.0,0.0,0.0,NULL,NULL,NULL,60.0,NULL,NULL,NULL,NULL,NULL,3,'judge',0,NULL,NULL,NULL,'{}');
INSERT INTO "stored_results" VALUES(1,'open',3,'pour.mp4','FI','awaiting','scored','answered',0,0,1,NULL,5.5,7.0,4.0,NULL,NULL,NULL,60.0,NULL,NULL,NULL,NULL,NULL,3,'judge',0,'first',0,NULL,'{"level":2}');
INSERT INTO "stored_results" VALUES(2,'closed',5,'pour.mp4','FAU','verified','scored','answered',1,0,1,NULL,NULL,NULL,NULL,NULL,NULL,NULL,100.0,NULL,NULL,NULL,NULL,NULL,NULL,NULL,1,NULL,NULL,NULL,'{"level":"easy"}');
INSERT INTO "stored_results" VALUES(2,'gated',6,'pour.mp4','CIA','disputed','scored','answered',0,1,1,1,6.0,8.0,4.0,NULL,NULL,NULL,160.0,NULL,NULL,NULL,NULL,NULL,3,'judge',1,NULL,NULL,NULL,'{}');
INSERT INTO "stored_results" VALUES(2,'open',7,'pour.mp4','FI','awaiting','scored','answered',0,0,1,NULL,6.0,8.0,4.0,NULL,NULL,NULL,160.0,NULL,NULL,NULL,NULL,NULL,3,'judge',1,NULL,NULL,NULL,'{"level":2}');
INSERT INTO "stored_results" VALUES(3,'open',9,'pour.mp4','FI','awaiting','scored','answered',0,0,1,NULL,NULL,NULL,NULL,1.0,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,1,'imported',1,NULL,NULL,NULL,'{"level":2}');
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
INSERT INTO "tools" VALUES(1,'look_closely','def look_closely(event: str, detail: str):
    """Find when an event happens, and describe one detail of it from the frames at that time."""
    when = locate_event(event)
    times = extract_frames(when["start"], when["end"], 2)
    return {"times": times, "seen": reason_over_frames(times, detail, mode="observe")}','accepted','','locate_event extract_frames reason_over_frames',1,1,'person','first','lab',1.79821360628644776342e+09);
CREATE TABLE traces (
    answer_id INTEGER PRIMARY KEY REFERENCES answers,
    steps     TEXT NOT NULL
);
INSERT INTO "traces" VALUES(9,'[{"tool":"locate_event","result":"found"}]');
CREATE TABLE tunings (
    name   TEXT PRIMARY KEY,
    design TEXT NOT NULL  -- JSON
);
CREATE TABLE unchecked_videos (
    video_id       INTEGER PRIMARY KEY REFERENCES videos,
    last_answer_id INTEGER NOT NULL  -- later answers were given corrected pictures
);
INSERT INTO "unchecked_videos" VALUES(1,9);
INSERT INTO "unchecked_videos" VALUES(2,9);
CREATE TABLE unsaved_edits (
    person      TEXT NOT NULL,
    video_id    INTEGER NOT NULL REFERENCES videos,
    slot        TEXT NOT NULL,
    revision_id INTEGER REFERENCES revisions,  -- the one that the typing began from
    fields      TEXT NOT NULL,
    typed_at    REAL NOT NULL,
    PRIMARY KEY (person, video_id, slot)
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
, change_id INTEGER REFERENCES changes, category TEXT NOT NULL DEFAULT '');
INSERT INTO "verdicts" VALUES(1,1,1,'approve','',NULL,0,NULL,'first','lab',1.79821360601515126227e+09,NULL,'');
INSERT INTO "verdicts" VALUES(2,1,1,'approve','',NULL,0,NULL,'second','lab',1.79821360602053570746e+09,NULL,'');
INSERT INTO "verdicts" VALUES(3,2,2,'approve','',NULL,0,NULL,'first','lab',1.79821360603057503694e+09,NULL,'');
INSERT INTO "verdicts" VALUES(4,2,2,'dispute','wrong hand',NULL,0,NULL,'second','lab',1.79821360603426194189e+09,NULL,'');
INSERT INTO "verdicts" VALUES(5,3,7,'approve','',NULL,0,NULL,'third','lab',1.79821360604260444644e+09,NULL,'');
CREATE TABLE video_views (
    video_fingerprint TEXT NOT NULL,  -- a hash of all the views, which is the video's fingerprint
    position          INTEGER NOT NULL,
    name              TEXT NOT NULL,
    source            TEXT NOT NULL REFERENCES sources,
    first_frame       INTEGER NOT NULL,
    frame_count       INTEGER NOT NULL,
    start             REAL NOT NULL,  -- the source's time at which the video begins
    seconds           REAL NOT NULL,
    PRIMARY KEY (video_fingerprint, position)
) WITHOUT ROWID;
INSERT INTO "video_views" VALUES('ad54d002b2deb578',0,'','ccb0ac606fc7bac9',20,30,1.0,1.5);
CREATE TABLE videos (
    id          INTEGER PRIMARY KEY,
    name        TEXT NOT NULL UNIQUE,
    path        TEXT,  -- relative to the video root
    found_at    TEXT,  -- the absolute path at import, for a project that moves without its videos
    fingerprint TEXT,
    frame_count INTEGER,
    seconds     REAL,
    tags        TEXT NOT NULL DEFAULT '{}'
, archived INTEGER NOT NULL DEFAULT 0, recording_id INTEGER REFERENCES videos, recording_start REAL);
INSERT INTO "videos" VALUES(1,'pour.mp4','videos/pour.mp4','/data/videos/pour.mp4','50b7b98a80ed5c81',40,1.6,'{}',0,NULL,NULL);
INSERT INTO "videos" VALUES(2,'stack.mp4','videos/stack.mp4','/data/videos/stack.mp4','deaa9225789101d9',40,1.6,'{}',0,NULL,NULL);
INSERT INTO "videos" VALUES(3,'tip_slabs.mp4','videos/tip_slabs.mp4','/data/videos/tip_slabs.mp4','ccb0ac606fc7bac9',150,7.5,'{}',0,NULL,NULL);
INSERT INTO "videos" VALUES(4,'tipping','videos/tip_slabs.mp4/tipping','/data/videos/tip_slabs.mp4/tipping','ad54d002b2deb578',30,1.5,'{}',0,3,1.0);
CREATE INDEX items_in_queues ON items (state, video_id, deciders);
CREATE INDEX items_for_a_second_pass ON items (video_id) WHERE second_pass;
CREATE INDEX items_flagged ON items (video_id) WHERE flagged;
CREATE INDEX items_by_video ON items (video_id, kind);
CREATE INDEX items_by_state ON items (kind, state);
CREATE UNIQUE INDEX one_caption_a_video ON items (video_id) WHERE kind = 'caption';
CREATE INDEX revisions_by_item ON revisions (item_id);
CREATE INDEX verdicts_by_item ON verdicts (item_id, person);
CREATE INDEX events_by_item ON events (item_id, kind);
CREATE UNIQUE INDEX held_out_questions ON held_out (run_id, question_key);
CREATE UNIQUE INDEX held_out_videos ON held_out (run_id, video_id);
CREATE UNIQUE INDEX one_answer_a_question ON answers (run_id, question_key) WHERE NOT superseded;
CREATE INDEX answers_by_question ON answers (question_key);
CREATE INDEX judgments_by_answer ON judgments (answer_id, source);
CREATE INDEX blind_marks_by_answer ON blind_marks (answer_id, person);
CREATE INDEX preferences_by_pair ON preferences (first_id, second_id, person);
CREATE UNIQUE INDEX one_tool_a_name ON tools (name) WHERE enabled;
CREATE INDEX jobs_by_state ON jobs (account, state);
CREATE INDEX jobs_by_run ON jobs (run_id, kind, video_id);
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
CREATE INDEX stored_results_by_outcome
ON stored_results (run_id, task_type, status, closed, correct, score, outcome);
CREATE TRIGGER earlier_readings_are_never_changed BEFORE UPDATE ON earlier_readings
BEGIN SELECT RAISE(ABORT, 'earlier readings are append-only'); END;
CREATE TRIGGER earlier_readings_are_never_deleted BEFORE DELETE ON earlier_readings
BEGIN SELECT RAISE(ABORT, 'earlier readings are append-only'); END;
CREATE UNIQUE INDEX one_open_change ON changes (is_open) WHERE is_open;
CREATE INDEX revisions_by_change ON revisions (change_id, item_id) WHERE change_id IS NOT NULL;
CREATE INDEX verdicts_by_change ON verdicts (change_id, item_id) WHERE change_id IS NOT NULL;
CREATE INDEX events_by_change ON events (change_id, item_id) WHERE change_id IS NOT NULL;
CREATE INDEX earlier_videos_by_video ON earlier_videos (video_id);
CREATE INDEX earlier_orderings_by_item ON earlier_orderings (item_id);
CREATE INDEX assignments_by_person ON assignments (person, queue, video_id);
CREATE INDEX videos_by_fingerprint ON videos (fingerprint);
CREATE INDEX clips_by_recording ON videos (recording_id) WHERE recording_id IS NOT NULL;
CREATE INDEX revisions_by_task ON revisions (task);
CREATE INDEX revisions_by_opening ON revisions (lower(substr(text, 1, 24)));
CREATE INDEX failure_labels_by_answer ON failure_labels (answer_id);
CREATE VIEW lasting_revisions AS
SELECT * FROM revisions x WHERE change_id IS NULL
    OR (SELECT undoes IS NULL FROM changes WHERE id = x.change_id) AND NOT EXISTS (
        SELECT 1 FROM events WHERE item_id = x.item_id AND kind = 'undone' AND note = x.change_id);
CREATE VIEW lasting_verdicts AS
SELECT * FROM verdicts x WHERE change_id IS NULL
    OR (SELECT undoes IS NULL FROM changes WHERE id = x.change_id) AND NOT EXISTS (
        SELECT 1 FROM events WHERE item_id = x.item_id AND kind = 'undone' AND note = x.change_id);
CREATE VIEW lasting_events AS
SELECT * FROM events x WHERE change_id IS NULL
    OR (SELECT undoes IS NULL FROM changes WHERE id = x.change_id) AND NOT EXISTS (
        SELECT 1 FROM events WHERE item_id = x.item_id AND kind = 'undone' AND note = x.change_id);
CREATE VIEW lasting_video_changes AS
SELECT * FROM earlier_videos x
WHERE (SELECT undoes IS NULL FROM changes WHERE id = x.change_id) AND NOT EXISTS (
    SELECT 1 FROM changes c CROSS JOIN earlier_videos u ON u.change_id = c.id
    WHERE c.undoes = x.change_id AND u.video_id = x.video_id);
CREATE VIEW lasting_run_changes AS
SELECT * FROM earlier_runs x
WHERE (SELECT undoes IS NULL FROM changes WHERE id = x.change_id) AND NOT EXISTS (
    SELECT 1 FROM changes c CROSS JOIN earlier_runs u ON u.change_id = c.id
    WHERE c.undoes = x.change_id AND u.run_id = x.run_id);
CREATE VIEW changed_items AS
SELECT change_id, item_id FROM revisions
UNION ALL SELECT change_id, item_id FROM verdicts
UNION ALL SELECT change_id, item_id FROM events
UNION ALL SELECT change_id, item_id FROM earlier_orderings;
CREATE VIEW standing_verdicts AS
SELECT v.*, v.revision_id = i.revision_id AS on_current
FROM verdicts v JOIN items i ON i.id = v.item_id
WHERE v.id = (
        SELECT max(own.id) FROM lasting_verdicts own
        WHERE own.item_id = v.item_id AND own.person = v.person AND NOT EXISTS (
            SELECT 1 FROM events e
            WHERE e.item_id = own.item_id AND e.kind = 'withdrawn' AND e.verdict_id = own.id))
    AND (v.decision <> 'approve' OR v.revision_id = i.revision_id)
    AND 'settled' IS NOT (
        SELECT e.kind FROM lasting_events e
        WHERE e.item_id = v.item_id AND e.kind IN ('settled', 'reopened') AND e.verdict_id = v.id
        ORDER BY e.id DESC LIMIT 1);
CREATE VIEW item_states AS
SELECT id, vouched, CASE
    WHEN archived THEN 'archived'
    WHEN filtered THEN 'filtered'
    WHEN objections AND objections = rejections AND NOT approvals AND NOT vouched THEN 'rejected'
    WHEN objections THEN 'disputed'
    WHEN vouched OR approvals >= (SELECT policy.approvals FROM policy) THEN 'verified'
    WHEN approvals THEN 'awaiting'
    ELSE 'draft' END AS state,
    coalesce(deciders, '') AS deciders,
    lot < (SELECT overlap FROM policy) AND blind_passes = 1 AND NOT filtered AND NOT archived
        AS second_pass,
    coalesce(grounded_in <> caption_hash, 0) AS flagged
FROM (
    SELECT i.id, i.lot,
        (SELECT archived FROM videos WHERE id = i.video_id)
            OR NOT EXISTS (SELECT 1 FROM lasting_revisions WHERE item_id = i.id)
            OR 'archived' IS (SELECT e.kind FROM lasting_events e
                WHERE e.item_id = i.id AND e.kind IN ('archived', 'unarchived')
                ORDER BY e.id DESC LIMIT 1) AS archived,
        (SELECT count(*) FROM standing_verdicts v
         WHERE v.item_id = i.id AND v.decision = 'approve') AS approvals,
        (SELECT count(*) FROM standing_verdicts v
         WHERE v.item_id = i.id AND v.decision <> 'approve') AS objections,
        (SELECT count(*) FROM standing_verdicts v
         WHERE v.item_id = i.id AND v.decision = 'reject' AND v.on_current) AS rejections,
        (SELECT group_concat(char(31) || v.person || char(31), '') FROM lasting_verdicts v
         WHERE v.item_id = i.id AND v.revision_id = i.revision_id AND NOT EXISTS (
            SELECT 1 FROM events e
            WHERE e.item_id = i.id AND e.kind = 'withdrawn' AND e.verdict_id = v.id)) AS deciders,
        (SELECT count(DISTINCT v.person) FROM verdicts v
         WHERE v.item_id = i.id AND v.revision_id = i.revision_id AND v.blind) AS blind_passes,
        -- A settling that names no verdict sets an imported verification aside.
        coalesce((SELECT e.kind <> 'settled' FROM lasting_events e
         WHERE e.item_id = i.id AND e.kind IN ('imported_verified', 'settled', 'reopened')
            AND e.verdict_id IS NULL AND e.revision_id = i.revision_id
         ORDER BY e.id DESC LIMIT 1), 0) AS vouched,
        coalesce((SELECT e.kind = 'filtered' FROM lasting_events e
         WHERE e.item_id = i.id AND e.kind IN ('filtered', 'restored')
            AND e.revision_id = i.revision_id
         ORDER BY e.id DESC LIMIT 1), 0) AS filtered,
        (SELECT e.note FROM lasting_events e WHERE e.item_id = i.id AND e.kind = 'grounded'
         ORDER BY e.id DESC LIMIT 1) AS grounded_in,
        (SELECT iif(c.state IN ('rejected', 'archived'), 'no caption', r.graded_hash)
         FROM items c JOIN revisions r ON r.id = c.revision_id
         WHERE c.video_id = i.video_id AND c.kind = 'caption') AS caption_hash
    FROM items i);
CREATE VIEW questions AS
SELECT i.key AS question_key, v.name AS video_name, r.task AS task_type, r.text AS question,
    coalesce(o.options, r.options) AS options, r.answer AS correct_answer, r.gated, r.false_premise, r.really,
    r.clip_start, r.clip_end, r.tags, i.state, r.source, r.author
FROM items i JOIN revisions r ON r.id = i.content_id JOIN videos v ON v.id = i.video_id
LEFT JOIN orderings o ON o.revision_id = i.revision_id
WHERE i.kind = 'question' AND i.state <> 'archived';
CREATE VIEW current_answers AS
SELECT a.id, a.run_id, a.question_key, a.outcome, a.reply, a.choice, a.error, a.path,
    a.tool_calls, a.turns, a.primitive_ops, a.tokens, a.input_tokens, a.output_tokens,
    a.cost_usd, a.seconds, a.peak_memory_mb,
    run.name AS run, run.system, run.judge, run.judge_overrules, run.without_options,
    i.id AS item_id, i.video_id, v.recording_id, i.state,
    coalesce(v.name, a.video_name) AS video_name,
    coalesce(r.task, a.task_type) AS task_type,
    coalesce(r.text, a.question) AS question,
    coalesce(r.answer, a.reference) AS reference,
    coalesce(r.options <> '[]', a.closed, 0) AS closed,
    coalesce(r.gated, a.gated, 0) AS gated,
    json_patch(json_patch(coalesce(v.tags, '{}'), coalesce(r.tags, '{}')), a.tags) AS tags,
    instr(coalesce(o.asked_hash, r.asked_hash, '') || ':' || coalesce(v.fingerprint, '') || ':',
        a.basis) <> 1 AS stale,
    coalesce(r.graded_hash, '') || ':' || coalesce(cr.graded_hash, '') || ':'
        || policy.rubric_hash || coalesce(a.reparsed_hash, '') || ':' AS judging_basis,
    policy.pass_mark
FROM answers a
JOIN runs run ON run.id = a.run_id
CROSS JOIN policy
LEFT JOIN items i ON i.kind = 'question' AND i.key = a.question_key
LEFT JOIN revisions r ON r.id = i.content_id
LEFT JOIN orderings o ON o.revision_id = i.revision_id
LEFT JOIN videos v ON v.id = i.video_id
LEFT JOIN items c ON c.video_id = i.video_id AND c.kind = 'caption'
    AND c.state NOT IN ('rejected', 'archived')
LEFT JOIN revisions cr ON cr.id = c.revision_id
WHERE NOT a.superseded AND NOT run.archived AND i.state IS NOT 'archived';
CREATE VIEW judged_answers AS
SELECT a.*, j.id AS judgment_id, j.author AS judged_by, m.id AS mark_id,
    CASE WHEN coalesce(m.gate_passed, m.correct, m.correctness, m.detailedness) IS NOT NULL
        THEN m.author END AS marked_by,
    m.blind AS marked_blind,
    CASE WHEN a.gated AND NOT j.gate_passed THEN 0
        ELSE coalesce(j.correct, coalesce(j.correctness, j.score) >= a.pass_mark) END AS judged_correct,
    CASE WHEN a.gated THEN coalesce(m.gate_passed, j.gate_passed) END AS gate_passed,
    coalesce(m.correctness, j.correctness) AS given_correctness,
    coalesce(m.detailedness, j.detailedness) AS given_detailedness,
    j.score AS given_score,
    coalesce(m.correct, m.correctness >= a.pass_mark, j.correct) AS given_correct,
    CASE WHEN a.outcome IN ('no_choice', 'cut_off', 'out_of_turns') THEN 0 END AS forfeit
FROM current_answers a
LEFT JOIN judgments j ON j.id = coalesce(
    (SELECT max(id) FROM judgments
     WHERE answer_id = a.id AND source = 'import' AND (a.closed OR NOT a.judge_overrules)
        AND instr(a.judging_basis, basis) = 1),
    (SELECT max(id) FROM judgments
     WHERE answer_id = a.id AND source = 'model' AND author = a.judge AND failure IS NULL
        AND NOT repeat AND instr(a.judging_basis, basis) = 1))
LEFT JOIN judgments m ON m.id = (
    SELECT max(id) FROM judgments
    WHERE answer_id = a.id AND source = 'person' AND instr(a.judging_basis, basis) = 1);
CREATE VIEW results AS
WITH scored AS (
    SELECT *,
        CASE WHEN closed THEN NULL WHEN NOT gate_passed THEN 0
            ELSE coalesce(given_correctness, forfeit) END AS correctness,
        CASE WHEN closed THEN NULL WHEN NOT gate_passed THEN 0
            ELSE coalesce(given_detailedness, forfeit) END AS detailedness,
        CASE WHEN closed THEN NULL WHEN NOT gate_passed THEN 0
            ELSE coalesce((given_correctness + given_detailedness) / 2, given_score, forfeit)
            END AS score,
        CASE WHEN NOT gate_passed THEN 0 ELSE coalesce(
            given_correct,
            coalesce(given_correctness, given_score) >= pass_mark,
            forfeit,
            CASE WHEN closed THEN choice = reference END) END AS correct
    FROM judged_answers
), classed AS (
    SELECT *, CASE
        WHEN state IN ('rejected', 'filtered') THEN 'excluded'
        WHEN EXISTS (SELECT 1 FROM held_out h
                WHERE h.run_id = scored.run_id AND h.question_key = scored.question_key)
            OR EXISTS (SELECT 1 FROM held_out h
                WHERE h.run_id = scored.run_id AND h.video_id = scored.video_id) THEN 'held_out'
        WHEN stale THEN 'stale'
        WHEN outcome = 'error' THEN 'failed'
        WHEN outcome = 'content_filtered' THEN 'content_filtered'
        WHEN correct IS NOT NULL THEN 'scored'
        WHEN EXISTS (
            SELECT 1 FROM judgments j
            WHERE j.answer_id = scored.id AND j.failure IS NULL
                AND (j.source <> 'model' OR j.author = scored.judge)
                AND instr(scored.judging_basis, j.basis) <> 1) THEN 'stale'
        ELSE 'unscored' END AS status
    FROM scored
)
SELECT run, system, question_key, video_name, task_type, question, reference, closed, gated,
    state AS question_state, reply, outcome, choice, error, path, status,
    CASE WHEN status = 'scored' THEN correct END AS correct,
    CASE WHEN NOT stale THEN gate_passed END AS gate_passed,
    CASE WHEN status = 'scored' THEN correctness END AS correctness,
    CASE WHEN status = 'scored' THEN detailedness END AS detailedness,
    CASE WHEN status = 'scored' THEN score END AS score,
    judged_by, marked_by, marked_blind, without_options,
    CASE WHEN status = 'scored' THEN coalesce(
        judged_correct, forfeit, CASE WHEN closed THEN choice = reference END) END AS judged_correct,
    tool_calls, turns, primitive_ops, tokens, input_tokens, output_tokens, cost_usd, seconds,
    peak_memory_mb, tags,
    CASE WHEN NOT closed THEN length(reply) - length(replace(reply, ' ', '')) + (reply <> '')
        END AS reply_words,
    id AS answer_id, run_id, item_id, video_id, judgment_id, mark_id, stale AS answer_stale,
    judging_basis
FROM classed;
CREATE VIEW results_to_store AS
SELECT run_id, question_key, answer_id, video_name, task_type, question_state, status, outcome,
    closed, gated, correct, gate_passed, score, correctness, detailedness,
    tool_calls, turns, primitive_ops, tokens, input_tokens, output_tokens, cost_usd, seconds,
    peak_memory_mb, reply_words, judged_by, judged_correct, marked_by, marked_blind, path, tags
FROM results;
CREATE VIEW refresh_result (run_id, question_key) AS SELECT NULL, NULL WHERE 0;
CREATE TRIGGER store_one_result INSTEAD OF INSERT ON refresh_result
WHEN NOT (SELECT importing FROM runs WHERE id = NEW.run_id)
BEGIN
    DELETE FROM stored_results WHERE run_id = NEW.run_id AND question_key = NEW.question_key;
    INSERT INTO stored_results
    SELECT * FROM results_to_store WHERE run_id = NEW.run_id AND question_key = NEW.question_key;
    UPDATE runs SET results_version = results_version + 1 WHERE id = NEW.run_id;
END;
CREATE TRIGGER results_follow_an_import AFTER UPDATE OF importing, archived ON runs
WHEN OLD.importing AND NOT NEW.importing OR NEW.archived <> OLD.archived
BEGIN
    DELETE FROM stored_results WHERE run_id = NEW.id;
    INSERT INTO stored_results SELECT * FROM results_to_store WHERE run_id = NEW.id;
    UPDATE runs SET results_version = results_version + 1 WHERE id = NEW.id;
END;
CREATE TRIGGER results_follow_a_new_answer AFTER INSERT ON answers
BEGIN
    INSERT INTO refresh_result VALUES (NEW.run_id, NEW.question_key);
END;
CREATE TRIGGER results_follow_a_changed_answer AFTER UPDATE ON answers
BEGIN
    INSERT INTO refresh_result VALUES (NEW.run_id, NEW.question_key);
END;
CREATE TRIGGER results_follow_a_judgment AFTER INSERT ON judgments
BEGIN
    INSERT INTO refresh_result SELECT run_id, question_key FROM answers WHERE id = NEW.answer_id;
END;
CREATE TRIGGER results_follow_a_question AFTER UPDATE OF revision_id, state ON items
WHEN NEW.kind = 'question' AND (
        NEW.revision_id IS NOT OLD.revision_id
        OR (NEW.state = 'archived') <> (OLD.state = 'archived')
        OR (NEW.state IN ('rejected', 'filtered')) <> (OLD.state IN ('rejected', 'filtered')))
    AND EXISTS (SELECT 1 FROM runs WHERE NOT importing)
    AND EXISTS (SELECT 1 FROM answers WHERE question_key = NEW.key)
BEGIN
    INSERT INTO refresh_result
    SELECT run_id, question_key FROM answers WHERE question_key = NEW.key AND NOT superseded;
END;
CREATE TRIGGER results_follow_a_freed_key AFTER UPDATE OF key ON items
WHEN EXISTS (SELECT 1 FROM answers WHERE question_key = OLD.key)
BEGIN
    INSERT INTO refresh_result
    SELECT run_id, question_key FROM answers WHERE question_key = OLD.key AND NOT superseded;
END;
CREATE TRIGGER results_follow_a_questions_labels AFTER UPDATE OF content_id ON items
WHEN NEW.kind = 'question' AND NEW.revision_id = OLD.revision_id
    AND EXISTS (SELECT 1 FROM answers WHERE question_key = NEW.key)
BEGIN
    UPDATE stored_results SET (task_type, tags) = (
        SELECT r.task, json_patch(json_patch(v.tags, r.tags), a.tags)
        FROM revisions r, videos v, answers a
        WHERE r.id = NEW.content_id AND v.id = NEW.video_id AND a.id = answer_id)
    WHERE run_id IN (SELECT id FROM runs) AND question_key = NEW.key;
    UPDATE runs SET results_version = results_version + 1;
END;
CREATE TRIGGER results_follow_a_questions_state AFTER UPDATE OF state ON items
WHEN NEW.kind = 'question' AND NEW.state <> OLD.state
    AND EXISTS (SELECT 1 FROM runs WHERE NOT importing)
BEGIN
    UPDATE stored_results SET question_state = NEW.state
    WHERE run_id IN (SELECT id FROM runs) AND question_key = NEW.key;
    UPDATE runs SET results_version = results_version + 1
    WHERE EXISTS (SELECT 1 FROM stored_results WHERE run_id = runs.id AND question_key = NEW.key);
END;
CREATE TRIGGER results_follow_an_option_order AFTER INSERT ON orderings
BEGIN
    INSERT INTO refresh_result
    SELECT a.run_id, a.question_key
    FROM revisions r CROSS JOIN items i ON i.id = r.item_id
    CROSS JOIN answers a ON a.question_key = i.key AND NOT a.superseded
    WHERE r.id = NEW.revision_id;
END;
CREATE TRIGGER results_follow_the_end_of_an_option_order AFTER DELETE ON orderings
BEGIN
    INSERT INTO refresh_result
    SELECT a.run_id, a.question_key
    FROM revisions r CROSS JOIN items i ON i.id = r.item_id
    CROSS JOIN answers a ON a.question_key = i.key AND NOT a.superseded
    WHERE r.id = OLD.revision_id;
END;
CREATE VIEW answers_by_video AS
SELECT i.video_id, a.id AS answer_id, a.run_id, a.question_key
FROM items i INDEXED BY items_by_video
CROSS JOIN answers a ON a.question_key = i.key AND NOT a.superseded
WHERE i.kind = 'question';
CREATE TRIGGER results_follow_a_caption AFTER UPDATE OF revision_id, state ON items
WHEN NEW.kind = 'caption' AND (
    NEW.revision_id IS NOT OLD.revision_id
    OR (NEW.state IN ('rejected', 'archived')) <> (OLD.state IN ('rejected', 'archived')))
BEGIN
    INSERT INTO refresh_result
    SELECT run_id, question_key FROM answers_by_video a
    WHERE video_id = NEW.video_id
        AND EXISTS (SELECT 1 FROM judgments WHERE answer_id = a.answer_id);
END;
CREATE TRIGGER results_follow_a_video AFTER UPDATE OF name, fingerprint, tags ON videos
WHEN (NEW.name, NEW.fingerprint, NEW.tags) IS NOT (OLD.name, OLD.fingerprint, OLD.tags)
BEGIN
    INSERT INTO refresh_result
    SELECT run_id, question_key FROM answers_by_video WHERE video_id = NEW.id;
END;
CREATE TRIGGER results_follow_holding_out AFTER INSERT ON held_out
BEGIN
    INSERT INTO refresh_result
    SELECT NEW.run_id, NEW.question_key WHERE NEW.question_key IS NOT NULL
    UNION ALL
    SELECT run_id, question_key FROM answers_by_video
    WHERE video_id = NEW.video_id AND run_id = NEW.run_id;
END;
CREATE TRIGGER results_follow_the_end_of_holding_out AFTER DELETE ON held_out
BEGIN
    INSERT INTO refresh_result
    SELECT OLD.run_id, OLD.question_key WHERE OLD.question_key IS NOT NULL
    UNION ALL
    SELECT run_id, question_key FROM answers_by_video
    WHERE video_id = OLD.video_id AND run_id = OLD.run_id;
END;
CREATE TRIGGER results_follow_the_judge_of_record AFTER UPDATE OF judge, judge_overrules ON runs
WHEN (NEW.judge, NEW.judge_overrules) IS NOT (OLD.judge, OLD.judge_overrules)
BEGIN
    INSERT INTO refresh_result
    SELECT run_id, question_key FROM answers a
    WHERE run_id = NEW.id AND NOT superseded AND EXISTS (
        SELECT 1 FROM judgments
        WHERE answer_id = a.id
            AND (source = 'model' OR NEW.judge_overrules <> OLD.judge_overrules));
END;
CREATE TRIGGER results_follow_the_policy AFTER UPDATE OF pass_mark, rubric_hash ON policy
WHEN (NEW.pass_mark, NEW.rubric_hash) IS NOT (OLD.pass_mark, OLD.rubric_hash)
BEGIN
    INSERT INTO refresh_result
    SELECT run_id, question_key FROM answers a
    WHERE NOT superseded AND EXISTS (SELECT 1 FROM judgments WHERE answer_id = a.id);
END;
CREATE TRIGGER keep_that_a_video_is_new AFTER INSERT ON videos
BEGIN
    INSERT INTO earlier_videos (change_id, video_id)
    SELECT id, NEW.id
    FROM changes WHERE is_open AND NOT EXISTS (
        SELECT 1 FROM earlier_videos WHERE change_id = changes.id AND video_id = NEW.id);
END;
CREATE TRIGGER keep_an_earlier_video AFTER UPDATE ON videos
WHEN (NEW.name, NEW.path, NEW.found_at, NEW.fingerprint, NEW.tags, NEW.archived)
    IS NOT (OLD.name, OLD.path, OLD.found_at, OLD.fingerprint, OLD.tags, OLD.archived)
BEGIN
    INSERT INTO earlier_videos (change_id, video_id, name, path, found_at, fingerprint, tags, archived,
        frame_count, seconds, recording_id, recording_start)
    SELECT id, OLD.id, OLD.name, OLD.path, OLD.found_at, OLD.fingerprint, OLD.tags, OLD.archived,
        OLD.frame_count, OLD.seconds, OLD.recording_id, OLD.recording_start
    FROM changes WHERE is_open AND NOT EXISTS (
        SELECT 1 FROM earlier_videos WHERE change_id = changes.id AND video_id = NEW.id);
END;
CREATE TRIGGER keep_that_a_run_is_new AFTER INSERT ON runs
BEGIN
    INSERT INTO earlier_runs (change_id, run_id)
    SELECT id, NEW.id
    FROM changes WHERE is_open AND NOT EXISTS (
        SELECT 1 FROM earlier_runs WHERE change_id = changes.id AND run_id = NEW.id);
END;
CREATE TRIGGER keep_an_earlier_run AFTER UPDATE OF name, system, archived ON runs
WHEN (NEW.name, NEW.system, NEW.archived)
    IS NOT (OLD.name, OLD.system, OLD.archived)
BEGIN
    INSERT INTO earlier_runs (change_id, run_id, name, system, archived)
    SELECT id, OLD.id, OLD.name, OLD.system, OLD.archived
    FROM changes WHERE is_open AND NOT EXISTS (
        SELECT 1 FROM earlier_runs WHERE change_id = changes.id AND run_id = NEW.id);
END;
CREATE TRIGGER keep_an_earlier_answer AFTER UPDATE OF basis, outcome, choice, options ON answers
BEGIN
    INSERT INTO earlier_answers (change_id, answer_id, basis, outcome, choice, options)
    SELECT id, OLD.id, OLD.basis, OLD.outcome, OLD.choice, OLD.options
    FROM changes WHERE is_open AND NOT EXISTS (
        SELECT 1 FROM earlier_answers WHERE change_id = changes.id AND answer_id = NEW.id);
END;
CREATE TRIGGER keep_an_earlier_ordering BEFORE INSERT ON orderings
BEGIN
    INSERT INTO earlier_orderings
    SELECT c.id, r.item_id, r.id, o.seed, o.options, o.position, o.asked_hash
    FROM changes c CROSS JOIN revisions r LEFT JOIN orderings o ON o.revision_id = r.id
    WHERE c.is_open AND r.id = NEW.revision_id AND NOT EXISTS (
        SELECT 1 FROM earlier_orderings WHERE change_id = c.id AND item_id = r.item_id);
END;
DELETE FROM "sqlite_sequence";
COMMIT;
PRAGMA user_version = 6;
