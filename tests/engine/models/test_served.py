import threading
import time
from email.utils import formatdate

import pytest
from hypothesis import given
from hypothesis import strategies as st

from cfgtui.engine import UserError, models, read_results
from cfgtui.engine.models.interface import HaltedError, Prompt, UnavailableError, object_schema
from tests.support.providers import RecordedPauses, ask, ask_model, spec
from tests.support.server import HANG_UP, Response, completion, refusal
from tests.support.services import transformers_serve
from tests.support.waiting import TIMEOUT_SECONDS

SECRET = "sk-secret-value"


@pytest.mark.parametrize(
    "fault",
    [
        refusal(429, "busy", Retry_After="0.01"),
        refusal(503, "busy", Retry_After="soon"),
        refusal(500, "on fire"),
        refusal(408, "too slow"),
        completion("Let me", finish="abort"),
        HANG_UP,
    ],
)
def test_a_transient_fault_is_retried(server, fault):
    server.script = lambda request: fault if len(server.requests) == 1 else "Done."
    assert ask(server).text == "Done."


def test_a_retry_waits_as_long_as_the_server_asks(server):
    replies = iter([refusal(429, "busy", Retry_After="30"), "Done."])
    server.script = lambda request: next(replies)
    halted = RecordedPauses()
    assert (ask_model(models.load_model(spec(server), halted)).text, halted.pauses) == (
        "Done.",
        [30],
    )


@pytest.mark.parametrize("fault", ["500", "did not answer"])
def test_a_fault_or_a_hang_is_retried_after_longer_and_longer_pauses(server, fault):
    server.script = lambda request: refusal(500, "on fire")
    hangs = fault != "500"
    if hangs:
        server.hold()
    halted = RecordedPauses()
    options = {"retries": 3, "timeout": 0.02 if hangs else TIMEOUT_SECONDS}
    assert fault in ask_model(models.load_model(spec(server, **options), halted)).error
    first, second, third = halted.pauses
    assert 0 < first < second < third


def test_a_halt_ends_the_pause_before_a_retry(server):
    halted = threading.Event()

    def halt_and_refuse(request):
        halted.set()
        return refusal(429, "busy", Retry_After="30")

    server.script = halt_and_refuse
    with pytest.raises(HaltedError):
        ask_model(models.load_model(spec(server), halted))
    assert len(server.requests) == 1


def test_a_server_that_keeps_sending_bytes_still_times_out(server):
    server.script = lambda request: Response(completion("B" * 200).body, seconds_per_byte=0.02)
    assert "did not answer within 0.3 s" in ask(server, retries=0, timeout=0.3).error


@pytest.mark.parametrize("header", ["seconds", "milliseconds", "date"])
def test_a_long_wait_is_left_to_the_engine_and_nothing_more_is_sent(server, header):
    headers = {
        "seconds": {"Retry_After": 3600},
        "milliseconds": {"retry_after_ms": 3_600_000},
        "date": {"Retry_After": formatdate(time.time() + 3600, usegmt=True)},
    }
    server.script = lambda request: refusal(429, "Slow down", **headers[header])
    model = models.load_model(spec(server))
    with pytest.raises(UnavailableError, match="Slow down") as raised:
        list(model.ask([Prompt("Say it.", 16)] * 5, None))
    assert raised.value.retry_after == pytest.approx(3600, abs=TIMEOUT_SECONDS)
    assert len(server.requests) == 1
    server.script = lambda request: "Back."
    assert ask_model(model).text == "Back."


@pytest.mark.parametrize(
    "fault",
    [refusal(500, "on fire"), Response(b"<h1>Bad Gateway</h1>", 502), refusal(403, "No."), HANG_UP],
)
def test_a_fault_is_blamed_on_a_prompt_only_if_the_server_answers_others(server, fault):
    model = models.load_model(spec(server), RecordedPauses())
    server.script = lambda request: fault if request.text == "Bad." else "Done."
    assert ask_model(model).text == "Done."
    assert ask_model(model, Prompt("Bad.", 16)).error
    server.script = lambda request: fault
    with pytest.raises(UserError if fault.status == 403 else UnavailableError):
        ask_model(model)


def test_a_url_that_never_answered_is_a_fault_to_mend(server):
    server.close()
    with pytest.raises(UserError, match="Cannot reach"):
        ask(server)


def test_failed_attempts_are_charged_apart_from_the_reply(server):
    replies = iter([completion("Let me", finish="abort"), "Done."])
    server.script = lambda request: next(replies)
    reply = ask(server, usd_per_million_tokens=(2000, 10000))
    assert (reply.usage.cost_usd, reply.failed_attempts_usd) == pytest.approx((0.3, 0.3))


@pytest.mark.parametrize("listed", ["scripted", "models/scripted", "scripted:latest"])
def test_a_check_finds_the_model_as_each_server_lists_it(server, listed):
    server.models = ["other", listed]
    assert models.check_model(spec(server)).endswith("serves scripted.")
    server.models = ["other"]
    with pytest.raises(UserError, match="It has: other"):
        models.check_model(spec(server))


