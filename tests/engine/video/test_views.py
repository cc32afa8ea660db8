"""Clips, folders of pictures, episodes and LeRobot datasets show the same frames everywhere."""

import importlib.util
import json
import shutil
from contextlib import closing
from pathlib import Path

import av
import polars as pl
import pytest
from PIL import Image

from cfgtui.engine import add_clip
from cfgtui.engine.jobs.runtime.process import run_engine
from cfgtui.engine.video import episodes
from cfgtui.engine.video.library import import_videos
from cfgtui.engine.video.reader import open_reader
from cfgtui.engine.video.writer import playable_file
from tests.support.clips import FRAMES, number_in, numbers_sent, write_clip
from tests.support.drafter import good_draft
from tests.support.projects import write_json
from tests.support.views import (
    LEROBOT,
    NUMBERS,
    import_all_kinds,
    numbers_in_file,
    open_view,
    write_pictures,
)


@pytest.fixture
def all_kinds(empty_project, cli):
    """A project with a video of each kind, and a question on each that is keyed by its name."""
    names = dict(NUMBERS.keys())
    rows = [
        {"question_key": name, "video_name": name, "question": f"{name}?", "answer": "So."}
        for name in names
    ]
    cli("import", "qa", write_json(Path("qa.json"), rows), "--verified")
    import_all_kinds(cli)
    return empty_project


def read_all(video):
    with closing(open_reader(video, (video.index.width, video.index.height))) as reader:
        return [reader.read(number) for number in reversed(range(len(video.index)))][::-1]


def run(project, cli, server, name, *options):
    server.requests.clear()
    notes = cli("run", name, *server.options, *options, "--no-engine").err
    run_engine(project.folder, None)
    return notes


def request_about(server, name):
    (request,) = (request for request in server.requests if f"{name}?" in request.text)
    return request


def test_frames_the_reader_and_an_export_agree_on_every_frame(all_kinds, cli):
    cli("export", "jsonl", "out", "--with-videos")
    for (name, view), numbers in NUMBERS.items():
        assert list(map(number_in, read_all(open_view(all_kinds, name, view)))) == list(numbers)
        options = ["--view", view] * bool(view) + ["--index", 0, "--index", len(numbers) - 1]
        stills = cli("frames", name, f"stills-{name}-{view}", *options, "--json").json["frames"]
        assert [number_in(Image.open(one["file"])) for one in stills] == [numbers[0], numbers[-1]]
        assert numbers_in_file(f"{Path('out/videos', name, view)}.mp4") == list(numbers)


def test_a_clip_of_every_kind_of_file_has_just_its_frames(empty_project, video):
    import_videos(empty_project, [video.path])
    add_clip(
        empty_project, video.path.name, "cut", video.index.time_of(61), video.index.time_of(99)
    )
    add_clip(empty_project, video.path.name, "end", video.index.time_of(140), video.index.seconds)
    for name, numbers in (("cut", range(61, 99)), ("end", range(140, FRAMES))):
        clip = open_view(empty_project, name)
        assert list(map(number_in, read_all(clip))) == list(numbers)
        assert numbers_in_file(playable_file(clip)) == list(numbers)


def test_a_clip_keeps_just_its_own_sound(all_kinds):
    with av.open(str(playable_file(open_view(all_kinds, "cut")))) as container:
        seconds = sum(frame.samples / frame.sample_rate for frame in container.decode(audio=0))
    assert seconds == pytest.approx(1.52, abs=0.06)


