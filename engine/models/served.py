"""A model behind an OpenAI-compatible endpoint."""

import base64
import io
import os
import re
import threading
import time
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import Future, ThreadPoolExecutor, as_completed
from typing import Any

import openai
from openai.types.chat import ChatCompletion

from cfgtui.engine.models.costs import estimate_input_tokens, make_usage
from cfgtui.engine.models.interface import ExecutionMode, HaltedError, Prompt, Reply
from cfgtui.engine.models.rate_limit import RateLimiter
from cfgtui.engine.video.sampling import Frames
from cfgtui.store.errors import UserError
from cfgtui.store.folder.settings import ModelSpec

_CHECK_SECONDS = 10
_FATAL = {
    401: "Check the key that api_key_env (--api-key-env) names.",
    403: "Check that the key may use this model.",
    404: "Check the model's name and the base URL.",
}
# Gateways such as LiteLLM and OpenRouter refuse an unknown model with 400, and not 404.
_UNKNOWN_MODEL = re.compile("(invalid|not a valid) model (name|id)", re.IGNORECASE)
# Parameters that a server may refuse, the words by which it says so, and the name to try next.
_OPTIONAL = {
    "max_tokens": (("max_tokens", "max_completion_tokens"), "max_completion_tokens"),
    "response_format": (("response_format", "json_schema", "structured"), None),
    "seed": (("seed",), None),
}


class ServedModel:
    def __init__(self, spec: ModelSpec, halted: threading.Event) -> None:
        self._spec = spec
        self._halted = halted
        self._senders = ThreadPoolExecutor(spec.concurrency, "request")
        self._in_turn = threading.Lock()
        self._first: Future[Reply] | None = None
        self._requests, self._tokens = (
            RateLimiter(spec.requests_per_minute),
            RateLimiter(spec.tokens_per_minute),
        )
        self._key = _key(spec)
        self._refused: set[str] = set()
        self._client = openai.OpenAI(
            base_url=spec.base_url,
            api_key=self._key or "none",
            default_headers=_only_our_headers(self._key),
            timeout=spec.timeout,
            max_retries=spec.retries,
        )

    def ask(self, prompts: Sequence[Prompt], frames: Frames | None) -> Iterator[tuple[int, Reply]]:
        pictures = _picture_parts(frames) if frames else []
        asked = {}
        with self._in_turn:  # a video's requests stay together, so that the server's cache hits
            for position, prompt in enumerate(prompts):
                likely = estimate_input_tokens(prompt, frames) + prompt.max_tokens
                future = self._senders.submit(self._send, prompt, pictures, likely, self._first)
                self._first = self._first or future
                asked[future] = position
        return _as_they_come(asked)

    def check(self) -> str:
        url, name = self._spec.base_url, self._spec.id
        client = self._client.with_options(timeout=_CHECK_SECONDS, max_retries=0)
        try:
            offered = [model.id for model in client.models.list().data]
        except openai.APIConnectionError as error:
            raise UserError(f"Cannot reach {url}. Check that the server is running.") from error
        except openai.APIStatusError as error:
            said = f"{url} answered {error.status_code}: {self._said(error)}"
            raise UserError(f"{said} {_FATAL.get(error.status_code, '')}".strip()) from None
        except (ValueError, AttributeError, TypeError):
            raise UserError(f"{url} sent something other than a list of models.") from None
        if name not in offered:
            raise UserError(f"{url} does not list {name}. It has: {', '.join(offered[:10])}.")
        return f"{url} serves {name}."

    def _send(
        self,
        prompt: Prompt,
        pictures: list[dict[str, Any]],
        likely: int,
        first: Future[Reply] | None,
    ) -> Reply:
        if first:
            first.exception()  # the first goes alone, so that a wrong key or name costs one request
        if self._halted.wait(max(self._requests.book(1), self._tokens.book(likely))):
            self._requests.correct(-1)
            self._tokens.correct(-likely)
            raise HaltedError
        try:
            reply = self._reply(prompt, pictures)
        except UserError:
            self._halted.set()
            raise
        self._tokens.correct((reply.usage.tokens or likely) - likely)
        return reply

    def _reply(self, prompt: Prompt, pictures: list[dict[str, Any]]) -> Reply:
        started = time.monotonic()
        url = self._spec.base_url
        try:
            completion = self._complete(prompt, pictures)
        except openai.APITimeoutError:
            return Reply(error=f"{url} did not answer within {self._spec.timeout:g} s.")
        except openai.APIConnectionError as error:
            raise UserError(f"Cannot reach {url}. Check that the server is running.") from error
        except openai.APIStatusError as error:
            said = f"{url} answered {error.status_code} for {self._spec.id}: {self._said(error)}"
            status = 404 if _UNKNOWN_MODEL.search(error.message) else error.status_code
            if status in _FATAL:
                raise UserError(f"{said} {_FATAL[status]}") from None
            return Reply(error=said)
        except ValueError:
            completion = None
        choices = getattr(completion, "choices", None)
        if not choices or choices[0].message is None:
            return Reply(error=f"{url} sent something other than a chat completion.")
        read = getattr(completion.usage, "prompt_tokens", None)
        written = getattr(completion.usage, "completion_tokens", None)
        return Reply(
            text=choices[0].message.content or getattr(choices[0].message, "refusal", None) or "",
            cut_off=choices[0].finish_reason == "length",
            usage=make_usage(self._spec, read, written, time.monotonic() - started),
            path=ExecutionMode.SERVED,
        )

    def _complete(self, prompt: Prompt, pictures: list[dict[str, Any]]) -> Any:
        """Send the request, without the optional parameters that this server refuses."""
        content = [*pictures, {"type": "text", "text": prompt.text}] if pictures else prompt.text
        request: dict[str, Any] = {
            "model": self._spec.id,
            "messages": [{"role": "user", "content": content}],
            "temperature": prompt.temperature,
            "max_tokens": prompt.max_tokens,
            "seed": prompt.seed,
        }
        if prompt.schema:
            schema = {"name": "reply", "schema": prompt.schema}
            request["response_format"] = {"type": "json_schema", "json_schema": schema}
        refused = set(self._refused)
        while True:
            for name in refused & request.keys():
                value, instead = request.pop(name), _OPTIONAL[name][1]
                request |= {instead: value} if instead else {}
            try:
                # `create` would walk every frame's part to check its types, at twice the cost.
                completion = self._client.post(
                    "/chat/completions", body=request, cast_to=ChatCompletion
                )
            except (openai.BadRequestError, openai.UnprocessableEntityError) as error:
                blamed = {
                    name
                    for name, (words, _) in _OPTIONAL.items()
                    if name in request and any(word in error.message for word in words)
                }
                if not blamed:
                    raise
                refused |= blamed
            else:
                self._refused |= refused  # only now is it known that they were the cause
                return completion

    def _said(self, error: openai.APIStatusError) -> str:
        body = error.body
        text = str(body.get("message", body) if isinstance(body, dict) else body)
        if self._key:
            text = text.replace(self._key, "[key]")
        return " ".join(text.split())[:300].rstrip(".") + "."


