"""Have a model propose composite tools for some questions, and implement each."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from cfgtui.engine.agent import rules
from cfgtui.engine.agent.signatures import offered
from cfgtui.engine.agent.verifying import unless_repeated, verify
from cfgtui.engine.jobs.asking import until_usable
from cfgtui.engine.models.interface import Model, Prompt, Reply
from cfgtui.engine.models.replies import json_object, without_reasoning
from cfgtui.engine.prompts import Template
from cfgtui.store.answers import Usage, added_up
from cfgtui.store.errors import explain
from cfgtui.store.tools import Candidate, Fate

MOST_PROPOSALS = 8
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
    tools: list[_Proposal] = Field(json_schema_extra={"maxItems": MOST_PROPOSALS})


@dataclass(frozen=True)
class _Proposed:
    tools: Sequence[_Proposal] = ()
    failure: str | None = None


@dataclass(frozen=True)
class Batch:
    candidates: Sequence[Candidate]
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
        self, questions: Sequence[str], registered: Sequence[Candidate], model: Model
    ) -> Batch:
        usages: list[Usage] = []

        def read(_: int, reply: Reply) -> _Proposed:
            usages.extend([] if reply.error else [reply.usage])
            return _proposals_in(reply)

        known = [rules.signature_of(rules.function_in(each.code)) for each in registered]
        text = self.proposing.render(
            tools=[*offered(web=self.web), *known], questions=questions, most=MOST_PROPOSALS
        )
        asking = replace(self.like, text=text, schema=_Proposals.model_json_schema())
        ((_, (*_, proposed)),) = until_usable(model, [asking], None, read)
        found, failure = self._implement(proposed.tools, registered, model, usages)
        if failure := proposed.failure or failure:
            return Batch((), added_up(usages), failure)
        settled: list[Candidate] = []
        for candidate in found:
            accepted = (each for each in settled if each.fate is Fate.ACCEPTED)
            settled.append(unless_repeated(candidate, [*registered, *accepted]))
        return Batch(settled, added_up(usages))

    def _implement(
        self,
        proposals: Sequence[_Proposal],
        registered: Sequence[Candidate],
        model: Model,
        usages: list[Usage],
    ) -> tuple[list[Candidate], str | None]:
        """All the proposals take each attempt together. One with a taken name is not attempted."""
        found = [Candidate(each.name, "", Fate.REJECTED, attempts=0) for each in proposals]
        for at, each in enumerate(found):
            if each.name in [earlier.name for earlier in (*registered, *found[:at])]:
                found[at] = replace(each, fate=Fate.DUPLICATE, reason="That name is taken.")
        for attempt in range(1, ATTEMPTS + 1):
            waiting = [at for at, each in enumerate(found) if each.fate is Fate.REJECTED]
            asked = [self._prompt(proposals[at], found[at]) for at in waiting]
            for number, reply in model.ask(asked, None) if asked else ():
                if reply.error:
                    return [], reply.error
                usages.append(reply.usage)
                at = waiting[number]
                found[at] = replace(
                    verify(_code_in(reply.text), (), found[at].name), attempts=attempt
                )
        return found, None

    def _prompt(self, proposal: _Proposal, last: Candidate) -> Prompt:
        text = self.implementing.render(
            tools=offered(web=self.web),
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
        return _Proposed(_Proposals.model_validate(json_object(reply.text)).tools[:MOST_PROPOSALS])
    except ValueError as error:
        cause = explain(error) if isinstance(error, ValidationError) else error
        return _Proposed(failure=f"The proposals are unusable: {cause}.")


def _code_in(reply: str) -> str:
    text = without_reasoning(reply)
    fenced = re.search(r"```(?:py\w*)?\n(.*?)(?:```|$)", text, re.DOTALL)
    return (fenced[1] if fenced else text).strip()
