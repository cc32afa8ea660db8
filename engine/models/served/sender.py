"""Get one prompt's reply from a server: adapt the request, retry it, or say why it failed."""

import random
import threading
import time
from dataclasses import replace

from cfgtui.engine.models.costs import make_usage
from cfgtui.engine.models.interface import (
    HaltedError,
    NeverAnsweredError,
    Prompt,
    Reply,
    UnavailableError,
)
from cfgtui.engine.models.served.completions import count_tokens, read_completion, storable
from cfgtui.engine.models.served.endpoint import Endpoint
from cfgtui.engine.models.served.errors import ErrorKind, ServerError
from cfgtui.engine.models.served.frames import EncodedFrames
from cfgtui.engine.models.served.overflow import find_remedy
from cfgtui.engine.models.served.request_body import ChatRequest, LearnedAdaptations
from cfgtui.store.errors import UserError
from cfgtui.store.folder.settings import ModelSpec

_CHECK_SECONDS = 10
_FIRST_PAUSE_SECONDS = 0.5
_MAX_PAUSE_SECONDS = 8
_MAX_RETRY_AFTER_SECONDS = 30  # a longer wait is left to the engine, which shows it
_PROBE = Prompt("Reply with OK.", max_tokens=16)

# The errors that every later request would meet too, with their remedies.
_FATAL_ERRORS = {
    ErrorKind.BAD_KEY: "Check the key that api_key_env (--api-key-env) names.",
    ErrorKind.FORBIDDEN: "Check that the key may use this model.",
    ErrorKind.UNKNOWN_MODEL: "Check the model's name and the base URL.",
    ErrorKind.NO_CREDIT: "The account has no credit or quota left. Add some, then run "
    "`cfgtui engine retry`.",
    ErrorKind.DAILY_QUOTA: "The day's quota is spent. Once it is renewed or raised, run "
    "`cfgtui engine retry`.",
}
_SIGNS_OF_OUTAGE = {ErrorKind.NO_CONNECTION, ErrorKind.SERVER_FAULT, ErrorKind.BUSY}
_RETRIED_ERRORS = {*_SIGNS_OF_OUTAGE, ErrorKind.TIMEOUT, ErrorKind.BROKEN_OFF}


