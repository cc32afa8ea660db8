"""Has a model propose composite tools for a batch of questions, and then write their code."""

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
MAX_ATTEMPTS = 3
"""How many times the model may try to write each tool's code."""

_Identifier = Annotated[str, Field(pattern=r"^[a-z][a-z0-9_]{0,40}$")]


# The next three classes are sent to the model as a JSON schema. It includes their names, and
# would include their docstrings, so changing either changes the request.
class _Parameter(BaseModel):
    model_config = ConfigDict(json_schema_extra={"additionalProperties": False})
    name: _Identifier
    type: Literal["str", "int", "float", "bool"]


class _Proposal(BaseModel):
    model_config = _Parameter.model_config
    name: _Identifier
    purpose: str = Field(json_schema_extra={"maxLength": 200})
    parameters: list[_Parameter] = Field(json_schema_extra={"maxItems": 4})

    @property
    def heading(self) -> str:
        """The proposed signature in Python's syntax."""
        parameters = [f"{parameter.name}: {parameter.type}" for parameter in self.parameters]
        return f"{self.name}({', '.join(parameters)})"


class _Proposals(BaseModel):
    model_config = _Parameter.model_config
    tools: list[_Proposal] = Field(json_schema_extra={"maxItems": MAX_PROPOSALS})


@dataclass(frozen=True)
class _ParsedProposals:
    """The proposals in one reply, or why the reply is unusable."""

    proposals: Sequence[_Proposal] = ()
    failure: str | None = None


@dataclass(frozen=True)
class SynthesisBatch:
    """The candidate tools from one batch of questions, and what making them cost."""

    candidates: Sequence[ToolCandidate]
    usage: Usage
    failure: str | None = None
    """Why the batch could not be completed. A failed batch has no candidates."""


@dataclass(frozen=True)
class Synthesizer:
    """The prompts and settings with which a model makes tools."""

    propose_template: Template
    """The prompt that asks which tools are needed."""
    implement_template: Template
    """The prompt that asks for one tool's code."""
    base_prompt: Prompt
    """Supplies the token limit, temperature and seed of every prompt."""
    web: bool
    """Whether the model is told about the web primitives."""

    def synthesize(
        self, questions: Sequence[str], registered: Sequence[ToolCandidate], model: Model
    ) -> SynthesisBatch:
        """Make tools for these questions, and mark each as accepted, rejected or a duplicate."""
        usages: list[Usage] = []
        parsed = self._propose(questions, registered, model, usages)
        if parsed.failure:
            return SynthesisBatch((), sum_usage(usages), parsed.failure)
        candidates, failure = self._implement(parsed.proposals, registered, model, usages)
        if failure:
            return SynthesisBatch((), sum_usage(usages), failure)
        return SynthesisBatch(_mark_duplicates(candidates, registered), sum_usage(usages))

    def _propose(
        self,
        questions: Sequence[str],
        registered: Sequence[ToolCandidate],
        model: Model,
        usages: list[Usage],
    ) -> _ParsedProposals:
        """Ask which new tools the questions need, and append each reply's usage to `usages`."""

        def parse_and_count(_: int, reply: Reply) -> _ParsedProposals:
            if not reply.error:
                usages.append(reply.usage)
            return _parse_proposals(reply)

        signatures = available_primitives(web=self.web)
        for tool in registered:
            signatures.append(static_checks.signature_of(static_checks.parse_tool(tool.code)))
        text = self.propose_template.render(
            tools=signatures, questions=questions, most=MAX_PROPOSALS
        )
        prompt = replace(self.base_prompt, text=text, schema=_Proposals.model_json_schema())
        [(_, attempts)] = retry_until_valid(model, [prompt], None, parse_and_count)
        return attempts[-1]

    def _implement(
        self,
        proposals: Sequence[_Proposal],
        registered: Sequence[ToolCandidate],
        model: Model,
        usages: list[Usage],
    ) -> tuple[list[ToolCandidate], str | None]:
        """Ask for each proposal's code, and append each reply's usage to `usages`.

        Each attempt sends all the proposals that are still rejected as one batch. Returns a
        candidate for each proposal, or none and the error if the back end fails.
        """
        candidates = _empty_candidates(proposals, registered)
        for attempt in range(1, MAX_ATTEMPTS + 1):
            pending = [
                index
                for index, candidate in enumerate(candidates)
                if candidate.status is ToolStatus.REJECTED
            ]
            if not pending:
                break
            prompts = [self._code_prompt(proposals[index], candidates[index]) for index in pending]
            for position, reply in model.ask(prompts, None):
                if reply.error:
                    return [], reply.error
                usages.append(reply.usage)
                index = pending[position]
                candidate = _verify_reply(reply, proposals[index].name)
                candidates[index] = replace(candidate, attempts=attempt)
        return candidates, None

    def _code_prompt(self, proposal: _Proposal, last_attempt: ToolCandidate) -> Prompt:
        text = self.implement_template.render(
            tools=available_primitives(web=self.web),
            heading=proposal.heading,
            purpose=proposal.purpose,
            code=last_attempt.code,
            error=last_attempt.reason,
        )
        return replace(self.base_prompt.reseeded(last_attempt.attempts), text=text)


