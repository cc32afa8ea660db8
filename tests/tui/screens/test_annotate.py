import asyncio
import json
from itertools import pairwise

import pytest

from cfgtui.engine import open_project
from cfgtui.engine.formats.imports.runs import import_run
from cfgtui.engine.video.library import import_videos
from cfgtui.store.dataset import events, items, videos
from cfgtui.store.dataset.content import Caption
from cfgtui.store.dataset.events import EventKind
from cfgtui.store.dataset.items import ItemState
from cfgtui.store.review import unsaved_edits
from cfgtui.tui.screens.annotate import AnnotateScreen, VerifyScreen
from tests.support.clips import write_clip
from tests.support.pilot import on_first_question, running
from tests.support.projects import FIRST, SECOND, answer, decide, edit, item, result, write_json

# Markup and terminal escape codes, and the harmless text that the screen must show for them.
HOSTILE = "[/bold][red]x \x1b]0;t\x07\x1b[2J"
ESCAPED = "[/bold][red]x ␛]0;t␇␛[2J"


@pytest.mark.parametrize("size", [(120, 36), (80, 24)])
async def test_the_video_caption_draft_and_answers_show_together(project, size):
    answer(project, "base", "gated", "I grip it.", gate_passed=False, correctness=5, detailedness=5)
    async with running(project, on_first_question, size=size) as user:
        await user.press("j")
        await user.wait_for(
            "0/39", "I lift the jug", "GATED", "I hold the cup", "I grip it.", "gate ✗"
        )


async def test_the_player_steps_jumps_and_plays_to_the_end(project):
    async with running(project, on_first_question) as user:
        for keys, expected in [
            (["right", "right", "."], " 3/39 0.12 s"),
            (["shift+right", "left"], "12/39 0.48 s"),
            (["end", "right"], "39/39"),
            (["home", ","], " 0/39"),
            (["]", "space"], "39/39 1.56 s ×2"),
        ]:
            await user.press(*keys)
            await user.wait_for(expected)
        assert not user.app.screen.player.position.playing


@pytest.mark.parametrize(
    ("typed", "expected"),
    [
        ("17", "17/39"),
        ("1.2", "30/39"),
        ("1s", "25/39"),
        ("0:01,4", "35/39"),
        ("40", "no frame 40"),
        ("x", "neither a frame"),
    ],
)
async def test_go_to_takes_a_frame_or_a_time_and_refuses_anything_else(project, typed, expected):
    async with running(project, on_first_question) as user:
        await user.press(":", *typed, "enter")
        await user.wait_for(expected)


async def test_a_loop_stays_within_the_evidence_span(project):
    async with running(project, on_first_question) as user:
        await user.press(">", "i", *["right"] * 4, "o", "end", "l")
        frames = []

        def has_looped():
            frames.append(user.app.screen.player.position.frame)
            return any(later < earlier for earlier, later in pairwise(frames))

        await user.until(has_looped)
        assert set(frames) <= set(range(10, 15))


async def test_the_player_and_an_export_count_time_from_the_first_frame(project, cli, tmp_path):
    clip = write_clip(project.folder / "videos" / "pour.mp4", ticks=range(50, 90))
    import_videos(project, [clip])
    async with running(project, on_first_question) as user:
        await user.press(">", "i", ">", "o")
        await user.wait_for("20/39 0.80 s", "Evidence from 0.40 to 0.80 s")
    cli("export", "cfg-bench", "out", "--all")
    row = json.loads((tmp_path / "out" / "qa_pairs.json").read_text())[0]
    assert (row["evidence_start"], row["evidence_end"]) == pytest.approx((0.4, 0.8))


