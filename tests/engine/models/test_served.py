import threading
import time
from types import SimpleNamespace

import pytest

from cfgtui.engine import UserError, models, read_results
from cfgtui.engine.models.interface import Prompt
from cfgtui.store.folder.settings import ModelSpec
from tests.support.server import Response, completion, refusal
from tests.support.services import transformers_serve
from tests.support.waiting import TIMEOUT_SECONDS

SECRET = "sk-secret-value"


def spec(server, **options):
    return ModelSpec(backend="openai", id="scripted", base_url=server.url, **options)


def ask(server, schema=None, **options):
    prompt = Prompt("Say it.", 16, schema=schema)
    ((_, reply),) = models.load_model(spec(server, **options)).ask([prompt], None)
    return reply


@pytest.mark.parametrize("status", [429, 503])
def test_a_transient_fault_is_retried(server, status):
    replies = iter([refusal(status, "busy", Retry_After="0.01"), "Done."])
    server.script = lambda request: next(replies)
    assert ask(server).text == "Done."


@pytest.fixture
def pauses(monkeypatch):
    """The seconds that the client would have slept between its attempts."""
    sleeps = []
    clock = SimpleNamespace(**vars(time) | {"sleep": sleeps.append})
    monkeypatch.setattr("openai._base_client.time", clock)
    return sleeps


def test_a_retry_waits_as_long_as_the_server_asks(server, pauses):
    replies = iter([refusal(429, "busy", Retry_After="30"), "Done."])
    server.script = lambda request: next(replies)
    assert (ask(server).text, pauses) == ("Done.", [pytest.approx(30, abs=10)])


@pytest.mark.parametrize("fault", ["500", "did not answer"])
def test_a_fault_or_a_hang_is_retried_after_longer_and_longer_pauses(server, pauses, fault):
    server.script = lambda request: refusal(500, "on fire")
    hangs = fault != "500"
    if hangs:
        server.hold()
    assert fault in ask(server, retries=3, timeout=0.02 if hangs else TIMEOUT_SECONDS).error
    first, second, third = pauses
    assert 0 < first < second < third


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


def test_missing_usage_is_unknown_and_null_content_can_be_cut_off(server):
    server.script = lambda request: completion(None, finish="length", usage=None)
    reply = ask(server)
    assert (reply.text, reply.cut_off, reply.usage.tokens) == ("", True, None)


@pytest.mark.parametrize("body", [{}, [], "hello", {"choices": []}])
def test_what_is_not_a_completion_is_an_error(server, body):
    server.script = lambda request: Response(body)
    assert "other than a chat completion" in ask(server).error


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
