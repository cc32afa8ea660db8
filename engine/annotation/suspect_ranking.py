"""Rank a project's questions by the evidence that they are faulty."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from cfgtui.engine.analysis.votes import weigh_votes
from cfgtui.engine.analysis.words import quoted
from cfgtui.engine.annotation.signs import Sign, find_signs
from cfgtui.engine.results.ablations import ablation_of
from cfgtui.store.database.connection import Database
from cfgtui.store.dataset import items
from cfgtui.store.dataset.content import NO_TASK, OPTION_LETTERS, Question
from cfgtui.store.dataset.items import Item
from cfgtui.store.evaluation import runs, stated_questions
from cfgtui.store.evaluation.runs import Run, RunOrigin
from cfgtui.store.evaluation.stated_questions import StatedQuestion
from cfgtui.store.hashing import stable_random
from cfgtui.store.review import suspects

_EXPECTED_OF_SYSTEMS = 0.6
_EXPECTED_OF_PEOPLE = 0.9
_UNPASSED_GATE = Sign("No system or person passes its gate, so its premise may be true.", 1.0)
_MAX_NAMES = 3
_VOTE_SCHEMA = {"key": pl.String, "correct": pl.Int8, "gate_passed": pl.Int8, "choice": pl.String}


@dataclass(frozen=True)
class Suspect:
    """A question, with the evidence that it is faulty."""

    question_key: str
    question: str
    reference: str
    score: float
    """The weight of the evidence. Above 0, more speaks against the question than for it."""
    reasons: list[str]
    likely_answer: str | None
    item: Item[Question] | None
    """None for a question that only imported results state."""
    evidence: frozenset[str]
    """Each vote and sign, so that a check can tell new ones."""


class SuspectRanking:
    """The evidence on every live question, as it was when this was made."""

    def __init__(self, db: Database) -> None:
        with db.read():
            self._items = {item.key: item for item in items.questions(db) if item.state.live}
            voters = [run for run in runs.list_all(db) if _is_witness(run)]
            votes = pl.concat([_read_picks(db, self._items), *(_read(db, run) for run in voters)])
            self._questions = {key: item.content for key, item in self._items.items()}
            self._questions |= _stated_questions(db, voters, votes["key"], self._questions)
            self._signs = _find_all_signs(db, self._items)
            self._checks = {check.item_id: check for check in suspects.checks(db)}
        self._keys = list(self._questions)
        self._votes = votes.with_columns(
            question=pl.col("key").replace_strict(self._keys, range(len(self._keys)), default=None),
            voice=pl.col("name").rank("dense") - 1,
            correct=pl.col("correct").cast(pl.Boolean),
        ).sort("question")
        self._starts = np.searchsorted(
            self._votes["question"].to_numpy(), range(len(self._keys) + 1)
        )
        weighed = weigh_votes(self._votes, list(self._questions.values()))
        self._rivals = weighed.rivals
        gates = self._votes.drop_nulls("gate_passed").group_by("key")
        unpassed = gates.agg(pl.max("gate_passed"), pl.n_unique("voice"))
        for key in unpassed.filter(pl.col("voice") > 1, gate_passed=0)["key"]:
            if self._questions[key].gated:
                self._signs[key].append(_UNPASSED_GATE)
        weights = [sum(sign.weight for sign in self._signs.get(key, ())) for key in self._keys]
        self._scores = (weighed.scores + weights).round(6)
        self.voices: list[str] = sorted(self._votes["name"].unique())

    def __len__(self) -> int:
        return len(self._keys)

    def ranked(self) -> Iterator[Suspect]:
        """Yield the questions that something speaks against, without those that stay cleared."""
        order = np.lexsort((np.random.default_rng(0).random(len(self)), -self._scores))
        for number in order.tolist():
            suspect, objections = self._examine(number)
            check = self._checks.get(suspect.item.id) if suspect.item else None
            question = self._questions[suspect.question_key]
            if check and check.question_hash == suspects.hash_question(question):
                objections -= set(check.evidence)
            if objections:
                yield suspect

    def at_random(self) -> Iterator[Suspect]:
        """Yield the project's unchecked questions, in a random order that is always the same."""
        for number in sorted(
            range(len(self._items)), key=lambda number: stable_random("faults", self._keys[number])
        ):
            if self._items[self._keys[number]].id not in self._checks:
                yield self._examine(number)[0]

    def _examine(self, number: int) -> tuple[Suspect, set[str]]:
        """Return a question's record, and the part of its evidence that speaks against it."""
        key = self._keys[number]
        question, signs = self._questions[key], self._signs.get(key, [])
        votes = self._votes[int(self._starts[number]) : int(self._starts[number + 1])]
        names_by_answer: dict[str | None, set[str]] = defaultdict(set)
        for name, is_right, choice in votes.select("name", "correct", "choice").iter_rows():
            names_by_answer[question.answer if is_right else choice].add(name)
        evidence = {
            f"{name}: {answer}": answer != question.answer
            for answer, names in names_by_answer.items()
            for name in names
        } | {sign.text: sign.weight > 0 for sign in signs}
        pointed_to = (sign.answer for sign in signs if sign.answer)
        suspect = Suspect(
            question_key=key,
            question=question.text,
            reference=question.answer,
            score=float(self._scores[number]),
            reasons=[*_describe_votes(names_by_answer, question), *(sign.text for sign in signs)],
            likely_answer=self._rivals.get(number) or next(pointed_to, None),
            item=self._items.get(key),
            evidence=frozenset(evidence),
        )
        return suspect, {text for text, is_against in evidence.items() if is_against}


