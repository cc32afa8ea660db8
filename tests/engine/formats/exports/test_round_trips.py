import json
import shutil
from pathlib import Path
from tempfile import TemporaryDirectory

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from cfgtui.engine import open_project
from cfgtui.engine.formats.exports import export
from cfgtui.engine.formats.exports.selection import ExportOptions
from cfgtui.engine.formats.imports.questions import import_questions
from cfgtui.store.dataset import events, items, videos
from cfgtui.store.dataset.content import Question
from cfgtui.store.folder import project as folders
from tests.support.projects import CAPTIONS, FIRST, edit, item

AWKWARD_FRAGMENTS = [
    *"=+-@'\",;\t\n\\<>&{}[]é漢😀 x",
    "None",
    "007",
    "1,5",
    "\nA. a\nB. b",
    "_x0041_",
    "\u2028",
]
TEXT = (
    st.lists(st.sampled_from(AWKWARD_FRAGMENTS), min_size=1, max_size=5)
    .map("".join)
    .map(str.strip)
    .filter(bool)
)
SPAN = st.none() | st.tuples(st.sampled_from([0.0, 0.125, 1.001]), st.sampled_from([1.5, 1234.567]))
TAGS = st.dictionaries(
    TEXT | st.sampled_from(["start", "a", "b"]),
    TEXT | st.integers(-9, 2**62) | st.booleans() | st.lists(TEXT),
    max_size=3,
)


@st.composite
def questions_with_spans(draw):
    options = tuple(draw(st.just([]) | st.lists(TEXT, min_size=2, max_size=4, unique=True)))
    gated = not options and draw(st.booleans())
    question = Question(
        task=draw(TEXT | st.just("CIA")),
        text=draw(TEXT),
        answer=options[-1] if options else draw(TEXT),
        options=options,
        gated=gated,
        false_premise=draw(TEXT) if gated else "",
        really=draw(TEXT) if gated else "",
        clip=draw(SPAN),
        tags=draw(TAGS),
    )
    return question, draw(SPAN)


def questions_by_key(project):
    spans = events.all_spans(project.db)
    return {
        question.key: (question.content, spans.get(question.id))
        for question in items.questions(project.db)
    }


@pytest.fixture(scope="module")
def blank_project_folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("blank")
    folders.create(folder)
    return folder


@pytest.mark.parametrize("name", ["cfg-bench", "jsonl", "csv", "xlsx", "parquet"])
@settings(max_examples=20)
@given(questions=st.dictionaries(TEXT, questions_with_spans(), min_size=1, max_size=4))
@example(questions={"k": (Question("FI", "<r>x</r>", "=1+1"), None)})
@example(questions={"NULL": (Question("NA", "null", "#N/A"), None)})
def test_export_then_import_keeps_everything(blank_project_folder, name, questions):
    with TemporaryDirectory() as scratch:
        for folder in "ab":
            shutil.copytree(blank_project_folder, Path(scratch, folder))
        with open_project(Path(scratch, "a")) as a, open_project(Path(scratch, "b")) as b:
            video = videos.add(a.db, "v.mp4")
            videos.add_tags(a.db, video.id, {"room": "=lab"})
            for key, (question, span) in questions.items():
                items.add_question(a.db, video.id, key, question, FIRST)
                events.set_span(a.db, item(a, key), span, FIRST)
            report = export(a, name, Path(scratch, "out"), ExportOptions(all_states=True))
            import_questions(b, [Path(report.files[0])])
            assert questions_by_key(b) == questions
            assert videos.details_by_id(b.db) == videos.details_by_id(a.db)


def test_an_export_is_imported_without_loss(project, tmp_path, cli):
    edit(project, "gated", gated=False, false_premise="", really="", text="=1+1 «naïve» [b]")
    edit(project, "open", clip=(0.5, 1.0), tags={"level": 3})
    cli("export", "cfg-bench", "out", "--all")
    cli("init", "new")
    cli("import", "qa", "out/qa_pairs.json", "--verified", "--project", "new")
    cli("import", "captions", "out/caption.json", "--verified", "--project", "new")
    cli("export", "cfg-bench", "again", "--project", "new")
    first = json.loads((tmp_path / "out/qa_pairs.json").read_text())
    again = json.loads((tmp_path / "again/qa_pairs.json").read_text())
    assert [row | {"state": "draft"} for row in again] == first
    assert json.loads((tmp_path / "again/caption.json").read_text()) == CAPTIONS
