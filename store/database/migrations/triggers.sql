-- Keep the table `stored_results` equal to the view `results`.
--
-- Every table that the view reads has a trigger here, so no writer can forget a result. A
-- trigger names the results that may have changed, and the view says what they now are.

-- SQLite has no procedures. Inserting a row into this view stands in for calling one.
CREATE VIEW refresh_result (run_id, question_key) AS SELECT NULL, NULL WHERE 0;

CREATE TRIGGER store_one_result INSTEAD OF INSERT ON refresh_result
WHEN NOT (SELECT importing FROM runs WHERE id = NEW.run_id)
BEGIN
    DELETE FROM stored_results WHERE run_id = NEW.run_id AND question_key = NEW.question_key;
    INSERT INTO stored_results
    SELECT * FROM results_to_store WHERE run_id = NEW.run_id AND question_key = NEW.question_key;
    UPDATE runs SET results_version = results_version + 1 WHERE id = NEW.run_id;
END;

-- Storing a whole run in one statement takes half the time of storing it row by row. So imports
-- and large changes set `importing` until their end.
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

-- A new question is given its first revision by an update, so this trigger sees it too.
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

-- A new task or new tags show only in two columns, and thousands may change at once.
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

-- Any other change of state shows only in one column. Approving must be quick, so this trigger
-- copies that column and does not ask the view.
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

-- The answers to each video's questions. CROSS JOIN makes SQLite start from the video.
CREATE VIEW answers_by_video AS
SELECT i.video_id, a.id AS answer_id, a.run_id, a.question_key
FROM items i INDEXED BY items_by_video
CROSS JOIN answers a ON a.question_key = i.key AND NOT a.superseded
WHERE i.kind = 'question';

-- A caption matters only to judgments, and counts as absent while it is rejected or archived.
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

-- A run gets its judge with its first judgment. Imported judgments then stand, unless overruled.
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
