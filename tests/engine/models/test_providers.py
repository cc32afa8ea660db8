"""What each provider sends, and what the client makes of it.

The layouts, codes and key phrases are the providers'. The rest of each message is reworded.
"""

import json

import pytest
from PIL import Image

from cfgtui.engine import UserError
from cfgtui.engine.models.interface import UnavailableError
from cfgtui.engine.video.sampling import Frames
from tests.support.providers import ask
from tests.support.server import Response, completion

THOUGHT_B = "<think>Not A.</think>B"


def cases(names, **by_provider):
    """Parametrize a test with each provider's rows."""
    rows = [
        pytest.param(*(row if isinstance(row, tuple) else (row,)), id=f"{provider}-{number}")
        for provider, provider_rows in by_provider.items()
        for number, row in enumerate(provider_rows)
    ]
    return pytest.mark.parametrize(names.split(), rows)


def chat(content="B", finish="stop", usage=None, **message):
    choice = {"message": {"content": content, **message}, "finish_reason": finish}
    return Response({"choices": [choice], "usage": usage})


def choice(**fields):
    return Response({"choices": [fields]})


def error(status, message, **fields):
    return Response({"error": {"message": message, **fields}}, status)


def google_error(status, message, *details):
    name = "RESOURCE_EXHAUSTED" if status == 429 else "INVALID_ARGUMENT"
    fields = {"code": status, "message": message, "status": name, "details": details}
    return Response([{"error": fields}], status)


def google_quota(quota_id):
    violations = {"violations": [{"quotaId": quota_id}]}
    return google_error(429, "You exceeded your current quota.", violations, {"retryDelay": "47s"})


def flat_error(status, message):
    return Response({"object": "error", "message": message, "code": status}, status)


def usage(prompt, completion=None, total=None, **fields):
    counts = {"prompt_tokens": prompt, "completion_tokens": completion, "total_tokens": total}
    return counts | fields


def frames(count):
    """Frames that are estimated at 64 tokens each."""
    return Frames((Image.new("RGB", (224, 224)),) * count, tuple(range(count)), count)


@cases(
    "response text",
    openai=[(chat(refusal=None), "B"), (chat(None, refusal="I will not."), "I will not.")],
    openrouter=[
        (chat(reasoning="Not A.", reasoning_details=[{"text": "Not A."}]), THOUGHT_B),
        (chat(reasoning_details=[{"summary": "Not A."}, {"data": "encrypted"}]), THOUGHT_B),
    ],
    vllm=[(chat(reasoning="Not A.", reasoning_content="Not A."), THOUGHT_B)],
    sglang=[(chat(reasoning_content=None), "B")],
    llama_cpp=[(chat(reasoning_content="Not A."), THOUGHT_B)],
    ollama=[(chat(reasoning="Not A."), THOUGHT_B)],
    parts=[
        (chat([{"type": "thinking", "thinking": [{"text": "Not A."}]}, {"text": "B"}]), THOUGHT_B),
        (chat([{"type": "thinking", "thinking": "Not A."}, {"text": "B"}], "end_turn"), THOUGHT_B),
        (chat([{"text": "Not A.", "thought": True}, "B"]), THOUGHT_B),
    ],
    unstorable=[(chat("B\ud83d\0"), "B\ufffd\ufffd")],
)
def test_a_reply_is_read_with_its_reasoning(server, response, text):
    server.script = lambda request: response
    reply = ask(server)
    assert (reply.text, reply.error, reply.cut_off, reply.warnings) == (text, None, False, ())


@cases(
    "response",
    openai=[
        chat("", "length"),
        error(400, "Unfinished: max_tokens or model output limit was reached"),
    ],
    gemini=[choice(finish_reason="length"), chat(None, usage=usage(9, 0, 25))],
    vllm=[chat(None, "length", reasoning="Hm")],
    says_stop=[chat("", usage=usage(9, 16), reasoning="Hm"), chat("<think>Hm", usage=usage(9, 16))],
)
def test_a_reply_that_spent_its_limit_on_thinking_is_cut_off(server, response):
    server.script = lambda request: response
    reply = ask(server)
    assert (reply.cut_off, reply.error, len(server.requests)) == (True, None, 1)


def test_reasoning_without_a_reply_is_warned_of(server):
    server.script = lambda request: chat(None, reasoning="B")
    assert "reasoning parser" in ask(server).warnings[0]


@cases(
    "counts tokens",
    openai=[
        (usage(90, 50, 140, completion_tokens_details={"reasoning_tokens": 40}), (90, 50)),
        (usage(90, 50, 140, prompt_tokens_details={"cached_tokens": 64}), (90, 50)),
    ],
    gemini=[(usage(90, 10, 140), (90, 50)), (usage(90, None, 140), (90, 50))],
    cache_apart=[(usage(10, 50, 140, cache_read_input_tokens=80), (90, 50))],
)
def test_thinking_tokens_are_counted_and_charged_once(server, counts, tokens):
    server.script = lambda request: chat(usage=counts)
    spent = ask(server, usd_per_million_tokens=(1e6, 2e6)).usage
    assert (spent.input_tokens, spent.output_tokens, spent.cost_usd) == (*tokens, 190)


