"""Ask a scripted server in this process, and make it behave as particular models do."""

import threading

from cfgtui.engine import models
from cfgtui.engine.models.interface import Prompt
from cfgtui.store.folder.settings import ModelSpec
from tests.support.server import Response

REASONING_TOKENS = 3000
"""How long the scripted models think. It is more than any job's default token limit."""

# What OpenAI's guide to structured outputs lists, and the annotations that it lets pass.
_STRICT_KEYWORDS = {
    *("type", "enum", "const", "anyOf", "$ref", "$defs", "title", "description"),
    *("properties", "required", "additionalProperties", "items", "minItems", "maxItems"),
    *("pattern", "format", "minLength", "maxLength"),
    *("minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "multipleOf"),
}


class RecordedPauses(threading.Event):
    """A model's `halted` event, which notes each pause and does not wait."""

    def __init__(self):
        super().__init__()
        self.pauses = []

    def wait(self, seconds):
        if seconds:
            self.pauses.append(seconds)
        return self.is_set()


def spec(server, **options):
    return ModelSpec(backend="openai", id="scripted", base_url=server.url, **options)


def ask_model(model, prompt=None, frames=None):
    ((_, reply),) = model.ask([prompt or Prompt("Say it.", 16)], frames)
    return reply


def ask(server, schema=None, frames=None, max_tokens=16, **options):
    """Return a new client's reply to one prompt. It does not pause between attempts."""
    model = models.load_model(spec(server, **options), RecordedPauses())
    return ask_model(model, Prompt("Say it.", max_tokens, schema=schema), frames)


def strict_mode_faults(schema):
    """Yield each reason why OpenAI's strict mode would refuse a schema."""
    yield from (f"{keyword} is not permitted" for keyword in schema.keys() - _STRICT_KEYWORDS)
    if not schema.keys() & {"type", "anyOf", "$ref"}:
        yield "a schema has no type"
    if "$ref" in schema and len(schema) > 1:
        yield "$ref has other keywords beside it"
    if schema.get("type") == "array" and "items" not in schema:
        yield "an array has no items"
    if schema.get("type") == "object":
        if schema.get("additionalProperties") is not False:
            yield "additionalProperties must be false"
        if "properties" not in schema or set(schema.get("required", ())) != {*schema["properties"]}:
            yield "every property must be required"
    children = [*schema.get("properties", {}).values(), *schema.get("$defs", {}).values()]
    children += schema.get("anyOf", [])
    if "items" in schema:
        children.append(schema["items"])
    for child in children:
        yield from strict_mode_faults(child)


def gpt5(script):
    """Wrap a script so that it takes requests as GPT-5 does, and thinks out of sight."""

    def reply(request):
        body = request.body
        if "max_tokens" in body:
            return _bad_request("max_tokens", "Unsupported here; send max_completion_tokens.")
        if body.get("temperature", 1) != 1:
            return _bad_request("temperature", "This model takes only the default value.")
        if wanted := body.get("response_format", {}).get("json_schema"):
            if not wanted.get("strict"):
                return _thought_completion(body, "Here is prose, as no schema was enforced.")
            faults = list(strict_mode_faults(wanted["schema"]))
            if faults or wanted["schema"].get("type") != "object":
                return _bad_request("response_format", f"Invalid schema: {faults}")
        return _thought_completion(body, script(request))

    return reply


def thinking_model(script):
    """Wrap a script so that it reasons first, as a model does under vLLM's reasoning parser."""
    reasoning = 'The answer is (C), or {"correctness": 0}. No, wait.'
    return lambda request: _thought_completion(request.body, script(request), reasoning=reasoning)


def _bad_request(parameter, message):
    error = {"message": message, "type": "invalid_request_error", "param": parameter}
    return Response({"error": error}, 400)


def _thought_completion(body, text, **reasoning):
    needed = REASONING_TOKENS + 10
    used = min(needed, body.get("max_completion_tokens", body.get("max_tokens", needed)))
    message = {"content": text if used == needed else None, **reasoning}
    choice = {"message": message, "finish_reason": "stop" if used == needed else "length"}
    usage = {"prompt_tokens": 1000, "completion_tokens": used, "total_tokens": 1000 + used}
    return Response({"choices": [choice], "usage": usage})
