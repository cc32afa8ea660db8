import os
import re
import shlex
from pathlib import Path

from cfgtui import sample_data
from cfgtui.engine.models.choices import read_choice
from cfgtui.tui.commands.reference import reference
from tests.support.terminal import Terminal

ROOT = Path(__file__).parents[1]


def anchors_of(page):
    headings = re.findall(r"(?m)^#+ (.*)", page.read_text().lower())
    return [re.sub(r"[^\w -]", "", heading).replace(" ", "-") for heading in headings]


def test_the_reference_is_what_the_code_gives():
    assert (ROOT / "docs" / "reference.md").read_text() == reference(), "run `make reference`"


def test_every_link_leads_somewhere():
    for page in [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")]:
        for file, anchor in re.findall(r"\]\(([^)#:]*)(?:#([\w-]+))?\)", page.read_text()):
            target = page.parent / file if file else page
            assert target.exists(), (page, file)
            if anchor:
                assert anchor in anchors_of(target), (page, file)


def test_the_examples_of_choices_are_read_as_the_manual_says():
    options = ["A red cup", "A blue plate", "A fork"]
    page = (ROOT / "docs" / "choices.md").read_text()
    examples = re.findall(r"(?m)\| `([^`]+)` \| (B|no choice) \|$", page)
    assert len(examples) == 9
    for reply, choice in examples:
        assert read_choice(reply, options) == ("A blue plate" if choice == "B" else None), reply


def test_the_tutorials_commands_run(cli, monkeypatch):
    monkeypatch.setenv("SAMPLE", str(sample_data.FOLDER))
    lines = re.findall(r"(?m)^cfgtui (.*)", (ROOT / "docs" / "tutorial.md").read_text())
    # For each command that opens the app: a key to press, and the text that should follow.
    interactions = {"annotate": ("aa", "Approved .*-01"), "review": ("2", "You prefer large")}
    for line in lines:
        words = shlex.split(os.path.expandvars(line))
        if words[0] not in interactions:
            cli(*words)
            continue
        key, expected_text = interactions[words[0]]
        with Terminal(*words) as terminal:
            terminal.wait_for(r" 0/\d+")
            terminal.type(key)
            terminal.wait_for(expected_text)
            terminal.quit()
    assert "B's share" in Path("audit.html").read_text().replace("&#39;", "'")
    assert len(Path("questions.csv").read_text().splitlines()) == 2


def test_the_shell_completes_commands_and_options(cli, monkeypatch):
    monkeypatch.setenv("_CFGTUI_COMPLETE", "complete_bash")
    for typed, completion in {"cfgtui fre": "freeze", "cfgtui audit --ht": "--html"}.items():
        monkeypatch.setenv("COMP_WORDS", typed)
        monkeypatch.setenv("COMP_CWORD", str(typed.count(" ")))
        assert cli().out.split() == [completion]
