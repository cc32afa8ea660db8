-- Formats 1 and 2 gave models mirrored, HDR and wide-gamut videos without correcting them. Only a
-- video's file tells whether it is one of those, so each stays here until its file has been read.
CREATE TABLE unchecked_videos (
    video_id       INTEGER PRIMARY KEY REFERENCES videos,
    last_answer_id INTEGER NOT NULL  -- later answers were given corrected pictures
);
INSERT INTO unchecked_videos
SELECT video_id, (SELECT coalesce(max(id), 0) FROM answers) FROM frame_indexes;
