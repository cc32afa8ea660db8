"""An OpenAI-compatible server as a program, for `--serve`. Files in its folder steer it.

| file | effect |
| --- | --- |
| loading | it answers 503 for as long as the file exists |
| refusing | it is healthy, but refuses each request |
| crash-at | it exits on the request with this number, counted from each start |
| break-at | from the request with this number on, it stays up but only gives errors |

Each start adds a line to starts.jsonl. Like vLLM it has a worker process, here in its own session.
"""

import argparse
import itertools
import json
import os
import signal
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

parser = argparse.ArgumentParser()
parser.add_argument("--host", required=True)
parser.add_argument("--port", type=int, required=True)
parser.add_argument("--api-key")
parser.add_argument("--stubborn", action="store_true", help="ignore SIGTERM, as does the worker")
options = parser.parse_args()
request_numbers = itertools.count(1)
broken = threading.Event()


def is_set_to(name, number):
    return Path(name).exists() and Path(name).read_text() == str(number)


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        if Path("loading").exists() or broken.is_set():
            Path("probed").touch()
            self.answer(503, {"error": {"message": "Not ready."}})
        else:
            self.answer(200, {"data": [{"id": "scripted"}]})

    def do_POST(self):
        self.rfile.read(int(self.headers["Content-Length"]))
        number = next(request_numbers)
        if is_set_to("crash-at", number):
            print("The GPU is out of memory.")
            os._exit(3)
        if is_set_to("break-at", number):
            broken.set()
        if Path("loading").exists() or Path("refusing").exists() or broken.is_set():
            self.answer(400, {"error": {"message": "The model is not there."}})
        else:
            self.answer(200, {"choices": [{"message": {"content": "A"}, "finish_reason": "stop"}]})

    def answer(self, status, body):
        data = json.dumps(body).encode()
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(data)))
        self.end_headers()
        self.wfile.write(data)

    def log_message(self, *arguments):
        pass


if options.stubborn:
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
worker = subprocess.Popen(["sleep", "600"], start_new_session=True)
print("Started with", *sys.argv[1:])
start = {"pids": [os.getpid(), worker.pid], "port": options.port, "gpu": os.environ.get("GPU")}
with Path("starts.jsonl").open("a") as starts:
    print(json.dumps(start), file=starts)
ThreadingHTTPServer((options.host, options.port), Handler).serve_forever()