def _is_witness(run: Run) -> bool:
    """A run that could not see the video or the options fails for reasons of its own."""
    return not (ablation_of(run) or run.settings.get("without_options"))


def _read(db: Database, run: Run) -> pl.DataFrame:
    rows = [row for batch in suspects.votes_of_run(db, run.id) for row in batch]
    prior = _EXPECTED_OF_PEOPLE if run.origin is RunOrigin.PEOPLE else _EXPECTED_OF_SYSTEMS
    table = pl.DataFrame(rows, _VOTE_SCHEMA, orient="row")
    return table.with_columns(name=pl.lit(run.system), prior=prior)


def _read_picks(db: Database, live: Mapping[str, Item[Question]]) -> pl.DataFrame:
    by_id = {item.id: item for item in live.values()}
    rows = [
        (item.key, int(choice == item.content.answer), None, choice, f"{person} (blind pick)")
        for item_id, person, choice in suspects.blind_picks(db)
        if (item := by_id.get(item_id))
    ]
    table = pl.DataFrame(rows, _VOTE_SCHEMA | {"name": pl.String}, orient="row")
    return table.with_columns(prior=_EXPECTED_OF_PEOPLE)


def _stated_questions(
    db: Database, voters: Sequence[Run], keys: pl.Series, known: Mapping[str, Question]
) -> dict[str, Question]:
    """Return the answered questions that the project lacks, as the first result states each."""
    missing = set(keys.unique()) - known.keys()
    stated: dict[str, StatedQuestion] = {}
    for run in voters:
        if missing - stated.keys():
            stated = stated_questions.of_imported_answers(db, run.id) | stated
    # Results that give only letters had at least the options that are ever right.
    letters = tuple(sorted({one.reference for one in stated.values()} & set(OPTION_LETTERS)))
    return {
        key: Question(
            NO_TASK,
            one.question,
            one.reference,
            one.options or (letters if one.reference in letters else ()),
        )
        for key, one in stated.items()
        if key in missing
    }


def _find_all_signs(db: Database, live: Mapping[str, Item[Question]]) -> dict[str, list[Sign]]:
    captions = {one.video_id: one.content.text for one in items.captions(db) if one.state.live}
    with_opinions = suspects.ids_with_opinions(db)
    signs = defaultdict(list)
    for key, item in live.items():
        opinions = suspects.opinions_on(db, item) if item.id in with_opinions else []
        signs[key] = list(find_signs(item.content, captions.get(item.video_id), opinions))
    return signs


def _describe_votes(
    names_by_answer: Mapping[str | None, set[str]], question: Question
) -> Iterator[str]:
    voices = len(set().union(*names_by_answer.values()))
    wrong = {
        answer: names for answer, names in names_by_answer.items() if answer != question.answer
    }
    for answer, names in sorted(wrong.items(), key=lambda pair: (-len(pair[1]), pair[0] or "")):
        who = f": {', '.join(sorted(names))}" if len(names) <= _MAX_NAMES else ""
        what = f"chose {quoted(answer)}" if answer else "got it wrong"
        elsewhere = (voters for other, voters in names_by_answer.items() if other != answer)
        wavering = len(names & set().union(*elsewhere))
        how = f" ({wavering} only in some repeats)" if wavering else ""
        yield f"{len(names)} of {voices} {what}{how}{who}."
