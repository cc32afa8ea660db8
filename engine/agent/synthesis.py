"""Have a model propose composite tools for some questions, and implement each."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from cfgtui.engine.agent import static_checks
from cfgtui.engine.agent.signatures import available_primitives
from cfgtui.engine.agent.tool_verification import mark_if_duplicate, verify_tool
from cfgtui.engine.models.interface import Model, Prompt, Reply
from cfgtui.engine.models.replies import parse_json_object, without_reasoning
from cfgtui.engine.models.retrying import retry_until_valid
from cfgtui.engine.prompts import Template
from cfgtui.store.errors import describe_validation_error
from cfgtui.store.evaluation.answers import Usage, sum_usage
from cfgtui.store.evaluation.tools import ToolCandidate, ToolStatus

MAX_PROPOSALS = 8
ATTEMPTS = 3

_Name = Annotated[str, Field(pattern=r"^[a-z][a-z0-9_]{0,40}$")]


class _Parameter(BaseModel):
    model_config = ConfigDict(json_schema_extra={"additionalProperties": False})
    name: _Name
    type: Literal["str", "int", "float", "bool"]


class _Proposal(BaseModel):
    model_config = _Parameter.model_config
    name: _Name
    purpose: str = Field(json_schema_extra={"maxLength": 200})
    parameters: list[_Parameter] = Field(json_schema_extra={"maxItems": 4})

    @property
    def heading(self) -> str:
        return f"{self.name}({', '.join(f'{each.name}: {each.type}' for each in self.parameters)})"


class _Proposals(BaseModel):
    model_config = _Parameter.model_config
    tools: list[_Proposal] = Field(json_schema_extra={"maxItems": MAX_PROPOSALS})


@dataclass(frozen=True)
class _Proposed:
    tools: Sequence[_Proposal] = ()
    failure: str | None = None


@dataclass(frozen=True)
class SynthesisBatch:
    candidates: Sequence[ToolCandidate]
    usage: Usage
    failure: str | None = None


@dataclass(frozen=True)
class Synthesizer:
    proposing: Template
    implementing: Template
    like: Prompt
    """For its length, temperature and seed."""
    web: bool

    def work_on(
        self, questions: Sequence[str], registered: Sequence[ToolCandidate], model: Model
    ) -> SynthesisBatch:
        usages: list[Usage] = []

        def read(_: int, reply: Reply) -> _Proposed:
            usages.extend([] if reply.error else [reply.usage])
            return _proposals_in(reply)

        known = [
            static_checks.signature_of(static_checks.parse_tool(each.code)) for each in registered
        ]
        text = self.proposing.render(
            tools=[*available_primitives(web=self.web), *known],
            questions=questions,
            most=MAX_PROPOSALS,
        )
        asking = replace(self.like, text=text, schema=_Proposals.model_json_schema())
        ((_, (*_, proposed)),) = retry_until_valid(model, [asking], None, read)
        found, failure = self._implement(proposed.tools, registered, model, usages)
        if failure := proposed.failure or failure:
            return SynthesisBatch((), sum_usage(usages), failure)
        settled: list[ToolCandidate] = []
        for candidate in found:
            accepted = (each for each in settled if each.fate is ToolStatus.ACCEPTED)
            settled.append(mark_if_duplicate(candidate, [*registered, *accepted]))
        return SynthesisBatch(settled, sum_usage(usages))

    def _implement(
        self,
        proposals: Sequence[_Proposal],
        registered: Sequence[ToolCandidate],
        model: Model,
        usages: list[Usage],
    ) -> tuple[list[ToolCandidate], str | None]:
        """All the proposals take each attempt together. One with a taken name is not attempted."""
        found = [
            ToolCandidate(each.name, "", ToolStatus.REJECTED, attempts=0) for each in proposals
        ]
        for at, each in enumerate(found):
            if each.name in [earlier.name for earlier in (*registered, *found[:at])]:
                found[at] = replace(each, fate=ToolStatus.DUPLICATE, reason="That name is taken.")
        for attempt in range(1, ATTEMPTS + 1):
            waiting = [at for at, each in enumerate(found) if each.fate is ToolStatus.REJECTED]
            asked = [self._prompt(proposals[at], found[at]) for at in waiting]
            for number, reply in model.ask(asked, None) if asked else ():
                if reply.error:
                    return [], reply.error
                usages.append(reply.usage)
                at = waiting[number]
                found[at] = replace(
                    verify_tool(_code_in(reply.text), (), found[at].name), attempts=attempt
                )
        return found, None

    def _prompt(self, proposal: _Proposal, last: ToolCandidate) -> Prompt:
        text = self.implementing.render(
            tools=available_primitives(web=self.web),
            heading=proposal.heading,
            purpose=proposal.purpose,
            code=last.code,
            error=last.reason,
        )
        return replace(self.like.reseeded(last.attempts), text=text)


def _proposals_in(reply: Reply) -> _Proposed:
    if reply.error or reply.cut_off:
        return _Proposed(failure=reply.error or "The proposals were cut off. Raise --max-tokens.")
    try:
        return _Proposed(
            _Proposals.model_validate(parse_json_object(reply.text)).tools[:MAX_PROPOSALS]
        )
    except ValueError as error:
        cause = describe_validation_error(error) if isinstance(error, ValidationError) else error
        return _Proposed(failure=f"The proposals are unusable: {cause}.")


def _code_in(reply: str) -> str:
    text = without_reasoning(reply)
    fenced = re.search(r"```(?:py\w*)?\n(.*?)(?:```|$)", text, re.DOTALL)
    return (fenced[1] if fenced else text).strip()
