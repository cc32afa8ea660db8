"""Compare a real judge, and GPT-4, with the people who labelled NQ301 (ehsk/OpenQA-eval).

python -m benchmarks.judge FOLDER_OF_NQ301 MODEL [CASES]
"""

import csv
import json
import random
import sys
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

from cfgtui.engine import ImportRunRequest, create_project, import_run, read_results
from cfgtui.engine.analysis.rater_statistics import estimate_statistic, kappa, share_agreed
from cfgtui.engine.services import engine_control
from cfgtui.engine.services.requests import JudgeRequest
from cfgtui.engine.services.submission import submit

_DEFAULT_CASES = 200


@dataclass(frozen=True)
class Case:
    """A model's answer to a question, and whether people and GPT-4 accepted it."""

    question: str
    answer: str
    accepted_by_people: bool
    accepted_by_gpt_4: bool


def read_nq301(folder: Path) -> list[Case]:
    """Read the answers in NQ301 that both people and GPT-4 labelled."""
    human_rows = _read_labelled_rows(folder / "NQ301_human.tsv")
    gpt_4_rows = _read_labelled_rows(folder / "NQ301_gpt-4.tsv")
    return [
        Case(
            question=row["Question"],
            answer=row["Model answer"],
            accepted_by_people=row["Acceptable?"] == "Yes",
            accepted_by_gpt_4=gpt_4_rows[key]["Acceptable?"] == "Yes",
        )
        for key, row in human_rows.items()
        if key in gpt_4_rows
    ]


def _read_labelled_rows(path: Path) -> dict[tuple[str, str], dict[str, str]]:
    """Return the rows that have a label, keyed by the question's id and the answer."""
    with path.open(encoding="utf-8") as file:
        rows = list(csv.DictReader(file, delimiter="\t"))
    return {(row["id"], row["Model answer"]): row for row in rows if row["Acceptable?"]}


def reference_for(case: Case, cases: list[Case]) -> str | None:
    """Return the shortest other answer to the same question that people accepted, if there is one.

    It stands in for the reference answer, which NQ301's files do not have.
    """
    accepted = [
        other.answer
        for other in cases
        if other.question == case.question and other.accepted_by_people and other != case
    ]
    return min(accepted, key=len, default=None)


def judge_sample(model: str, sample: list[Case], cases: list[Case]) -> list[tuple[Case, bool]]:
    """Judge the sample in a temporary project, and return each scored case with its judgment."""
    rows = [
        {
            "question_key": str(number),
            "question": case.question,
            "reply": case.answer,
            "reference": reference_for(case, cases),
        }
        for number, case in enumerate(sample)
    ]
    with TemporaryDirectory() as scratch, create_project(scratch) as project:
        path = project.folder / "rows.json"
        path.write_text(json.dumps(rows))
        import_run(project, ImportRunRequest(path=path, name="run"))
        submit(project, JudgeRequest(runs="run", model=model), start_engine=False)
        engine_control.work_in_foreground(project)
        scored = read_results(project, "run").filter(status="scored")
    return [
        (sample[int(key)], correct) for key, correct in scored["question_key", "correct"].rows()
    ]


def report_agreement(judge_name: str, judgments: list[tuple[Case, bool]]) -> None:
    """Print how well a judge's judgments agree with people's, with intervals over questions."""
    print(f"{judge_name} accepted {sum(accepted for _, accepted in judgments)}")
    ratings = [(case.question, accepted, case.accepted_by_people) for case, accepted in judgments]
    for statistic in (share_agreed, kappa):
        print(f"  {statistic.__name__}", estimate_statistic(statistic, ratings, seed=0))


def main() -> None:
    """Judge a random sample of the cases that have a reference, and print the agreement."""
    cases = read_nq301(Path(sys.argv[1]))
    model = sys.argv[2]
    count = int(sys.argv[3]) if len(sys.argv) > 3 else _DEFAULT_CASES
    with_reference = [case for case in cases if reference_for(case, cases)]
    sample = random.Random(0).sample(with_reference, count)

    judgments = judge_sample(model, sample, cases)
    accepted_by_people = sum(case.accepted_by_people for case, _ in judgments)
    print(f"Judged {len(judgments)} of {count}. People accepted {accepted_by_people}.")
    report_agreement(model, judgments)
    report_agreement("GPT-4", [(case, case.accepted_by_gpt_4) for case, _ in judgments])


if __name__ == "__main__":
    main()