def test_views_of_other_rates_and_with_an_offset_are_in_step(all_kinds):
    def pairs(name):
        return [
            (number_in(picture.crop((0, 0, 128, 64))), number_in(picture.crop((128, 0, 256, 64))))
            for picture in read_all(open_view(all_kinds, name))
        ]

    # Until the right camera begins, at frame 10, its tile is black.
    expected = [(n, 0 if n < 10 else 100 + (n - 10) * 2 // 5) for n in range(50)]
    assert pairs("take") == expected
    assert pairs("part") == expected[25:40]


def test_a_run_sees_the_views_that_it_names_with_their_labels(all_kinds, cli, server):
    run(all_kinds, cli, server, "all", "--frames", 2)
    assert numbers_sent(request_about(server, "cut")) == [42, 61]
    assert numbers_sent(request_about(server, "pictures")) == [11, 17]
    request = request_about(server, "take")
    assert numbers_sent(request) == [12, 37, 101, 111]
    assert [request.parts[place]["text"] for place in (0, 5)] == [
        f'The view from the camera "{name}":' for name in ("left", "right")
    ]
    notes = run(all_kinds, cli, server, "one", "--frames", 100, "--view", "wrist")
    assert "lacks the view wrist: 4." in notes
    assert numbers_sent(request_about(server, "episode_000002")) == list(range(176, 199))


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--view", "rist"], "The views are: left, right, top, wrist."),
        (["--agent"], "sees one view"),
        (["--frames-as", "video"], "sees one view"),
    ],
)
def test_views_that_cannot_be_shown_are_refused(all_kinds, cli, server, options, cause):
    assert cause in cli("run", "a", *server.options, *options, "--no-engine", status=2).err
    assert cli("runs", "--json").json == []


@pytest.mark.parametrize("version", ["v2", "v3"])
def test_every_episode_of_a_lerobot_dataset_has_just_its_frames(
    empty_project, cli, version, monkeypatch
):
    indexed, build_index = [], episodes.build_index
    monkeypatch.setattr(
        episodes, "build_index", lambda path: indexed.append(path) or build_index(path)
    )
    for counted in ("added", "unchanged"):
        report = cli("import", "lerobot", LEROBOT / version, "--json").json
        assert (report[counted], report["warnings"]) == (4, [])
    assert sorted(indexed) == sorted((LEROBOT / version).rglob("*.mp4"))
    for number, (first, stop) in enumerate([(0, 17), (17, 48), (48, 71), (71, 100)]):
        for view, base in (("top", 0), ("wrist", 128)):
            pictures = read_all(open_view(empty_project, f"episode_00000{number}", view))
            assert list(map(number_in, pictures)) == list(range(base + first, base + stop))
    listed = cli("videos", "--json").json[1]
    assert (listed["views"], listed["tags"]) == (["top", "wrist"], {"task": "Do thing 1"})


def test_an_episodes_task_reaches_drafting(empty_project, cli, server):
    server.script = good_draft
    cli("import", "lerobot", LEROBOT / "v3")
    cli("draft", "captions", *server.options, "--video", "episode_000001", "--no-engine")
    run_engine(empty_project.folder, None)
    assert "<task>Do thing 1</task>" in server.requests[-1].text


def test_a_damaged_lerobot_dataset_gets_a_message_for_each_fault(empty_project, cli):
    dataset = shutil.copytree(LEROBOT / "v2", Path("two"))
    (dataset / "videos/chunk-000/observation.images.wrist/episode_000001.mp4").unlink()
    assert (
        "camera wrist is missing: 1, such as episode_000001"
        in cli("import", "lerobot", dataset).err
    )

    dataset = shutil.copytree(LEROBOT / "v3", Path("three"))
    (table,) = dataset.glob("meta/episodes/*/*")
    ends = pl.col("^.*_timestamp$") + (pl.col("episode_index") == 3)
    pl.read_parquet(table).with_columns(ends).write_parquet(table)
    output = cli("import", "lerobot", dataset, status=1)
    assert "episode_000003 is left out. It should have 29 frames" in output.err
    assert "3 added" in output.out
    assert "no LeRobot dataset" in cli("import", "lerobot", ".", status=2).err


def test_episodes_that_lack_a_camera_or_are_uneven_are_named(empty_project, cli):
    for path, frames in (("a/left", 40), ("a/right", 10), ("b/left", 40)):
        write_clip(Path(f"takes/{path}.mp4"), frames)
    warnings = cli("import", "videos", "takes", "--episodes").err
    assert "camera right is missing: 1, such as b." in warnings
    assert "such as a (left 1.60 s, right 0.40 s)" in warnings
    assert (
        "no picture from 1 to"
        in cli("clips", "add", "a", "c", "--start", 1, "--end", 1.5, status=2).err
    )
    assert "no view 'right'" in cli("frames", "b", "out", "--view", "right", status=2).err

    write_clip(Path("takes/b/right.mp4"))
    assert cli("import", "videos", "takes", "--episodes", "--json").json["replaced"] == 1
    cli("undo", "--yes")
    assert cli("videos", "--json").json[1]["views"] == ["left"]


