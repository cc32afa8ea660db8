-- While a change is open, keep what each row held before it, so that it can be undone.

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