def test_a_lasting_fault_or_a_hang_is_an_error_and_not_an_answer(server):
    server.script = lambda request: refusal(500, "on fire")
    assert "500" in ask(server, retries=0).error
    server.hold()
    assert "did not answer" in ask(server, retries=0, timeout=0.1).error


@pytest.mark.parametrize(("status", "remedy"), [(401, "key"), (404, "model's name")])
def test_a_bad_key_or_model_stops_at_once_without_showing_the_key(
    server, monkeypatch, status, remedy
):
    monkeypatch.setenv("MY_KEY", SECRET)
    server.script = lambda request: refusal(status, f"No: {SECRET}")
    with pytest.raises(UserError, match=remedy) as raised:
        ask(server, api_key_env="MY_KEY")
    assert SECRET not in str(raised.value)
    assert [request.headers["authorization"] for request in server.requests] == [f"Bearer {SECRET}"]


@pytest.mark.parametrize(
    ("status", "message"),
    [
        (404, "no such model"),
        (400, "Invalid model name passed in model=scripted"),
        (400, "scripted is not a valid model ID"),
    ],
)
def test_an_unknown_model_costs_one_request_however_many_prompts_wait(server, status, message):
    server.script = lambda request: refusal(status, message)
    with pytest.raises(UserError, match=f"{message}. Check the model's name"):
        list(models.load_model(spec(server)).ask([Prompt("Say it.", 16)] * 5, None))
    assert len(server.requests) == 1


def test_no_ambient_secret_goes_to_an_endpoint_that_does_not_name_it(server, monkeypatch):
    for name in ("API_KEY", "ADMIN_KEY", "ORG_ID", "PROJECT_ID"):
        monkeypatch.setenv(f"OPENAI_{name}", SECRET)
    monkeypatch.setenv("OPENAI_CUSTOM_HEADERS", f"X-Team: {SECRET}\nauthorization: {SECRET}")
    assert ask(server).error is None
    assert SECRET not in str(server.requests[0].headers)


def test_a_key_does_not_follow_a_model_to_another_url(project, server):
    original = spec(server, api_key_env="MY_KEY")
    moved = models.resolve_model(project, original, base_url="http://127.0.0.1:1/v1")
    assert moved.api_key_env is None


def test_parameters_that_a_server_refuses_are_renamed_or_dropped(server):
    def refuse_optional_parameters(request):
        refused = request.body.keys() & {"max_tokens", "response_format", "seed"}
        return refusal(400, f"Unsupported parameter: {min(refused)}") if refused else "Done."

    server.script = refuse_optional_parameters
    assert ask(server, schema={"type": "object"}).text == "Done."
    assert server.requests[-1].body["max_completion_tokens"] == 16


def test_a_server_that_knows_only_max_tokens_gets_its_limit(server):
    def refuse_the_newer_name(request):
        return refusal(400, "No.") if "max_completion_tokens" in request.body else "Done."

    server.script = refuse_the_newer_name
    assert (ask(server).text, server.requests[-1].body["max_tokens"]) == ("Done.", 16)


def test_every_reply_warns_of_a_refused_parameter_which_is_refused_only_once(server):
    error = {"message": "Only the default is taken.", "param": "temperature"}
    server.script = lambda request: (
        Response({"error": error}, 400) if "temperature" in request.body else "Done."
    )
    model = models.load_model(spec(server))
    first, second = ask_model(model), ask_model(model)
    assert first.warnings == second.warnings
    assert ["temperature" in warning for warning in first.warnings] == [True]
    assert len(server.requests) == 3
    assert server.requests[-1].body.keys() >= {"seed", "max_tokens"}


def test_a_parameter_that_was_not_the_cause_is_sent_again(server):
    server.script = lambda request: refusal(400, "Bad seed?") if "Bad" in request.text else "Done."
    model = models.load_model(spec(server))
    assert ask_model(model, Prompt("Bad.", 16)).error
    assert (ask_model(model).warnings, "seed" in server.requests[-1].body) == ((), True)


def test_extra_body_wins_and_only_one_token_limit_is_sent(server):
    extra = {"temperature": 0.6, "max_completion_tokens": 9000, "reasoning_effort": "low"}
    ask(server, extra_body=extra)
    body = server.requests[0].body
    assert body.items() >= extra.items()
    assert "max_tokens" not in body


@pytest.mark.parametrize("name", ["temperature", "max_tokens", "reasoning_effort"])
def test_a_refused_field_of_extra_body_stops_the_run_and_is_never_dropped(server, name):
    server.script = lambda request: refusal(400, f"Unsupported parameter: '{name}'")
    with pytest.raises(UserError, match=f"remove {name} in the model's extra_body"):
        ask(server, extra_body={name: 1})
    assert len(server.requests) == 1