def test_moved_sources_are_found_again_by_their_episodes_and_clips(all_kinds, cli):
    Path("moved").mkdir()
    for name in ("takes", "long.mp4"):
        shutil.move(name, "moved")
    assert "is no longer at" in cli("frames", "part", "out", status=2).err
    options = ["--episodes", "--offset", "right=0.4", "--json"]
    assert cli("import", "videos", "moved/takes", *options).json["moved"] == 1
    assert cli("import", "videos", "moved/long.mp4", "--json").json["moved"] == 1
    for name, view in (("cut", ""), ("part", "right")):
        assert number_in(read_all(open_view(all_kinds, name, view))[0]) == NUMBERS[name, view][0]


def test_a_folder_of_pictures_needs_a_rate_and_one_unchanged_series(empty_project, cli):
    folder = write_pictures(Path("frames/a"), [1, 2, 4])
    assert "--fps 30" in cli("import", "videos", "frames", status=2).err
    assert "between the numbers 2 and 4" in cli("import", "videos", "frames", "--fps", 2).err
    write_pictures(folder, [3])
    assert "has changed since" in cli("frames", "a", "out", status=2).err
    write_pictures(folder, [1], "depth{}.png")
    assert "more than one series" in cli("import", "videos", "frames", "--fps", 2, status=2).err


@pytest.mark.parametrize(
    ("name", "start", "end", "cause"),
    [
        ("new", 5, 9, "passes the end of its recording, which lasts 6.00 s"),
        ("new", 2, 1, "must end after it starts"),
        ("new", 1, 1.001, "holds no frame"),
        ("new", "soon", 1, "is not a time"),
        ("cut", 0, 1, "There is a clip named cut"),
        ("take", 0, 1, "has a video named take"),
        ("../new", 0, 1, "cannot name a clip"),
    ],
)
def test_a_bad_clip_is_refused(all_kinds, cli, name, start, end, cause):
    assert cause in cli("clips", "add", "long", name, "--start", start, "--end", end, status=2).err


def test_adjusting_a_clip_makes_its_answers_stale_until_it_is_undone(all_kinds, cli, server):
    run(all_kinds, cli, server, "a", "--frames", 1)
    assert cli("clips", "adjust", "cut", "--end", 2, "--json").json["stale_results"] == 1
    assert len(open_view(all_kinds, "cut").index) == 17
    cli("undo", "--yes")
    assert len(open_view(all_kinds, "cut").index) == 38
    assert cli("score", "--json").json["runs"]["a"]["stale"] == 0


@pytest.mark.parametrize(
    "table",
    [
        "recording,name,start,end,caption\nlong.mp4,a,0,1.2,I go.\nlong.mp4,b,1.2,3,\n",
        "My cuts\n\nVideo;Clip;Start time;End time;Caption\nlong;a;0;1,2;I go.\n\nlong;b;1,2;3;\n",
        "video_id\tid\tin\tout\tnarration\n"
        "long\ta\t0:00\t00:00:01.200\tI go.\nlong\tb\t1.2 s\t3s\t\n",
    ],
)
def test_a_table_of_spans_is_read_as_people_write_it(empty_project, cli, table):
    cli("import", "videos", write_clip(Path("long.mp4"), 150))
    Path("clips.csv").write_text(table)
    assert cli("import", "clips", "clips.csv", "--json").json["added"] == 2
    assert [(one["name"], one["frames"]) for one in cli("clips", "--json").json] == [
        ("a", 30),
        ("b", 45),
    ]
    assert [(one["key"], one["text"]) for one in cli("items", "--json").json] == [("a", "I go.")]
    assert cli("import", "clips", "clips.csv", "--json").json["unchanged"] == 2
    assert "clips have been cut" in cli("undo", 1, "--yes", status=1).out
    cli("undo", "--yes")
    assert [video["name"] for video in cli("videos", "--json").json] == ["long.mp4"]