@cases(
    "response cause",
    vllm=[(chat("Let me", "abort"), "abort"), (Response(flat_error(500, "It died").body), "died")],
    openrouter=[
        (choice(finish_reason="error", error={"code": 502, "message": "It left"}), "It left"),
        (error(200, "It left", code=502), "It left"),
    ],
    gemini=[(chat(None, "MALFORMED_FUNCTION_CALL"), "MALFORMED_FUNCTION_CALL")],
    unknown=[(chat("A", "insufficient_system_resource"), "insufficient_system_resource")],
)
def test_a_broken_off_reply_is_asked_for_again_and_then_fails(server, response, cause):
    server.script = lambda request: response
    reply = ask(server, retries=2)
    assert cause in reply.error
    assert (reply.text, reply.content_filtered, len(server.requests)) == ("", False, 3)


@cases(
    "response",
    openai=[chat(None, "content_filter"), error(400, "No.", code="content_policy_violation")],
    azure=[error(400, "No.", code="content_filter", param="prompt")],
    gemini=[choice(finish_reason="content_filter: PROHIBITED_CONTENT"), chat("", "RECITATION")],
    anthropic=[chat("", "refusal")],
    openrouter=[choice(finish_reason="error", native_finish_reason="SAFETY")],
)
def test_a_filtered_reply_is_told_apart_and_not_retried(server, response):
    server.script = lambda request: response
    reply = ask(server)
    assert (bool(reply.error), reply.content_filtered, len(server.requests)) == (True, True, 1)


@cases(
    "response",
    openai=[error(400, "This image cannot be read.", code="image_parse_error")],
    openrouter=[error(403, "The input was flagged.", code=403, metadata={"reasons": ["violence"]})],
    vllm=[error(400, "The maximum context length is 4096, and there are 5000 input tokens.")],
)
def test_an_error_about_one_input_fails_only_that_prompt(server, response):
    server.script = lambda request: response
    reply = ask(server)
    assert response.body["error"]["message"] in reply.error
    assert (reply.too_many_frames, reply.content_filtered) == (False, False)
    assert len(server.requests) == 1


@cases(
    "response remedy",
    openai=[
        (error(429, "Pay first.", code="insufficient_quota"), "no credit"),
        (error(429, "Limit reached on requests per day (RPD)."), "day's quota"),
        (error(400, "max_tokens is too large: 16.", param="max_tokens"), "Lower --max-tokens"),
    ],
    azure=[(error(404, "No such one.", code="DeploymentNotFound"), "model's name")],
    gemini=[
        (google_error(400, "API key not valid."), "Check the key"),
        (google_quota("GenerateRequestsPerDayPerProjectPerModel"), "day's quota"),
    ],
    anthropic=[
        (error(400, "The credit balance is too low."), "no credit"),
        (error(400, "max_tokens: 16 > 8, the maximum for this model"), "Lower --max-tokens"),
        (error(403, "Not for this key.", type="permission_error"), "key may use"),
    ],
    openrouter=[
        (error(402, "Buy more.", code=402), "no credit"),
        (error(200, "Buy more.", code=402), "no credit"),
        (error(429, "Over the limit: free-models-per-day."), "day's quota"),
    ],
    vllm=[(Response({"error": "Unauthorized"}, 401), "Check the key")],
    ollama=[(error(404, "Pull the model first."), "model's name")],
)
def test_a_fault_that_every_prompt_would_meet_stops_at_once(server, response, remedy):
    server.script = lambda request: response
    with pytest.raises(UserError, match=remedy):
        ask(server)
    assert len(server.requests) == 1


@cases(
    "response seconds",
    openai=[(error(429, "Over the limit per min.", code="rate_limit_exceeded"), None)],
    azure=[(Response({"error": {"code": "429"}}, 429, {"Retry-After": 60}), 60)],
    gemini=[
        (google_quota("GenerateRequestsPerMinutePerProjectPerModel"), 47),
        (google_error(503, "Overloaded."), None),
    ],
    anthropic=[(error(529, "Overloaded.", type="overloaded_error"), None)],
    llama_cpp=[(error(503, "Loading model", type="unavailable_error"), None)],
)
def test_a_busy_server_makes_the_jobs_wait(server, response, seconds):
    server.script = lambda request: response
    with pytest.raises(UnavailableError) as raised:
        ask(server, retries=1)
    assert raised.value.retry_after == seconds


