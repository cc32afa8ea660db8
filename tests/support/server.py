"""An OpenAI-compatible server on loopback, whose replies a test scripts."""

import json
import sys
import threading
import time
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


@dataclass
class Request:
    body: dict
    headers: dict

    @property
    def parts(self):
        content = self.body["messages"][0]["content"]
        return [{"type": "text", "text": content}] if isinstance(content, str) else content

    @property
    def text(self):
        return self.parts[-1]["text"]

    @property
    def is_judging(self):
        return "<candidate>" in self.text


@dataclass
class Response:
    body: object
    """What to send as JSON. Bytes are sent as they are."""
    status: int = 200
    headers: dict = field(default_factory=dict)
    seconds_per_byte: float = 0


HANG_UP = Response(None)
"""Close the connection without a response."""


def completion(text, finish="stop", usage=(100, 10)):
    body = {"choices": [{"message": {"content": text}, "finish_reason": finish}]}
    if usage:
        body["usage"] = {"prompt_tokens": usage[0], "completion_tokens": usage[1]}
    return Response(body)


def refusal(status, message, **headers):
    return Response({"error": {"message": message}}, status, headers)


def grades(correctness=8, detailedness=6, gate_passed=True, evidence=()):
    """A judge's reply with these scores."""
    scores = {"correctness": correctness, "detailedness": detailedness}
    return json.dumps({"evidence": list(evidence), "gate_passed": gate_passed, **scores})


def default_reply(request):
    if request.is_judging:
        return grades()
    return "A" if "\nA. " in request.text else "I never touch it."


def priced_model_settings(server):
    """Settings for a model named "priced", whose every default reply costs 30 cents."""
    return f"""[models.priced]
backend = "openai"
id = "scripted"
base_url = "{server.url}"
concurrency = 1
usd_per_million_tokens = [2000, 10000]
"""


class _Server(ThreadingHTTPServer):
    def handle_error(self, request, address):
        # The test may have killed the client, even in the middle of its request.
        if not isinstance(sys.exception(), ConnectionError | json.JSONDecodeError):
            super().handle_error(request, address)


class ScriptedServer:
    """Records its requests, and replies with what `script` returns for each: text or a Response."""

    def __init__(self):
        self.script = default_reply
        self.requests = []
        self.models = ["scripted"]
        self._permits = None
        self._listen(0)
        self.url = f"http://127.0.0.1:{self._http.server_port}/v1"
        self.options = ["--model", "openai:scripted", "--base-url", self.url]

    def hold(self):
        """From now on, reply only as often as `release` allows."""
        self._permits = threading.Semaphore(0)

    def release(self, replies=10_000):
        """Allow this many more replies."""
        if self._permits:
            self._permits.release(replies)

    def close(self):
        self.release()
        self._http.shutdown()
        self._http.server_close()

    def reopen(self):
        """Listen again at the same URL, after `close`."""
        self._listen(self._http.server_port)

    def _listen(self, port):
        self._http = _Server(("127.0.0.1", port), self._handler())
        threading.Thread(target=self._http.serve_forever, args=(0.02,), daemon=True).start()

    def _handler(self):
        server = self

        class Handler(BaseHTTPRequestHandler):
            def do_GET(self):
                self.answer(Response({"data": [{"id": name} for name in server.models]}))

            def do_POST(self):
                body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
                headers = {name.lower(): value for name, value in self.headers.items()}
                request = Request(body, headers)
                server.requests.append(request)
                if server._permits:
                    server._permits.acquire()
                reply = server.script(request)
                self.answer(reply if isinstance(reply, Response) else completion(reply))

            def answer(self, reply):
                if reply is HANG_UP:
                    return
                data = reply.body
                if not isinstance(data, bytes):
                    data = json.dumps(data).encode()
                headers = {"Content-Type": "application/json", "Content-Length": len(data)}
                self.send_response(reply.status)
                for name, value in (headers | reply.headers).items():
                    self.send_header(name.replace("_", "-"), str(value))
                self.end_headers()
                while reply.seconds_per_byte and data:
                    self.wfile.write(data[:1])
                    data = data[1:]
                    time.sleep(reply.seconds_per_byte)
                self.wfile.write(data)

            def log_message(self, *arguments):
                pass

        return Handler
