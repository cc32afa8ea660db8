"""A model behind an OpenAI-compatible endpoint."""

import os
import re
import threading
import time
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import Future, ThreadPoolExecutor, as_completed, wait
from typing import Any

import openai
from openai.types.chat import ChatCompletion

from cfgtui.engine.models.costs import estimate_input_tokens, make_usage
from cfgtui.engine.models.interface import HaltedError, Prompt, Reply
from cfgtui.engine.models.rate_limit import RateLimiter
from cfgtui.engine.models.served.frames import EncodedFrames, encode_frames
from cfgtui.engine.video.sampling import Frames
from cfgtui.store.errors import UserError
from cfgtui.store.folder.settings import ModelSpec

_CHECK_SECONDS = 10
# The HTTP statuses that every later request would get too, with their remedies.
_FATAL_STATUSES = {
    401: "Check the key that api_key_env (--api-key-env) names.",
    403: "Check that the key may use this model.",
    404: "Check the model's name and the base URL.",
}
# Gateways such as LiteLLM and OpenRouter refuse an unknown model with 400, and not 404.
_UNKNOWN_MODEL = re.compile("(invalid|not a valid) model (name|id)", re.IGNORECASE)
# The parameters that a server may refuse, with the words in an error that point to each.
_REFUSAL_WORDS = {
    "max_tokens": ("max_tokens", "max_completion_tokens"),
    "response_format": ("response_format", "json_schema", "structured"),
    "seed": ("seed",),
}
# A refused parameter is sent under its other name if it has one, and else dropped.
_OTHER_NAMES = {"max_tokens": "max_completion_tokens"}


class ServedModel:
    """A client that sends prompts concurrently, within the model's rate limits."""

    def __init__(self, spec: ModelSpec, halted: threading.Event) -> None:
        self._spec = spec
        self._halted = halted
        self._pool = ThreadPoolExecutor(spec.concurrency, "request")
        self._submit_lock = threading.Lock()
        self._first_request: Future[Reply] | None = None
        self._request_limiter = RateLimiter(spec.requests_per_minute)
        self._token_limiter = RateLimiter(spec.tokens_per_minute)
        self._api_key = _read_api_key(spec)
        self._refused_parameters: set[str] = set()
        self._client = openai.OpenAI(
            base_url=spec.base_url,
            api_key=self._api_key or "none",
            default_headers=_explicit_headers(self._api_key),
            timeout=spec.timeout,
            max_retries=spec.retries,
        )

    def ask(self, prompts: Sequence[Prompt], frames: Frames | None) -> Iterator[tuple[int, Reply]]:
        """Send a request for each prompt, and yield each position and reply as it comes."""
        pictures = encode_frames(self._spec, frames)
        positions = {}
        # A video's requests stay together, so that they hit the server's prefix cache.
        with self._submit_lock:
            for position, prompt in enumerate(prompts):
                estimated_tokens = estimate_input_tokens(prompt, frames) + (prompt.max_tokens or 0)
                future = self._pool.submit(
                    self._send_within_limits,
                    prompt,
                    pictures,
                    estimated_tokens,
                    self._first_request,
                )
                if self._first_request is None:
                    self._first_request = future
                positions[future] = position
        return _replies_as_completed(positions)

    def check(self) -> str:
        """Confirm that the server lists the model, and raise UserError if it does not."""
        url = self._spec.base_url
        name = self._spec.id
        client = self._client.with_options(timeout=_CHECK_SECONDS, max_retries=0)
        try:
            model_ids = [model.id for model in client.models.list().data]
        except openai.APIConnectionError as error:
            raise UserError(f"Cannot reach {url}. Check that the server is running.") from error
        except openai.APIStatusError as error:
            message = f"{url} answered {error.status_code}: {self._error_text(error)}"
            remedy = _FATAL_STATUSES.get(error.status_code, "")
            raise UserError(f"{message} {remedy}".strip()) from None
        except (ValueError, AttributeError, TypeError):
            raise UserError(f"{url} sent something other than a list of models.") from None
        if name not in model_ids:
            raise UserError(f"{url} does not list {name}. It has: {', '.join(model_ids[:10])}.")
        return f"{url} serves {name}."

    def _send_within_limits(
        self,
        prompt: Prompt,
        pictures: EncodedFrames,
        estimated_tokens: int,
        first_request: Future[Reply] | None,
    ) -> Reply:
        if first_request:
            # The first request goes alone, so that a wrong key or name costs only one.
            wait([first_request])
        delay = max(self._request_limiter.reserve(1), self._token_limiter.reserve(estimated_tokens))
        if self._halted.wait(delay):
            self._request_limiter.adjust(-1)
            self._token_limiter.adjust(-estimated_tokens)
            raise HaltedError
        try:
            reply = self._send(prompt, pictures)
        except UserError:
            self._halted.set()
            raise
        self._token_limiter.adjust((reply.usage.tokens or estimated_tokens) - estimated_tokens)
        return reply

    def _send(self, prompt: Prompt, pictures: EncodedFrames) -> Reply:
        """Send one prompt. An error that concerns only this prompt is returned in the reply."""
        started = time.monotonic()
        url = self._spec.base_url
        try:
            completion = self._post_completion(prompt, pictures)
        except openai.APITimeoutError:
            return Reply(error=f"{url} did not answer within {self._spec.timeout:g} s.")
        except openai.APIConnectionError as error:
            raise UserError(f"Cannot reach {url}. Check that the server is running.") from error
        except openai.APIStatusError as error:
            message = (
                f"{url} answered {error.status_code} for {self._spec.id}: {self._error_text(error)}"
            )
            status = 404 if _UNKNOWN_MODEL.search(error.message) else error.status_code
            if status in _FATAL_STATUSES:
                raise UserError(f"{message} {_FATAL_STATUSES[status]}") from None
            return Reply(error=message)
        except ValueError:
            completion = None
        choices = getattr(completion, "choices", None)
        if not choices or choices[0].message is None:
            return Reply(error=f"{url} sent something other than a chat completion.")
        input_tokens = getattr(completion.usage, "prompt_tokens", None)
        output_tokens = getattr(completion.usage, "completion_tokens", None)
        return Reply(
            text=choices[0].message.content or getattr(choices[0].message, "refusal", None) or "",
            cut_off=choices[0].finish_reason == "length",
            usage=make_usage(self._spec, input_tokens, output_tokens, time.monotonic() - started),
            path=pictures.mode,
        )

    def _post_completion(self, prompt: Prompt, pictures: EncodedFrames) -> Any:
        """Send the request, without the optional parameters that this server refuses."""
        text_part = {"type": "text", "text": prompt.text}
        content = [*pictures.parts, text_part] if pictures.parts else prompt.text
        request: dict[str, Any] = {
            "model": self._spec.id,
            "messages": [{"role": "user", "content": content}],
            "temperature": prompt.temperature,
            "seed": prompt.seed,
            **pictures.request_fields,
            **self._spec.extra_body,
        }
        if prompt.max_tokens:
            request["max_tokens"] = prompt.max_tokens
        if prompt.schema:
            schema = {"name": "reply", "schema": prompt.schema}
            request["response_format"] = {"type": "json_schema", "json_schema": schema}
        refused = set(self._refused_parameters)
        while True:
            for name in refused & request.keys():
                value = request.pop(name)
                if name in _OTHER_NAMES:
                    request[_OTHER_NAMES[name]] = value
            try:
                # `create` would walk every frame's part to check its types, at twice the cost.
                completion = self._client.post(
                    "/chat/completions", body=request, cast_to=ChatCompletion
                )
            except (openai.BadRequestError, openai.UnprocessableEntityError) as error:
                blamed = {
                    name
                    for name, words in _REFUSAL_WORDS.items()
                    if name in request and any(word in error.message for word in words)
                }
                if not blamed:
                    raise
                refused |= blamed
            else:
                self._refused_parameters |= refused  # only now is it known that they were the cause
                return completion

    def _error_text(self, error: openai.APIStatusError) -> str:
        """The server's error message on one line, without the API key."""
        body = error.body
        text = str(body.get("message", body) if isinstance(body, dict) else body)
        if self._api_key:
            text = text.replace(self._api_key, "[key]")
        return " ".join(text.split())[:300].rstrip(".") + "."