async def test_the_filmstrip_steps_through_the_frames_that_each_run_saw(project, cli, server):
    for run, frames in (("two", 2), ("four", 4)):
        cli("run", run, *server.options, "--frames", frames, "--limit", 1)
    async with running(project, on_first_question) as user:
        await user.press("F", "right")
        await user.wait_for("two saw 2 frames", "30/39", "┼")
        await user.press("F", "right")
        await user.wait_for("four saw 4 frames", "15/39")
        await user.press("F", "right")
        await user.wait_for("16/39")
        await user.press("j", "F")
        await user.wait_for("No model's answer")


async def test_the_next_videos_first_frames_are_decoded_ahead(project):
    fingerprint = videos.get(project.db, 2).fingerprint
    async with running(project, on_first_question) as user:
        await user.press("a", "a", "a")
        await user.until(lambda: user.app.app_context.frame_cache.get(fingerprint, 0))
        assert "pour.mp4" in user.text


async def test_a_clip_range_bounds_the_player(project):
    edit(project, "closed", clip=(0.4, 0.8))
    async with running(project, on_first_question) as user:
        await user.press("left")
        await user.wait_for("10/39")
        await user.press("end")
        await user.wait_for("20/39")


async def test_shortcut_letters_stay_text_in_a_form_and_frames_still_step(project):
    async with running(project, on_first_question) as user:
        await user.press("j", "e", *" a x q u", "pagedown", "ctrl+s")
        await user.wait_for("Saved", " 1/39")
    saved = item(project, "gated")
    assert saved.content.text == "How do you steady the cup? a x q u"
    assert saved.state is ItemState.DRAFT


async def test_gating_a_question_asks_for_its_premise(project):
    async with running(project, on_first_question) as user:
        await user.press("j", "j", "c", *"I tilt", "ctrl+s")
        await user.wait_for("! A gated question needs")
        await user.press("tab", *"upright", "ctrl+s")
        await user.wait_for("GATED", "upright")
    question = item(project, "open").content
    assert (question.gated, question.false_premise, question.really) == (True, "I tilt", "upright")


async def test_a_new_question_takes_the_form_of_its_task(project):
    async with running(project, on_first_question) as user:
        await user.press("j", "n", *"When?", "shift+tab", "shift+tab", "t")
        await user.wait_for("Option 5")
        await user.press("tab", "tab", "tab", *"Now", "tab", *"Later", *["tab"] * 4, "2", "ctrl+s")
        await user.wait_for("question 4/4")
    added = items.questions_of(project.db, 1)[-1].content
    assert (added.task, added.options, added.answer) == ("TR", ("Now", "Later"), "Later")


async def test_leaving_a_form_keeps_its_text_until_it_is_discarded(project):
    async with running(project, on_first_question) as user:
        await user.press("tab", "e", *" More", "escape")
        await user.wait_for("Unsaved edit", "text kept")
        await user.press("e", "ctrl+r")
        await user.wait_for("discarded", "saved ✓")
    assert unsaved_edits.of_person(project.db, "first") == []


async def test_a_save_waits_for_another_writer_and_is_announced_only_once_committed(project):
    async with running(project, on_first_question) as user:
        await user.press("e")
        with open_project() as other_project, other_project.db.write():
            await user.press("!")
            await user.wait_for("jug?!", "keeping…")
            saving = asyncio.create_task(user.press("ctrl+s"))
            await user.pilot.pause()
            assert not any(word in user.text for word in ("Saved", "saved ✓", "kept", "locked"))
        await saving
        await user.wait_for("Saved")
        assert item(project, "closed").content.text.endswith("jug?!")


async def test_a_failed_save_says_so_and_keeps_the_text(project):
    async with running(project, on_first_question) as user:
        await user.press("e", "!")
        await user.wait_for("text kept")
        await user.app.app_context.run_action(project.db.execute, "PRAGMA query_only = ON")
        await user.press("!", "ctrl+s")
        await user.wait_for("jug?!!", "readonly")
        assert not any(word in user.text for word in ("Saved", "saved ✓", "text kept"))
        await user.app.app_context.run_action(project.db.execute, "PRAGMA query_only = OFF")
        await user.press("ctrl+s")
        await user.wait_for("Saved")
    assert item(project, "closed").content.text.endswith("jug?!!")


