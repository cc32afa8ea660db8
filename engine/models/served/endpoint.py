"""Send one HTTP request to an endpoint, with a deadline for the whole exchange."""

import asyncio
import json
import os
import threading
import weakref
from collections.abc import Coroutine, Mapping
from functools import cache
from typing import Any

import openai

from cfgtui.engine.models.served.errors import ErrorKind, ServerError, read_error
from cfgtui.store.errors import UserError
from cfgtui.store.folder.settings import ModelSpec

_CONNECT_SECONDS = 20


class Endpoint:
    """An OpenAI-compatible URL, with its key. Several threads may use it at once.

    It uses the asynchronous client, as only that can cancel a request. The synchronous one limits
    each read, so a server that keeps sending bytes would never time out.
    """

    def __init__(self, spec: ModelSpec) -> None:
        self._api_key = _read_api_key(spec)
        self._client = client = openai.AsyncOpenAI(
            base_url=spec.base_url,
            api_key=self._api_key or "none",
            default_headers=_explicit_headers(self._api_key),
            timeout=openai.Timeout(None, connect=_CONNECT_SECONDS),
            max_retries=0,
        )
        self._loop = loop = _event_loop()
        closer = weakref.finalize(
            self, lambda: asyncio.run_coroutine_threadsafe(client.close(), loop)
        )
        closer.atexit = False

    def complete(self, body: Mapping[str, Any], timeout: float) -> object:
        """Ask for a chat completion, and return the reply's JSON. Raise ServerError if it fails."""
        # `create` would walk every frame's part to check its types, at twice the cost.
        return self._send(self._client.post("/chat/completions", body=body, cast_to=bytes), timeout)

    def list_models(self, timeout: float) -> object:
        """Return the JSON that lists the server's models. Raise ServerError if that fails."""
        return self._send(self._client.get("/models", cast_to=bytes), timeout)

    def without_key(self, text: str) -> str:
        """Return a server's message without the API key, which some servers repeat."""
        return text.replace(self._api_key, "[key]") if self._api_key else text

    def _send(self, request: Coroutine[Any, Any, bytes], timeout: float) -> object:
        """Return the JSON of the reply, or None if it is not JSON."""
        exchange = asyncio.run_coroutine_threadsafe(asyncio.wait_for(request, timeout), self._loop)
        try:
            content = exchange.result()
        except TimeoutError:
            raise ServerError(ErrorKind.TIMEOUT) from None
        except openai.APIConnectionError:
            raise ServerError(ErrorKind.NO_CONNECTION) from None
        except openai.APIStatusError as error:
            raise read_error(error.status_code, error.body, error.response.headers) from None
        try:
            return json.loads(content.decode("utf-8-sig", errors="replace"), strict=False)
        except (ValueError, RecursionError):
            return None


@cache
def _event_loop() -> asyncio.AbstractEventLoop:
    loop = asyncio.new_event_loop()
    threading.Thread(target=loop.run_forever, name="http", daemon=True).start()
    return loop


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
