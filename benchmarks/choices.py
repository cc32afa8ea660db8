"""Check the choice parser against TempCompass's published grades on three models' raw replies.

    python -m benchmarks.choices TEMPCOMPASS/auto_eval_results [--list]

With `--list`, it also prints each reply on which the two disagree.
"""

import json
import re
import sys
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from cfgtui.engine.models.replies import read_choice


@dataclass(frozen=True)
class Case:
    """One model's reply to a multiple-choice question, with the published grade on it."""

    model: str
    options: list[str]
    reference: str
    reply: str
    published: bool
    """Whether TempCompass's authors scored the reply as correct."""
    by_rule: bool
    """Whether their matching rule gave that grade. Where it could not, they asked ChatGPT."""

    @property
    def choice(self) -> str | None:
        """The option that cfgtui's parser reads from the reply, if any."""
        return read_choice(self.reply, self.options)

    @property
    def agrees(self) -> bool:
        """Whether cfgtui's grade is the same as the published one."""
        return (self.choice == self.reference) == self.published


def read_cases(folder: Path) -> Iterator[Case]:
    """Yield all the replies in TempCompass's results, which have a subfolder for each model."""
    for path in sorted(folder.glob("*/multi-choice.json")):
        videos = json.loads(path.read_text(encoding="utf-8"))
        for aspects in videos.values():
            for rows in aspects.values():
                for row in rows:
                    yield _parse_case(path.parent.name, row)


def _parse_case(model: str, row: dict) -> Case:
    options = [text.strip() for text in re.findall(r"(?m)^[A-E]\.(.*)$", row["question"])]
    correct_letter = row["gt-answer"][0]
    return Case(
        model=model,
        options=options,
        reference=options["ABCDE".index(correct_letter)],
        reply=row["video-llm-prediction"] or "",
        published=bool(row["rating"]),
        by_rule=row.get("match_success", True),
    )


def main() -> None:
    """Print the agreement for each model, separately for the rule's grades and ChatGPT's."""
    counts: dict[tuple[str, str], Counter[str]] = defaultdict(Counter)
    for case in read_cases(Path(sys.argv[1])):
        labeller = "rule" if case.by_rule else "ChatGPT"
        counts[case.model, labeller].update(
            replies=1, agreed=case.agrees, no_choice=case.choice is None
        )
        if "--list" in sys.argv and not case.agrees:
            print(case, f"-> {case.choice!r}\n")
    for (model, labeller), count in sorted(counts.items()):
        print(f"{model:20} {labeller:8}", dict(count))


if __name__ == "__main__":
    main()