async def test_a_conflicting_save_shows_both_versions_and_asks(project):
    async with running(project, on_first_question) as user:
        await user.press("j", "e", *" Mine")
        edit(project, "gated", SECOND, text="Their wording?")
        await user.press("ctrl+s")
        await user.wait_for("Their wording?", "cup? Mine", "second saved")
        assert item(project, "gated").content.text == "Their wording?"
        await user.press("ctrl+s")
    assert item(project, "gated").content.text.endswith("Mine")


async def test_rejecting_takes_a_reason_and_can_be_undone(project):
    async with running(project, on_first_question) as user:
        await user.press("x", *"unclear", "enter", "k")
        await user.wait_for("✗ rejected by first: unclear")
        await user.press("u")
        await user.wait_for("withdrawn")
    assert item(project, "closed").state is ItemState.DRAFT


async def test_an_answers_gate_is_marked_beside_the_draft(project):
    answer(project, "base", "gated", gate_passed=True, correctness=8, detailedness=6)
    async with running(project, on_first_question) as user:
        await user.press("j", "g")
        await user.wait_for("Select a model's answer first")
        await user.press("tab", "tab", "g")
        await user.wait_for("gate ✗ · C0 D0 · marked")
    assert result(project, "base", "gated").score == 0


async def test_a_new_answer_appears_by_itself(project):
    async with running(project, on_first_question) as user:
        await user.wait_for("✓1 My right")
        assert "Model answers" not in user.text
        answer(project, "late", "closed", choice="Both hands.")
        await user.wait_for("late  wrong")


async def test_markup_and_escape_codes_are_shown_as_text(project):
    edit(project, "closed", text=HOSTILE, task="[/]")
    items.revise(project.db, items.caption_of(project.db, 1).id, Caption(HOSTILE), FIRST)
    answer(project, "[/b]", "closed", HOSTILE)
    async with running(project, on_first_question) as user:
        await user.until(lambda: user.text.count(ESCAPED) == 3)
        await user.wait_for("[/] · draft", "[/b]")
        await user.press("e")
        await user.wait_for("‹ [/] ›", "␛]0;t␇")
        assert "\x1b" not in user.text
        await user.press("ctrl+s")
        await user.wait_for("Nothing changed")


async def test_markup_and_escape_codes_in_a_files_name_or_an_error_are_shown_as_text(
    project, tmp_path
):
    videos.rename(project.db, 1, HOSTILE)
    project.db.execute("UPDATE videos SET path = 'gone', found_at = '/gone'")
    rows = [{"id": "closed", "error": f"No: {HOSTILE}"}]
    import_run(project, write_json(tmp_path / "r.json", rows), "a")
    async with running(project, on_first_question) as user:
        await user.wait_for(f"{ESCAPED} · video 1/2", f"{ESCAPED} is no longer", f"No: {ESCAPED}")
        user.app.screen.message.show_error(f"Refused: {HOSTILE}")
        await user.wait_for(f"Refused: {ESCAPED}")
        assert "\x1b" not in user.text


async def test_a_replaced_video_is_named_and_its_questions_stay_usable(project):
    write_clip(project.folder / "videos" / "pour.mp4", 5)
    async with running(project, on_first_question, size=(200, 36)) as user:
        await user.wait_for("pour.mp4", "changed")
        await user.press("space", "right", "a")
    assert item(project, "closed").state is ItemState.AWAITING


async def test_a_missing_video_is_named_and_its_questions_stay_usable(project):
    project.db.execute("UPDATE videos SET path = 'gone', found_at = '/gone'")
    async with running(project, on_first_question) as user:
        await user.wait_for("pour.mp4 is no longer at /gone")
        await user.press("space", "right", "a")
    assert item(project, "closed").state is ItemState.AWAITING