class Sender:
    """Sends requests to one model. Several threads may use it at once."""

    def __init__(self, spec: ModelSpec, halted: threading.Event) -> None:
        self._spec = spec
        self._halted = halted
        self._endpoint = Endpoint(spec)
        self._learned = LearnedAdaptations()
        self._has_replied = False

    def send(self, request: ChatRequest) -> Reply:
        """Return the reply, which holds the error if that concerns only this prompt.

        Raise UserError for a fault that every prompt would meet, and UnavailableError if the
        server is down or asks for a pause.
        """
        request = self._learned.apply(request)
        failed_attempts_usd = 0.0
        retries = 0
        while True:
            started = time.monotonic()
            completion = None
            try:
                completion = self._endpoint.complete(request.body, self._spec.timeout)
                outcome: Reply | ServerError = read_completion(completion, request)
            except ServerError as error:
                outcome = error
            usage = make_usage(self._spec, *count_tokens(completion), time.monotonic() - started)
            if isinstance(outcome, Reply):
                self._has_replied = True
                self._learned.remember(request)
                return replace(outcome, usage=usage, failed_attempts_usd=failed_attempts_usd)
            failed_attempts_usd += usage.cost_usd or 0
            if adapted := request.adapted_to(outcome):
                request = adapted
                continue
            self._raise_if_unavailable(outcome, retries_left=self._spec.retries - retries)
            if outcome.kind not in _RETRIED_ERRORS or retries == self._spec.retries:
                reply = self._reply_for_error(outcome, request)
                return replace(reply, failed_attempts_usd=failed_attempts_usd)
            if self._halted.wait(outcome.retry_after or _pause_after(retries)):
                raise HaltedError
            retries += 1

    def list_models(self) -> list[str]:
        """Return the names of the server's models. Raise UserError if it does not list them."""
        try:
            listing = self._endpoint.list_models(_CHECK_SECONDS)
        except ServerError as error:
            if error.kind is ErrorKind.TIMEOUT:
                error.kind = ErrorKind.NO_CONNECTION
            raise UserError(self._describe(error, _FATAL_ERRORS.get(error.kind, ""))) from None
        match listing:
            case {"data": list(models)} if all(isinstance(model, dict) for model in models):
                return [str(model.get("id")) for model in models]
        raise UserError(f"{self._spec.base_url} sent something other than a list of models.")

    def _raise_if_unavailable(self, error: ServerError, retries_left: int) -> None:
        """Raise UnavailableError if the fault is the server's own, and not this prompt's."""
        if error.kind not in _SIGNS_OF_OUTAGE:
            return
        if (error.retry_after or 0) > _MAX_RETRY_AFTER_SECONDS:
            raise UnavailableError(self._describe(error), error.retry_after)
        if error.kind is ErrorKind.BUSY:
            if not retries_left:
                raise UnavailableError(self._describe(error), error.retry_after)
            return
        if error.status == 500 and not self._has_replied:
            return  # nothing suggests that it has ever worked, or that it will
        # A prompt is blamed only if the server works both before and after its last attempt.
        should_probe = error.kind is ErrorKind.NO_CONNECTION or retries_left <= 1
        if should_probe and self._probe() in _SIGNS_OF_OUTAGE:
            error_type = UnavailableError if self._has_replied else NeverAnsweredError
            raise error_type(self._describe(error))

    def _probe(self) -> ErrorKind | None:
        """Send a tiny request, and return the kind of error that it meets, if any."""
        request = self._learned.apply(ChatRequest(self._spec, _PROBE, EncodedFrames(), 0))
        try:
            self._endpoint.complete(request.body, self._spec.timeout)
        except ServerError as error:
            return error.kind
        return None

    def _reply_for_error(self, error: ServerError, request: ChatRequest) -> Reply:
        """Turn an error that is not retried into a reply, or raise it if it concerns them all."""
        kind = error.kind
        if kind is ErrorKind.NO_CONNECTION:
            url = self._spec.base_url
            return Reply(error=f"{url} hung up on this request, although it answers others.")
        if kind is ErrorKind.FORBIDDEN and self._has_replied and self._probe() is not kind:
            return Reply(error=self._describe(error))
        if kind in _FATAL_ERRORS:
            raise UserError(self._describe(error, _FATAL_ERRORS[kind]))
        if kind is ErrorKind.BAD_REQUEST and (advice := request.refused_setting(error)):
            raise UserError(self._describe(error, advice))
        if kind is ErrorKind.TOO_LARGE:
            remedy = find_remedy(error.details, request)
            message = self._describe(error, remedy.advice)
            return Reply(error=message, too_many_frames=remedy.fewer_frames)
        if kind is ErrorKind.REPLY_LIMIT_REACHED:
            return Reply(cut_off=True, path=request.frames.mode, warnings=request.warnings)
        return Reply(error=self._describe(error), content_filtered=kind is ErrorKind.CONTENT_FILTER)

    def _describe(self, error: ServerError, advice: str = "") -> str:
        """Say on one line what went wrong, in the server's words where it has any."""
        url = self._spec.base_url
        if error.kind is ErrorKind.NO_CONNECTION:
            return f"Cannot reach {url}. Check that the server is running."
        if error.kind is ErrorKind.TIMEOUT:
            return f"{url} did not answer within {self._spec.timeout:g} s."
        message = storable(" ".join(self._endpoint.without_key(error.message).split()))
        verb = "failed" if error.status == 200 else f"answered {error.status}"
        return f"{url} {verb} for {self._spec.id}: {message[:300].rstrip('.')}. {advice}".strip()


def _pause_after(retries: int) -> float:
    """Seconds to wait, which double with each retry. They vary, so that requests spread out."""
    longest = min(_FIRST_PAUSE_SECONDS * 2.0 ** min(retries, 10), _MAX_PAUSE_SECONDS)
    return longest * random.uniform(0.75, 1)
