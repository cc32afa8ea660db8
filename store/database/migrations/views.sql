-- The rules that derive states and results from the history.
-- `questions` and `results` are documented for users; the others are internal.

-- A record lasts unless its change was undone on that item. An undo's own records do not count.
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

-- The items that each change wrote to, with repeats.
CREATE VIEW changed_items AS
SELECT change_id, item_id FROM revisions
UNION ALL SELECT change_id, item_id FROM verdicts
UNION ALL SELECT change_id, item_id FROM events
UNION ALL SELECT change_id, item_id FROM earlier_orderings;

-- Each person's latest verdict on an item, while it has force. An approval lapses with its
-- revision. An objection outlives edits, until its author replaces it or it is settled.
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

-- deciders     who has a verdict on the current revision, each name between two char(31)
-- vouched      it was imported as verified, and no settlement has set that aside
-- second_pass  it is in the overlap sample and has had one blind verdict, whatever that said
-- flagged      its caption has changed or gone since it was drafted from it or checked against it.
--              This reads the caption's stored state, so captions are brought up to date first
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

-- A basis lists the hashes of what went into a result, each ending in a colon:
--     an answer     question as asked : video file :
--     a judgment    question as graded : caption : rubric :
-- A result is fresh while its basis is a prefix of today's. So a person's mark, which omits the
-- rubric, survives a new one, and an import with an empty basis is never stale.
-- The hash of a reparsed reply is joined to the rubric's, so only a model's judgment lapses with it.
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

-- One judgment counts: an imported one unless it was overruled, else the judge of record's.
-- The latest marks by people are laid over it field by field. The `given_` columns are the scores
-- before the gate's zero, and `forfeit` is the 0 of an answer that never came to a conclusion.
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

-- Each answer with its status and its final scores. A failed gate zeroes them.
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

-- What the table `stored_results` must hold, in the order of its columns.
CREATE VIEW results_to_store AS
SELECT run_id, question_key, answer_id, video_name, task_type, question_state, status, outcome,
    closed, gated, correct, gate_passed, score, correctness, detailedness,
    tool_calls, turns, primitive_ops, tokens, input_tokens, output_tokens, cost_usd, seconds,
    peak_memory_mb, reply_words, judged_by, judged_correct, marked_by, marked_blind, path, tags
FROM results;
