"""What a judge must reply, and how that reply becomes a judgment."""

from dataclasses import dataclass
from typing import Annotated, Any

from pydantic import BaseModel, BeforeValidator, Field, ValidationError

from cfgtui.engine.annotation.checks import words
from cfgtui.engine.models.interface import Reply, object_schema
from cfgtui.engine.models.replies import parse_json_object
from cfgtui.store.errors import describe_validation_error
from cfgtui.store.evaluation.judgments import Judgment


def _reject_bool(value: object) -> object:
    if isinstance(value, bool):
        raise ValueError("should be a number")
    return value


def _string_to_list(value: object) -> object:
    return [value] if isinstance(value, str) else value


_Score = Annotated[int, Field(ge=0, le=10), BeforeValidator(_reject_bool)]


class _ScoresReply(BaseModel):
    evidence: Annotated[list[str], BeforeValidator(_string_to_list)] = []
    gate_passed: bool | None = None
    correctness_reason: str = ""
    correctness: _Score
    detailedness_reason: str = ""
    detailedness: _Score


class _MatchReply(BaseModel):
    gate_passed: bool | None = None
    reason: str = ""
    matches: bool


@dataclass(frozen=True)
class Rubric:
    """How one answer is judged.

    With a caption, the judge scores the answer against it. Without one, the judge says whether the
    answer matches the reference.
    """

    caption: str | None
    gated: bool

    @property
    def template(self) -> str:
        """The name of the prompt template."""
        return "judge_match" if self.caption is None else "judge_scores"

    @property
    def schema(self) -> dict[str, Any]:
        """The JSON schema of the judge's reply.

        Reasons come before what they justify, and are bounded so that every reply ends.
        """
        text = {"type": "string", "maxLength": 240}
        flag = {"type": "boolean"}
        score = {"type": "integer", "minimum": 0, "maximum": 10}
        gate = {"gate_passed": flag} if self.gated else {}
        if self.caption is None:
            properties: dict[str, Any] = {**gate, "reason": text, "matches": flag}
        else:
            properties = {
                "evidence": {"type": "array", "items": text, "maxItems": 2},
                **gate,
                "correctness_reason": text,
                "correctness": score,
                "detailedness_reason": text,
                "detailedness": score,
            }
        return object_schema(properties)

    def read(self, reply: Reply) -> Judgment:
        """Turn the judge's reply into a judgment. An unusable one is a failure, and never a 0."""
        if reply.error or reply.cut_off:
            failure = reply.error or "The judge's reply was cut off. Raise --max-tokens."
            return Judgment(raw_reply=reply.text, failure=failure)
        try:
            return self._parse(reply.text)
        except ValidationError as error:
            cause = describe_validation_error(error)
        except ValueError as error:
            cause = str(error)
        return Judgment(raw_reply=reply.text, failure=f"The judge's reply is unusable: {cause}.")

    def _parse(self, raw: str) -> Judgment:
        reply_model = _MatchReply if self.caption is None else _ScoresReply
        parsed = reply_model.model_validate(parse_json_object(raw))
        if self.gated and parsed.gate_passed is None:
            raise ValueError("it has no gate_passed")
        gate_passed = parsed.gate_passed if self.gated else None
        if isinstance(parsed, _MatchReply):
            return Judgment(gate_passed, parsed.matches, reason=parsed.reason, raw_reply=raw)
        caption = _normalize(self.caption or "")
        evidence = tuple(quote for quote in parsed.evidence if _normalize(quote))
        return Judgment(
            gate_passed=gate_passed,
            correctness=parsed.correctness,
            detailedness=parsed.detailedness,
            evidence=evidence,
            invented=tuple(quote for quote in evidence if _normalize(quote) not in caption),
            reason=f"{parsed.correctness_reason}\n{parsed.detailedness_reason}".strip(),
            raw_reply=raw,
        )


def _normalize(text: str) -> str:
    return " ".join(words(text))
