import os
import re
import shlex
from pathlib import Path

from cfgtui import sample_data
from cfgtui.tui.commands.reference import reference
from tests.support.terminal import Terminal

ROOT = Path(__file__).parents[1]


def test_the_reference_is_what_the_code_gives():
    assert (ROOT / "docs" / "reference.md").read_text() == reference(), "run `make reference`"


def test_every_link_leads_somewhere():
    for page in [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")]:
        for file, anchor in re.findall(r"\]\(([^)#:]*)(?:#([\w-]+))?\)", page.read_text()):
            target = page.parent / file if file else page
            assert target.exists(), (page, file)
            if anchor:
                headings = re.findall(r"(?m)^#+ (.*)", target.read_text().lower())
                assert anchor in [re.sub(r"[^\w -]", "", h).replace(" ", "-") for h in headings]


def test_the_tutorials_commands_run(cli, monkeypatch):
    monkeypatch.setenv("SAMPLE", str(sample_data.FOLDER))
    lines = re.findall(r"(?m)^cfgtui (.*)", (ROOT / "docs" / "tutorial.md").read_text())
    keys = {"annotate": ("a", "Approved"), "review": ("2", "You prefer large")}
    for words in (shlex.split(os.path.expandvars(line)) for line in lines):
        if words[0] not in keys:
            cli(*words)
            continue
        with Terminal(*words) as terminal:
            terminal.sees(r" 0/\d+")
            terminal.type(keys[words[0]][0])
            terminal.sees(keys[words[0]][1])
            terminal.quit()
    assert "B's share" in Path("audit.html").read_text().replace("&#39;", "'")
    assert len(Path("questions.csv").read_text().splitlines()) == 2


def test_the_shell_completes_commands_and_options(cli, monkeypatch):
    monkeypatch.setenv("_CFGTUI_COMPLETE", "complete_bash")
    for typed, word in {"cfgtui fre": "freeze", "cfgtui audit --ht": "--html"}.items():
        monkeypatch.setenv("COMP_WORDS", typed)
        monkeypatch.setenv("COMP_CWORD", str(typed.count(" ")))
        assert cli().out.split() == [word]
