-- Make every stored copy again from the history. This runs before the triggers exist.

UPDATE items SET (state, deciders, second_pass, flagged) = (
    SELECT state, deciders, second_pass, flagged FROM item_states s WHERE s.id = items.id)
WHERE kind = 'caption';

UPDATE items SET (state, deciders, second_pass, flagged) = (
    SELECT state, deciders, second_pass, flagged FROM item_states s WHERE s.id = items.id)
WHERE kind = 'question';

DELETE FROM stored_results;
INSERT INTO stored_results SELECT * FROM results_to_store;
UPDATE runs SET results_version = results_version + 1;
