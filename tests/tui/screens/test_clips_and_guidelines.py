"""Cutting clips, setting a question's clip range, and reading the guidelines, in the app."""

from cfgtui.engine import list_clips
from tests.support.pilot import on_first_question, running
from tests.support.projects import item
from tests.support.sessions import verdict_on


async def test_clips_are_marked_named_adjusted_and_archived(project):
    def spans():
        return [(clip.name, round(clip.start * 25), clip.frames) for clip in list_clips(project)]

    async with running(project) as user:
        await user.press("c")
        await user.wait_for("recording 1/2", " 0/39")
        await user.press("right", "i", "shift+right", "o", "enter", "enter")
        await user.wait_for("Cut pour_001.", "12/39")
        await user.press("shift+right", "o", "enter", "enter")
        await user.wait_for("Cut pour_002.")
        assert spans() == [("pour_001", 1, 11), ("pour_002", 12, 11)]
        await user.press("j", "right", "i", "e", "j", "x")
        await user.wait_for("Archived pour_002.")
        assert spans() == [("pour_001", 2, 10)]
        await user.press("u", "u")
        await user.until(lambda: spans() == [("pour_001", 1, 11), ("pour_002", 12, 11)])


async def test_the_evidence_span_is_offered_as_the_clip_range(project):
    async with running(project, on_first_question) as user:
        await user.wait_for(" 0/39")
        await user.press("shift+right", "i", "shift+right", "o", "B", "enter")
        await user.wait_for("Saved.")
    assert item(project, "closed").content.clip == (0.4, 0.8)


async def test_new_guidelines_are_announced_and_a_rejection_takes_a_listed_reason(project):
    (project.folder / "guidelines.md").write_text("Name **each** hand. [red]\x1b[2J")
    async with running(project, on_first_question) as user:
        await user.wait_for("This project has guidelines. Press G.")
        await user.press("G")
        await user.wait_for("FAU · Factual Action Understanding", "Name each hand. [red]␛[2J")
        await user.press("escape", "x", "tab", "right", "enter")
        await user.wait_for("Rejected closed.")
        assert "Press G" not in user.text
    assert verdict_on(project, "closed").category == "wrong answer"
