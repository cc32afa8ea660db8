"""Check the choice parser against published grades, and measure how its time grows.

    python -m benchmarks.choices TEMPCOMPASS/auto_eval_results [VLMEVALKIT.xlsx] [LMMS_EVAL.jsonl]
    python -m benchmarks.choices --growth

With `--list`, it also prints each reply on which the parser and the published grade disagree.
"""

import argparse
import json
import re
import time
from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import polars as pl

from cfgtui.engine.models.replies import parse_json_object, read_reply

_OPTIONS = ["The arm lifts a cup", "The arm opens a drawer", "5", "-90"]

# What a model that is stuck might repeat, and what is hard on regular expressions.
_REPEATED_TEXTS = [
    *("The answer is B. ", "It is not (A) ", "B. The arm opens a drawer ", "The arm lifts a cup. "),
    *("not the arm lifts a cup, ", "So 5. ", "Answer: ", "Answer: 5 ", "A\n", "A. x\n", "A or "),
    *("A is correct ", "others ", "答案是B", " ", "\n", " \n", "A", "a ", "(", "[", "{", "}", '"'),
    *("*", "_", "-", ".", "<", "<a", "<|", "\\", "1", "1,", "1.", "0", ".0", "1 ", "1, ", "one "),
    *("<think>", "</think>", "<think_", "<reason>x</reason>", "<|channel|>final", "<|end|> "),
    *("<answer>", "<answer>B</answer>", "\\boxed{", "\\frac{1", "<|begin_of_box|>", "```"),
    *('{"answer": "B"} ', '{"answer": ', '{"answer": "B", ', '{"a": 1 x} ', '"a": "b" ', '{"a'),
]


@dataclass(frozen=True)
class Case:
    """One model's reply to a multiple-choice question, with the published grade on it."""

    model: str
    options: list[str]
    reference: str
    reply: str
    published: bool
    """Whether the publisher scored the reply as correct."""
    by_rule: bool
    """Whether a matching rule gave that grade. Where it could not, TempCompass asked ChatGPT."""

    @property
    def choice(self) -> str | None:
        """The option that cfgtui's parser reads from the reply, if any."""
        return read_reply(self.reply, self.options)[2]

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
    options = _lettered_lines(row["question"])
    correct_letter = row["gt-answer"][0]
    return Case(
        model=model,
        options=options,
        reference=options["ABCDE".index(correct_letter)],
        reply=row["video-llm-prediction"] or "",
        published=bool(row["rating"]),
        by_rule=row.get("match_success", True),
    )


def _lettered_lines(question: str) -> list[str]:
    return [text.strip() for text in re.findall(r"(?m)^[A-E]\.(.*)$", question)]


def read_vlmevalkit_cases(path: Path) -> Iterator[Case]:
    """Yield the replies in a sheet of VLMEvalKit's that has its verdicts in the column `hit`."""
    columns = [*"ABCD", "answer", "prediction", "hit"]
    for row in pl.read_excel(path, columns=columns).iter_rows(named=True):
        options = [row[letter] or "" for letter in "ABCD"]
        reference = options["ABCD".index(row["answer"])]
        yield Case("VLMEvalKit", options, reference, row["prediction"], bool(row["hit"]), True)


def read_lmms_eval_cases(path: Path) -> Iterator[Case]:
    """Yield the replies in a samples file of lmms-eval's that is graded by exact match."""
    for line in path.read_text(encoding="utf-8").splitlines():
        row = json.loads(line)
        options = _lettered_lines(row["input"])
        reference = options["ABCDE".index(row["target"])]
        reply = row["filtered_resps"][0]
        yield Case("lmms-eval", options, reference, reply, bool(row["exact_match"]), True)


def print_agreement(paths: list[Path], *, list_differences: bool) -> None:
    """Print the agreement for each model, separately for a rule's grades and ChatGPT's."""
    readers = {".xlsx": read_vlmevalkit_cases, ".jsonl": read_lmms_eval_cases}
    counts: dict[tuple[str, str], Counter[str]] = defaultdict(Counter)
    for path in paths:
        for case in readers.get(path.suffix, read_cases)(path):
            labeller = "rule" if case.by_rule else "ChatGPT"
            counts[case.model, labeller].update(
                replies=1, agreed=case.agrees, no_choice=case.choice is None
            )
            if list_differences and not case.agrees:
                print(case, f"-> {case.choice!r}\n")
    for (model, labeller), count in sorted(counts.items()):
        print(f"{model:20} {labeller:8}", dict(count))


def print_growth(length: int = 46_000, factor: int = 4) -> None:
    """Print the time for each repetitive reply, and its ratio to that for a shorter one."""
    print(f"A ratio of {factor} is linear, and one of {factor**2} is quadratic.")
    for text in _REPEATED_TEXTS:
        short, long = (
            _seconds_to_read(text * (size // len(text))) for size in (length // factor, length)
        )
        print(f"{text!r:32} {long:6.3f} s  ratio {long / short:4.1f}", flush=True)


def _seconds_to_read(text: str) -> float:
    """The time to read a text as a choice and as a judge's JSON."""
    reply = f"Well. {text}. }}"
    start = time.process_time()
    read_reply(reply, _OPTIONS)
    with suppress(ValueError):
        parse_json_object(reply)
    return time.process_time() - start


def main() -> None:
    """Run the checks that the command line asks for."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("paths", nargs="*", type=Path)
    parser.add_argument("--list", action="store_true")
    parser.add_argument("--growth", action="store_true")
    arguments = parser.parse_args()
    print_agreement(arguments.paths, list_differences=arguments.list)
    if arguments.growth:
        print_growth()


if __name__ == "__main__":
    main()