def test_a_table_with_bad_spans_names_them_and_adds_nothing(empty_project, cli):
    cli("import", "videos", write_clip(Path("long.mp4"), 150))
    Path("clips.csv").write_text("video,start,end\nlong,0,1\nlong,5,150\nlost,0,1\n")
    error = cli("import", "clips", "clips.csv", status=2).err
    assert "passes the end" in error
    assert "no video 'lost'" in error
    assert cli("clips", "--json").json == []
    assert cli("import", "clips", "clips.csv", "--skip-bad-rows", "--json").json["added"] == 1


@pytest.fixture
def three_recordings(empty_project, cli):
    """Three recordings of four clips, with a closed question on each clip."""
    rows = []
    for number in range(3):
        cli("import", "videos", write_clip(Path(f"r{number}.mp4"), first=number))
        for part in range(4):
            name = f"c{number}{part}"
            add_clip(empty_project, f"r{number}", name, part * 0.4, part * 0.4 + 0.4)
            rows.append({"question_key": name, "video_name": name, "question": "Which?"})
    rows = [row | {"options": ["Left.", "Right."], "answer": "Left."} for row in rows]
    cli("import", "qa", write_json(Path("qa.json"), rows), "--verified")
    return [row["question_key"] for row in rows]


def test_intervals_resample_recordings(three_recordings, cli):
    for run_name, right_recordings in (("a", "0"), ("b", "01")):
        rows = [
            {"question_key": key, "reply": "A" if key[1] in right_recordings else "B"}
            for key in three_recordings
        ]
        cli("import", "run", write_json(Path("run.json"), rows), "--name", run_name)
    audit = cli("audit", "a", "b", "--json").json
    by_clip = cli("audit", "a", "b", "--cluster", "video_name", "--json").json
    assert (audit["videos"], audit["clusters"], by_clip["clusters"]) == (12, 3, 12)
    low, high = cli("score", "a", "--json").json["runs"]["a"]["ci"]["accuracy"]
    assert high - low > 0.9  # With 12 independent clips, it would be about 0.6.
    for run_name in "ab":
        cli("export", "csv", f"{run_name}.csv", "--run", run_name)
    assert cli("audit", "a.csv", "b.csv", "--json").json["clusters"] == 3


def test_a_split_keeps_a_recording_on_one_side(three_recordings, cli):
    cli("export", "jsonl", "out.jsonl", "--split", "train=50,test=50")
    train, test = (pl.read_ndjson(f"out.{name}.jsonl") for name in ("train", "test"))
    assert (train.height, test.height) == (8, 4)
    assert set(train["recording_name"]).isdisjoint(test["recording_name"])
    assert test["recording_start"].to_list() == [0, 0.4, 0.8, 1.2]


def test_trainers_and_lmms_eval_get_files_of_their_own_and_no_absolute_path(
    all_kinds, cli, tmp_path
):
    assert "Add --with-videos" in cli("export", "training", "out", status=2).err
    cli("bulk", "set", "clip=0.4-0.8", "--video", "cut", "--yes")
    for name in ("training", "lmms-eval", "hf", "cfg-bench"):
        cli("export", name, name, "--with-videos", "--all")
        for path in filter(Path.is_file, Path(name).rglob("*")):
            assert bytes(tmp_path) not in path.read_bytes()
            assert bytes(LEROBOT) not in path.read_bytes()
    chats = [json.loads(line) for line in Path("training/train.jsonl").read_text().splitlines()]
    assert numbers_in_file(Path("training", *chats[0]["videos"])) == list(range(43, 54))
    assert chats[2]["videos"] == ["videos/take/left.mp4", "videos/take/right.mp4"]
    assert chats[2]["messages"][0]["content"].startswith("<video><video>The videos are")

    shutil.move("lmms-eval", "elsewhere")
    spec = importlib.util.spec_from_file_location("hooks", "elsewhere/hooks.py")
    hooks = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(hooks)
    doc = json.loads(Path(hooks.data_of_lmms_eval).read_text().splitlines()[-1])
    assert [numbers_in_file(path)[0] for path in hooks.videos(doc)] == [48, 176]
