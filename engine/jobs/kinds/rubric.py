"""What a judge must reply, and how that reply becomes a judgment."""

from dataclasses import dataclass
from typing import Annotated, Any

from pydantic import BaseModel, BeforeValidator, Field, ValidationError

from cfgtui.engine.annotation.checks import words
from cfgtui.engine.models.interface import Reply, object_schema
from cfgtui.engine.models.replies import parse_json_object
from cfgtui.store.errors import describe_validation_error
from cfgtui.store.evaluation.judgments import Judgment


def _not_a_flag(value: object) -> object:
    if isinstance(value, bool):
        raise ValueError("should be a number")
    return value


_Score = Annotated[int, Field(ge=0, le=10), BeforeValidator(_not_a_flag)]


class _Scores(BaseModel):
    evidence: Annotated[list[str], BeforeValidator(lambda v: [v] if isinstance(v, str) else v)] = []
    gate_passed: bool | None = None
    correctness_reason: str = ""
    correctness: _Score
    detailedness_reason: str = ""
    detailedness: _Score


class _Match(BaseModel):
    gate_passed: bool | None = None
    reason: str = ""
    matches: bool


@dataclass(frozen=True)
class Rubric:
    """Scores against the caption where there is one, and else a match with the reference."""

    caption: str | None
    gated: bool

    @property
    def template(self) -> str:
        return "judge_match" if self.caption is None else "judge_scores"

    @property
    def schema(self) -> dict[str, Any]:
        """Reasons come before what they justify, and are bounded so that every reply ends."""
        text, flag = {"type": "string", "maxLength": 240}, {"type": "boolean"}
        score = {"type": "integer", "minimum": 0, "maximum": 10}
        gate = {"gate_passed": flag} if self.gated else {}
        if self.caption is None:
            keys: dict[str, Any] = {**gate, "reason": text, "matches": flag}
        else:
            keys = {
                "evidence": {"type": "array", "items": text, "maxItems": 2},
                **gate,
                "correctness_reason": text,
                "correctness": score,
                "detailedness_reason": text,
                "detailedness": score,
            }
        return object_schema(keys)

    def read(self, reply: Reply) -> Judgment:
        """A reply that cannot be used is kept as a failure, and never becomes a 0."""
        if reply.error or reply.cut_off:
            failure = reply.error or "The judge's reply was cut off. Raise --max-tokens."
            return Judgment(raw_reply=reply.text, failure=failure)
        try:
            return self._judgment(reply.text)
        except ValidationError as error:
            cause = describe_validation_error(error)
        except ValueError as error:
            cause = str(error)
        return Judgment(raw_reply=reply.text, failure=f"The judge's reply is unusable: {cause}.")

    def _judgment(self, raw: str) -> Judgment:
        said = (_Match if self.caption is None else _Scores).model_validate(parse_json_object(raw))
        if self.gated and said.gate_passed is None:
            raise ValueError("it has no gate_passed")
        gate_passed = said.gate_passed if self.gated else None
        if isinstance(said, _Match):
            return Judgment(gate_passed, said.matches, reason=said.reason, raw_reply=raw)
        caption = _words(self.caption or "")
        evidence = tuple(quote for quote in said.evidence if _words(quote))
        return Judgment(
            gate_passed=gate_passed,
            correctness=said.correctness,
            detailedness=said.detailedness,
            evidence=evidence,
            invented=tuple(quote for quote in evidence if _words(quote) not in caption),
            reason=f"{said.correctness_reason}\n{said.detailedness_reason}".strip(),
            raw_reply=raw,
        )


def _words(text: str) -> str:
    return " ".join(words(text))
