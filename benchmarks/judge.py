"""A real judge against the people who labelled NQ301 (ehsk/OpenQA-eval), beside GPT-4.

python -m benchmarks.judge FOLDER_OF_NQ301 MODEL [CASES]
"""

import csv
import json
import random
import sys
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

from cfgtui.engine import models, open_project, read_results
from cfgtui.engine.analysis import rater_statistics
from cfgtui.engine.formats.imports.runs import import_run
from cfgtui.engine.jobs.planning.runs import plan_judging
from cfgtui.engine.jobs.runtime.process import run_engine
from cfgtui.engine.jobs.settings import JudgeSettings
from cfgtui.store.folder import project as folders


@dataclass(frozen=True)
class Case:
    question: str
    answer: str
    people: bool
    gpt_4: bool


def nq301(folder: Path) -> list[Case]:
    def read(name: str) -> dict[tuple[str, str], dict[str, str]]:
        with (folder / f"NQ301_{name}.tsv").open(encoding="utf-8") as file:
            rows = list(csv.DictReader(file, delimiter="\t"))
        return {(row["id"], row["Model answer"]): row for row in rows if row["Acceptable?"]}

    people, gpt_4 = read("human"), read("gpt-4")
    return [
        Case(row["Question"], key[1], *(r["Acceptable?"] == "Yes" for r in (row, gpt_4[key])))
        for key, row in people.items()
        if key in gpt_4
    ]


def reference_for(case: Case, cases: list[Case]) -> str | None:
    """The files hold no references, so the shortest other answer that people accepted is one."""
    accepted = (c.answer for c in cases if c.question == case.question and c.people and c != case)
    return min(accepted, key=len, default=None)


def main() -> None:
    cases, count = nq301(Path(sys.argv[1])), int(sys.argv[3]) if sys.argv[3:] else 200
    sample = random.Random(0).sample([c for c in cases if reference_for(c, cases)], count)
    rows = [
        {"question_key": str(number), "question": case.question, "reply": case.answer}
        | {"reference": reference_for(case, cases)}
        for number, case in enumerate(sample)
    ]
    with TemporaryDirectory() as scratch:
        folders.create(folder := Path(scratch))
        (folder / "rows.json").write_text(json.dumps(rows))
        with open_project(folder) as project:
            import_run(project, folder / "rows.json", "run")
            plan_judging(
                project, "run", JudgeSettings(model=models.resolve_model(project, sys.argv[2]))
            )
            run_engine(folder, None)
            judged = read_results(project, "run").filter(status="scored")
    ours = [(sample[int(key)], right) for key, right in judged["question_key", "correct"].rows()]
    print(f"Judged {len(ours)} of {count}. People accepted {sum(c.people for c, _ in ours)}.")
    for name, said in {sys.argv[2]: ours, "GPT-4": [(c, c.gpt_4) for c, _ in ours]}.items():
        rated = [(case.question, right, case.people) for case, right in said]
        print(f"{name} accepted {sum(right for _, right in said)}")
        for statistic in (rater_statistics.share_agreed, rater_statistics.kappa):
            print(
                f"  {statistic.__name__}", rater_statistics.estimate_statistic(statistic, rated, 0)
            )


if __name__ == "__main__":
    main()