def load(spec: ModelSpec, halted: threading.Event) -> ServedModel:
    return ServedModel(spec, halted)


def check(spec: ModelSpec) -> str:
    return ServedModel(spec, threading.Event()).check()


def _as_they_come(asked: Mapping[Future[Reply], int]) -> Iterator[tuple[int, Reply]]:
    """Replies that are on their way have been paid for, so a fault is raised only after them."""
    faults = []
    for future in as_completed(asked):
        if fault := future.exception():
            faults.append(fault)
        else:
            yield asked[future], future.result()
    if faults:
        raise min(faults, key=lambda fault: isinstance(fault, HaltedError))


def _key(spec: ModelSpec) -> str | None:
    if spec.api_key_env is None:
        return None
    if key := os.environ.get(spec.api_key_env, "").strip():
        return key
    raise UserError(
        f"{spec.api_key_env} is not set in the engine's environment. "
        "Export it, run `cfgtui engine stop`, then `cfgtui engine retry`."
    )


def _only_our_headers(key: str | None) -> dict[str, Any]:
    """Left to itself, the client sends the $OPENAI_ variables to whatever URL it is given."""
    lines = os.environ.get("OPENAI_CUSTOM_HEADERS", "").splitlines()
    ambient = [line.partition(":")[0].strip() for line in lines if ":" in line]
    names = ["OpenAI-Organization", "OpenAI-Project", *ambient]
    omitted = {name: openai.omit for name in names if name.lower() != "authorization"}
    return {**omitted, "Authorization": f"Bearer {key or 'none'}"}


def _picture_parts(frames: Frames) -> list[dict[str, Any]]:
    parts: list[dict[str, Any]] = []
    for picture, seconds in zip(frames.pictures, frames.times, strict=True):
        jpeg = io.BytesIO()
        picture.save(jpeg, "JPEG", quality=90)
        url = f"data:image/jpeg;base64,{base64.b64encode(jpeg.getvalue()).decode()}"
        parts.append({"type": "text", "text": f"Frame at {seconds:.2f} s:"})
        parts.append({"type": "image_url", "image_url": {"url": url}})
    return parts