@pytest.mark.parametrize("screen", [AnnotateScreen, VerifyScreen])
async def test_no_key_breaks_an_empty_project(empty_project, screen):
    async with running(empty_project, screen) as user:
        await user.wait_for(screen.EMPTY_MESSAGE[:25])
        await user.press(
            *"aexcnsuDSChrioIydgjkJK1:lzZ(FRf", "escape", "space", "tab", "right", "down"
        )
        await user.press("a")
        await user.wait_for("nothing here to work on")


async def test_verifying_is_blind_until_the_verdict(project):
    answer(project, "base", "closed", choice="Both hands.")
    decide(project, "closed", FIRST)
    async with running(project, VerifyScreen, SECOND) as user:
        await user.wait_for("Which is right?", "Hidden until")
        assert not any(secret in user.text for secret in ("✓1", "approved by", "awaiting", "base"))
        await user.press("2")
        await user.wait_for("✓1 My right hand.", "My left hand.  ← your answer")
        await user.press("a", "k")
        await user.wait_for("approved by first", "base  wrong", "verified")


async def test_the_blind_pick_hides_the_caption_until_it_is_made(project):
    async with running(project, VerifyScreen, SECOND) as user:
        await user.press("tab")
        await user.wait_for("First choose your own answer")
        assert "I lift the jug" not in user.text
        await user.press("1")
        await user.wait_for("I lift the jug")


async def test_a_video_opens_on_its_draft_caption_which_stands_once_while_edited(project):
    async with running(project, AnnotateScreen) as user:
        await user.wait_for("0/39")
        size_before = user.app.screen.player.size
        await user.press("e")
        await user.wait_for("Who does what")
        assert user.text.count("I lift the jug") == 1
        assert user.app.screen.owner.player.size.area > size_before.area
        await user.press("escape", "a")
        await user.wait_for("Approved the caption")
    async with running(project, AnnotateScreen) as user:
        await user.press("a")
        await user.wait_for("Approved closed")


async def test_the_video_jumps_plays_and_loops_while_a_form_has_the_focus(project):
    async with running(project, AnnotateScreen) as user:
        player = user.app.screen.player
        await user.press("e", "f7")
        assert player.position.frame == 25
        await user.press("f5", "ctrl+l", *" More")
        assert player.position.playing
        await user.press("ctrl+t", "ctrl+s")
        assert not player.position.playing
    assert items.caption_of(project.db, 1).content.text.endswith(" More")


async def test_two_keys_change_the_right_option_and_a_digit_alone_does_not(project):
    async with running(project, on_first_question) as user:
        await user.press("3", "=", "escape", "3")
        assert item(project, "closed").content.position == 0
        await user.press("=", "2")
        await user.wait_for("✓2 My left hand.")
        await user.press("u")
    assert item(project, "closed").content.position == 0


async def test_five_long_options_can_be_read_on_a_small_screen(project):
    words = "I hold the wheel with my left hand, turn the nut with my right hand, and then pull "
    options = tuple(
        f"{words}the axle out of the fork, slowly and steadily, end{n}" for n in range(5)
    )
    text = (
        "What is the order of your main actions to loosen and remove the fasteners on both sides?"
    )
    edit(project, "closed", text=text, options=options, answer=options[1])
    async with running(project, on_first_question, size=(80, 24)) as user:
        await user.wait_for("What is the order", *(f"end{n}" for n in range(5)), "0/39")


async def test_a_flagged_question_shows_how_its_caption_changed(project):
    caption = items.caption_of(project.db, 1)
    note = caption.content.graded_hash
    events.record(project.db, item(project, "closed"), EventKind.GROUNDED, FIRST, note=note)
    items.revise(project.db, caption.id, Caption(caption.content.text.replace("jug", "pot")), FIRST)
    async with running(project, on_first_question, size=(200, 50)) as user:
        await user.wait_for("FLAGGED", "[-jug-]{+pot+}")