def load(spec: ModelSpec, halted: threading.Event) -> ServedModel:
    """Make a client for the model, without sending anything yet."""
    return ServedModel(spec, halted)


def check(spec: ModelSpec) -> str:
    """Confirm that the model's server offers it."""
    return ServedModel(spec, threading.Event()).check()


def _replies_as_completed(positions: Mapping[Future[Reply], int]) -> Iterator[tuple[int, Reply]]:
    """Yield the replies, and only then raise any error, since those in flight are paid for."""
    errors = []
    for future in as_completed(positions):
        if error := future.exception():
            errors.append(error)
        else:
            yield positions[future], future.result()
    if errors:
        # An error that halted the other requests says more than their HaltedError.
        raise min(errors, key=lambda error: isinstance(error, HaltedError))


def _read_api_key(spec: ModelSpec) -> str | None:
    if spec.api_key_env is None:
        return None
    if key := os.environ.get(spec.api_key_env, "").strip():
        return key
    raise UserError(
        f"{spec.api_key_env} is not set in the engine's environment. "
        "Export it, run `cfgtui engine stop`, then `cfgtui engine retry`."
    )


def _explicit_headers(key: str | None) -> dict[str, Any]:
    """Headers that keep the client from sending the $OPENAI_ variables to an arbitrary URL."""
    lines = os.environ.get("OPENAI_CUSTOM_HEADERS", "").splitlines()
    custom_names = [line.partition(":")[0].strip() for line in lines if ":" in line]
    names = ["OpenAI-Organization", "OpenAI-Project", *custom_names]
    omitted = {name: openai.omit for name in names if name.lower() != "authorization"}
    return {**omitted, "Authorization": f"Bearer {key or 'none'}"}