def test_no_token_limit_is_sent_unless_the_server_requires_one(server):
    unlimited = Prompt("Say it.", None)
    model = models.load_model(spec(server))
    assert ask_model(model, unlimited).warnings == ()
    assert not server.requests[0].body.keys() & {"max_tokens", "max_completion_tokens"}
    server.script = lambda request: (
        "Done." if "max_tokens" in request.body else refusal(400, "max_tokens: Field required")
    )
    (warning,) = ask_model(model, unlimited).warnings
    assert f"{server.requests[-1].body['max_tokens']} was sent" in warning


@pytest.mark.parametrize(
    ("refused", "warning"),
    [
        ("maxLength", "only its structure"),
        ("json_schema", "any JSON"),
        ("response_format", "only the prompt"),
    ],
)
def test_a_refused_schema_falls_back_step_by_step(server, refused, warning):
    def refuse_one_feature(request):
        is_refused = refused in str(request.body) and "reason" in request.text
        return refusal(400, "Invalid schema.") if is_refused else "{}"

    server.script = refuse_one_feature
    model = models.load_model(spec(server))
    schema = object_schema({"reason": {"type": "string", "maxLength": 9}})
    for _ in range(2):
        server.requests.clear()
        (only_warning,) = ask_model(model, Prompt("A reason.", 16, schema=schema)).warnings
        assert warning in only_warning
    assert len(server.requests) == 1
    other_schema = object_schema({"flag": {"type": "boolean"}})
    assert ask_model(model, Prompt("A flag.", 16, schema=other_schema)).warnings == ()


def test_missing_usage_is_unknown_and_null_content_can_be_cut_off(server):
    server.script = lambda request: completion(None, finish="length", usage=None)
    reply = ask(server)
    assert (reply.text, reply.cut_off, reply.usage.tokens) == ("", True, None)


@pytest.mark.parametrize(
    "body", [{}, [], "hello", b"<html>", {"choices": []}, {"choices": [None]}, {"choices": [{}]}]
)
def test_what_is_not_a_completion_is_an_error(server, body):
    server.script = lambda request: Response(body)
    assert "other than a chat completion" in ask(server).error


_KEYS = [
    "choices",
    "message",
    "content",
    "error",
    "usage",
    "prompt_tokens",
    "completion_tokens",
    "total_tokens",
    "type",
    "text",
    "thinking",
    "reasoning",
    "reasoning_details",
    "finish_reason",
    "metadata",
    "raw",
    "code",
    "param",
    "refusal",
]
_JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.sampled_from(["B", "\ud800\0"]),
    lambda values: st.lists(values) | st.dictionaries(st.sampled_from(_KEYS), values),
    max_leaves=6,
)


def test_no_malformed_reply_raises_or_cannot_be_stored(server):
    model = models.load_model(spec(server, retries=0), RecordedPauses())

    @given(content=_JSON, reasoning=_JSON, finish=_JSON, usage=_JSON, error=st.none() | _JSON)
    def check(content, reasoning, finish, usage, error):
        message = {"content": content, "reasoning": reasoning}
        choice = {"message": message, "finish_reason": finish, "error": error}
        server.script = lambda request: Response({"choices": [choice], "usage": usage})
        reply = ask_model(model)
        assert b"\0" not in f"{reply.text}{reply.error}".encode()

    check()


def test_requests_run_side_by_side_up_to_the_concurrency(server):
    barrier = threading.Barrier(3, timeout=TIMEOUT_SECONDS)

    def reply_in_threes(request):
        return "First." if len(server.requests) == 1 else str(barrier.wait())

    server.script = reply_in_threes
    replies = models.load_model(spec(server, concurrency=3)).ask([Prompt("Say it.", 16)] * 7, None)
    # The first request goes alone. The barrier then numbers each group of three from 0 to 2.
    assert sorted(reply.text for _, reply in replies) == ["0", "0", "1", "1", "2", "2", "First."]


@pytest.mark.parametrize("limit", [{"requests_per_minute": 2}, {"tokens_per_minute": 220}])
def test_requests_wait_for_their_turn_under_a_rate_limit(server, limit):
    class RecordingEvent(threading.Event):
        def wait(self, seconds):
            waits.append(seconds)

    waits = []
    model = models.load_model(spec(server, concurrency=1, **limit), RecordingEvent())
    list(model.ask([Prompt("Say it.", 16)] * 3, None))
    assert waits == pytest.approx([0, 30, 60], abs=10)


def test_a_real_server_answers_a_run(project, cli, tmp_path):
    tiny = pytest.importorskip("tests.support.tiny", reason="cfgtui[local] is not installed")
    model = tiny.save(tmp_path / "model", "gemma3", "gemma3_text")
    with transformers_serve(model) as url:
        served = ["--model", f"openai:{model}", "--base-url", url, "--max-tokens", 8]
        for frames in (1, 2):
            cli("run", frames, *served, "--frames", frames, "--limit", 1)
    one, two = (read_results(project, run).row(0, named=True) for run in ("1", "2"))
    assert (one["path"], one["output_tokens"] > 0) == ("served", True)
    assert two["input_tokens"] > one["input_tokens"]
