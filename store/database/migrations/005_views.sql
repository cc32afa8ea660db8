-- A plain video is one view of the whole of its own file, and has no rows in these tables. Any
-- other has views, each a span of a source. The rows are named by their content and never change.

-- A media file or a folder of pictures, with its frame index.
CREATE TABLE sources (
    fingerprint TEXT PRIMARY KEY,
    fps         REAL,  -- only for a folder of pictures
    width       INTEGER NOT NULL,
    height      INTEGER NOT NULL,
    seekable    INTEGER NOT NULL,
    plain       INTEGER NOT NULL,
    times       BLOB NOT NULL
);

-- Each place at which a source has been imported.
CREATE TABLE source_paths (
    fingerprint TEXT NOT NULL REFERENCES sources,
    path        TEXT NOT NULL,  -- relative to the video root
    found_at    TEXT NOT NULL,
    UNIQUE (fingerprint, found_at)
);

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
CREATE INDEX videos_by_fingerprint ON videos (fingerprint);

-- A clip names the video that it was cut from, which is never a clip, and its seconds in that.
ALTER TABLE videos ADD COLUMN recording_id INTEGER REFERENCES videos;
ALTER TABLE videos ADD COLUMN recording_start REAL;
CREATE INDEX clips_by_recording ON videos (recording_id) WHERE recording_id IS NOT NULL;

ALTER TABLE earlier_videos ADD COLUMN frame_count INTEGER;
ALTER TABLE earlier_videos ADD COLUMN seconds REAL;
ALTER TABLE earlier_videos ADD COLUMN recording_id INTEGER REFERENCES videos;
ALTER TABLE earlier_videos ADD COLUMN recording_start REAL;
