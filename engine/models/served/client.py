"""Send prompts to a served model concurrently, within its rate limits."""

import threading
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import Future, ThreadPoolExecutor, as_completed, wait
from dataclasses import dataclass

from cfgtui.engine.models.costs import estimate_input_tokens
from cfgtui.engine.models.interface import HaltedError, Prompt, Reply, UnavailableError
from cfgtui.engine.models.rate_limit import RateLimiter
from cfgtui.engine.models.served.frames import encode_frames
from cfgtui.engine.models.served.request_body import ChatRequest
from cfgtui.engine.models.served.sender import Sender
from cfgtui.engine.video.sampling import Frames
from cfgtui.store.errors import UserError
from cfgtui.store.folder.settings import ModelSpec


@dataclass
class _Uptime:
    """What the requests between two outages share."""

    first_request: Future[Reply] | None = None
    outage: UnavailableError | None = None
    """The error that ended it. The requests that still wait raise this, and are not sent."""


class ServedModel:
    """A client that sends prompts concurrently, within the model's rate limits."""

    def __init__(self, spec: ModelSpec, halted: threading.Event) -> None:
        self._spec = spec
        self._halted = halted
        self._sender = Sender(spec, halted)
        self._pool = ThreadPoolExecutor(spec.concurrency, "request")
        self._submit_lock = threading.Lock()
        self._uptime = _Uptime()
        self._request_limiter = RateLimiter(spec.requests_per_minute)
        self._token_limiter = RateLimiter(spec.tokens_per_minute)

    def ask(self, prompts: Sequence[Prompt], frames: Frames | None) -> Iterator[tuple[int, Reply]]:
        """Send a request for each prompt, and yield each position and reply as it comes."""
        encoded = encode_frames(self._spec, frames)
        positions = {}
        # A video's requests stay together, so that they hit the server's prefix cache.
        with self._submit_lock:
            if self._uptime.outage:
                self._uptime = _Uptime()
            uptime = self._uptime
            for position, prompt in enumerate(prompts):
                input_tokens = estimate_input_tokens(prompt, frames)
                request = ChatRequest(self._spec, prompt, encoded, input_tokens)
                future = self._pool.submit(
                    self._send_in_turn, request, uptime, uptime.first_request
                )
                uptime.first_request = uptime.first_request or future
                positions[future] = position
        return _replies_as_completed(positions)

    def check(self) -> str:
        """Confirm that the server lists the model, and raise UserError if it does not."""
        url, name = self._spec.base_url, self._spec.id
        model_ids = self._sender.list_models()
        # Gemini lists "models/NAME" and Ollama "NAME:latest", and both take NAME.
        if not {name, f"models/{name}", f"{name}:latest"}.intersection(model_ids):
            raise UserError(f"{url} does not list {name}. It has: {', '.join(model_ids[:10])}.")
        return f"{url} serves {name}."

    def _send_in_turn(
        self, request: ChatRequest, uptime: _Uptime, first_request: Future[Reply] | None
    ) -> Reply:
        if first_request:
            # The first request goes alone, so that a wrong key or name costs only one.
            wait([first_request])
        if uptime.outage:
            raise uptime.outage
        tokens = request.estimated_input_tokens + (request.token_limit or 0)
        delay = max(self._request_limiter.reserve(1), self._token_limiter.reserve(tokens))
        try:
            if self._halted.wait(delay):
                raise HaltedError
            reply = self._sender.send(request)
        except (HaltedError, UnavailableError) as error:
            self._request_limiter.adjust(-1)
            self._token_limiter.adjust(-tokens)
            if isinstance(error, UnavailableError):
                uptime.outage = error
            raise
        except UserError:
            self._halted.set()
            raise
        self._token_limiter.adjust((reply.usage.tokens or tokens) - tokens)
        return reply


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