def _empty_candidates(
    proposals: Sequence[_Proposal], registered: Sequence[ToolCandidate]
) -> list[ToolCandidate]:
    """Return a candidate without code for each proposal.

    A candidate counts as rejected until its code passes. One whose name is taken is a duplicate
    from the start, so that no code is requested for it.
    """
    taken_names = {tool.name for tool in registered}
    candidates = []
    for proposal in proposals:
        candidate = ToolCandidate(proposal.name, "", ToolStatus.REJECTED, attempts=0)
        if proposal.name in taken_names:
            candidate = replace(
                candidate, status=ToolStatus.DUPLICATE, reason="That name is taken."
            )
        taken_names.add(proposal.name)
        candidates.append(candidate)
    return candidates


def _mark_duplicates(
    candidates: Sequence[ToolCandidate], registered: Sequence[ToolCandidate]
) -> list[ToolCandidate]:
    """Mark the candidates that repeat a registered tool, or an accepted one of the same batch."""
    marked: list[ToolCandidate] = []
    for candidate in candidates:
        accepted = [earlier for earlier in marked if earlier.status is ToolStatus.ACCEPTED]
        marked.append(mark_if_duplicate(candidate, [*registered, *accepted]))
    return marked


def _parse_proposals(reply: Reply) -> _ParsedProposals:
    if reply.error:
        return _ParsedProposals(failure=reply.error)
    if reply.cut_off:
        return _ParsedProposals(failure="The proposals were cut off. Raise --max-tokens.")
    try:
        proposals = _Proposals.model_validate(parse_json_object(reply.text)).tools
    except ValueError as error:
        cause = describe_validation_error(error) if isinstance(error, ValidationError) else error
        return _ParsedProposals(failure=f"The proposals are unusable: {cause}.")
    return _ParsedProposals(proposals[:MAX_PROPOSALS])


def _verify_reply(reply: Reply, name: str) -> ToolCandidate:
    """Verify the tool in a reply. Code in one that was cut off may be unfinished, or a draft."""
    if reply.cut_off:
        reason = "The reply was cut off at the token limit."
        return ToolCandidate(name, "", ToolStatus.REJECTED, reason=reason)
    return verify_tool(_extract_code(reply.text), required_name=name)


def _extract_code(reply: str) -> str:
    """Return the reply's first code block, even if it is unclosed, or else the entire reply."""
    text = without_reasoning(reply)
    code_block = re.search(r"```(?:py\w*)?\n(.*?)(?:```|$)", text, re.DOTALL)
    return (code_block[1] if code_block else text).strip()
