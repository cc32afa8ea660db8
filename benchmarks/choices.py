"""The choice parser against TempCompass's published verdicts on three models' raw replies.

python -m benchmarks.choices TEMPCOMPASS/auto_eval_results [--list]
"""

import json
import re
import sys
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from cfgtui.engine.models.replies import read_choice


@dataclass(frozen=True)
class Case:
    model: str
    options: list[str]
    reference: str
    reply: str
    published: bool
    by_rule: bool
    """Else the publishers asked ChatGPT."""

    @property
    def choice(self) -> str | None:
        return read_choice(self.reply, self.options)

    @property
    def agrees(self) -> bool:
        return (self.choice == self.reference) == self.published


def cases(folder: Path) -> Iterator[Case]:
    for path in sorted(folder.glob("*/multi-choice.json")):
        videos = json.loads(path.read_text(encoding="utf-8"))
        for row in (
            row for aspects in videos.values() for rows in aspects.values() for row in rows
        ):
            options = [text.strip() for text in re.findall(r"(?m)^[A-E]\.(.*)$", row["question"])]
            yield Case(
                path.parent.name,
                options,
                options["ABCDE".index(row["gt-answer"][0])],
                row["video-llm-prediction"] or "",
                bool(row["rating"]),
                row.get("match_success", True),
            )


def main() -> None:
    counts: dict[tuple[str, str], Counter[str]] = {}
    for case in cases(Path(sys.argv[1])):
        count = counts.setdefault((case.model, "rule" if case.by_rule else "ChatGPT"), Counter())
        count.update(replies=1, agreed=case.agrees, no_choice=case.choice is None)
        if "--list" in sys.argv and not case.agrees:
            print(case, f"-> {case.choice!r}\n")
    for (model, labeller), count in sorted(counts.items()):
        print(f"{model:20} {labeller:8}", dict(count))


if __name__ == "__main__":
    main()