@cases(
    "refused response warning",
    openai=[("temperature", error(400, "Only 1.", param="temperature"), "temperature")],
    azure=[("maxLength", error(400, "Invalid schema.", param="response_format"), "bounds")],
    gemini=[("seed", google_error(400, 'Unknown name "seed".'), "seed")],
    anthropic=[("temperature", error(400, "`temperature` must be 1 to think."), "temperature")],
    openrouter=[
        ("seed", error(400, "Provider returned error", metadata={"raw": "No seed here."}), "seed")
    ],
    vllm=[("maxLength", error(400, "The JSON schema is too much for xgrammar."), "bounds")],
    llama_cpp=[("maxLength", error(500, "The JSON schema cannot be converted."), "bounds")],
    fastapi=[("seed", Response({"detail": "Unexpected fields: {'seed'}"}, 422), "seed")],
)
def test_a_refused_parameter_is_left_out_with_a_warning(server, refused, response, warning):
    server.script = lambda request: response if refused in json.dumps(request.body) else "B"
    reply = ask(server, schema={"type": "string", "maxLength": 9})
    assert (reply.text, len(server.requests)) == ("B", 2)
    assert [warning in sentence for sentence in reply.warnings] == [True]


# 60 frames take 6,000 tokens here. A context of 4,096 has room for 35 of them and a reply of 512.
@cases(
    "response fitting",
    openai=[
        (error(400, "The maximum context length is 4096; yours resulted in 6000 tokens."), 35),
        (error(429, "Request too large: tokens per min (TPM): Limit 4096, Requested 6000."), 35),
    ],
    azure=[
        (error(400, "Too many images in request: 60, maximum allowed: 50."), 50),
        (error(400, "Too many images. Max is 10."), 10),
    ],
    gemini=[
        (google_error(400, "The input token count (6000) exceeds the tokens allowed (4096)."), 35),
        (google_error(400, "The payload size exceeds the limit: 100 bytes."), 1),
    ],
    anthropic=[
        (error(400, "prompt is too long: 6000 tokens > 4096"), 35),
        (error(400, "Too much media: 0 pages + 60 images > 20"), 20),
        (error(413, "Too big.", type="request_too_large"), 30),
    ],
    openrouter=[
        (error(400, "The maximum context length is 4096. You requested about 6512 tokens."), 35),
        (error(400, "Provider error", metadata={"raw": "Over the number of images (50)."}), 50),
    ],
    vllm=[
        (error(400, "At most 8 image(s) can be given."), 8),
        (error(400, "Prompt (length 6000) is longer than the maximum model length of 4096."), 35),
        (error(400, "max_tokens is too large: context length is 4096, 6000 input tokens."), 35),
        # It has stopped counting, so the estimate of 64 tokens for each frame is all there is.
        (error(400, "The context length is 2048, with at least 1537 input tokens."), 23),
    ],
    sglang=[
        (flat_error(400, "Input (6000 tokens) is longer than the context length (4096)."), 35),
        (flat_error(400, "Over the context length of 4096: 6000 tokens from the messages."), 35),
        (flat_error(400, "The prompt is too long with its images: 900 => 6000 >= 4096."), 35),
        (flat_error(400, "Image count 60 exceeds limit 4."), 4),
    ],
    llama_cpp=[
        (error(400, "No.", type="exceed_context_size_error", n_prompt_tokens=6000, n_ctx=4096), 35)
    ],
    ollama=[(error(500, "It only supports one image."), 1)],
    proxy=[(Response(b"<h1>413</h1>", 413), 30)],
)
def test_too_many_frames_are_refused_with_a_number_that_fits(server, response, fitting):
    server.script = lambda request: response
    reply = ask(server, frames=frames(60), max_tokens=512)
    assert f"--frames {fitting}," in reply.error
    assert (reply.too_many_frames, len(server.requests)) == (True, 1)


def test_a_token_limit_that_overflows_the_context_is_not_blamed_on_the_frames(server):
    message = "'max_tokens' is too large. The context length is 4096, with 300 input tokens."
    server.script = lambda request: error(400, message, param="max_tokens")
    reply = ask(server, frames=frames(2), max_tokens=8000)
    assert "--max-tokens 2048" in reply.error
    assert (reply.too_many_frames, len(server.requests)) == (False, 1)


# 100 frames are estimated at 6,400 tokens.
@cases(
    "counted fields warns",
    ollama=[
        (3900, {"system_fingerprint": "fp_ollama"}, True),
        (5500, {"system_fingerprint": "fp_ollama"}, False),
    ],
    behind_a_gateway=[(4096, {}, True), (4095, {}, True), (900, {}, True)],
    few_tokens_per_frame=[(1700, {}, False), (3200, {}, False)],
    cache_apart=[(0, {"usage": usage(9, 1, prompt_tokens_details={"cached_tokens": 6400})}, False)],
    uncounted=[(0, {}, False)],
)
def test_a_count_far_below_the_estimate_warns_of_truncation(server, counted, fields, warns):
    server.script = lambda request: Response(completion("B", usage=(counted, 1)).body | fields)
    reply = ask(server, frames=frames(100))
    assert (reply.text, any("dropped part" in text for text in reply.warnings)) == ("B", warns)
