"""The web tools, against sites that these tests serve on loopback."""

import json
import threading
import time
from contextlib import ExitStack, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from cfgtui.engine.agent import web
from cfgtui.engine.agent.signatures import ToolError
from cfgtui.engine.jobs.runtime.process import run_engine
from tests.support.agents import call, script, trace
from tests.support.projects import change_settings


class Site(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.asked.append(self.path)
        with suppress(ConnectionError):
            if self.path == "/drip":
                self.wfile.write(b"HTTP/1.0 200 OK\r\nX-Slow: ")
                while True:
                    self.wfile.write(b"x")
                    time.sleep(0.02)
            name, _, rest = self.path[1:].partition("?")
            self.send_response(302 if name == "go" else 200)
            self.send_header("Location", rest)
            self.send_header("Content-Type", "image/png" if name == "png" else "text/html")
            self.end_headers()
            while name == "endless":
                self.wfile.write(b"word " * 10_000)
            found = json.dumps({"results": [{"title": "Jugs", "url": "u", "content": rest}]})
            self.wfile.write(
                (found if name == "search" else "<script>x</script><p>A jug &amp; cup").encode()
            )

    def log_message(self, *arguments):
        pass


@pytest.fixture
def site():
    with ExitStack() as stack:

        def start(address="127.0.0.1"):
            server = stack.enter_context(ThreadingHTTPServer((address, 0), Site))
            server.asked, server.url = [], f"http://{address}:{server.server_port}"
            threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
            stack.callback(server.shutdown)
            return server

        yield start


def test_a_private_address_is_refused_also_behind_a_redirect(site, monkeypatch):
    inner, outer = site(), site("127.0.0.2")
    with pytest.raises(ToolError, match="private address"):
        web.read_page(inner.url, private=False)
    monkeypatch.setattr(web, "is_public", lambda address: address == "127.0.0.2")
    assert web.read_page(f"{outer.url}/go?/page", private=False) == "A jug & cup"
    with pytest.raises(ToolError, match="private address"):
        web.read_page(f"{outer.url}/go?{inner.url}", private=False)
    assert inner.asked == []


def test_which_addresses_count_as_public():
    """Nothing is sent to any of them."""
    private = [
        "10.1.2.3",
        "169.254.0.9",
        "100.64.0.1",
        "0.0.0.0",
        "::1",
        "::ffff:10.1.2.3",
        "64:ff9b::a01:203",
        "fd00::1",
    ]
    assert [each for each in [*private, "93.184.0.1", "2606::1"] if web.is_public(each)] == [
        "93.184.0.1",
        "2606::1",
    ]


def test_size_time_kind_and_scheme_are_limited(site, monkeypatch, tmp_path):
    url = site().url
    assert len(web.read_page(f"{url}/endless", private=True)) == web.MOST_CHARACTERS
    for address, complaint in {
        f"{url}/png": "not text",
        tmp_path.as_uri(): "http or https",
    }.items():
        with pytest.raises(ToolError, match=complaint):
            web.read_page(address, private=True)
    monkeypatch.setattr(web, "MOST_SECONDS", 0.3)
    with pytest.raises(ToolError, match="took more than"):
        web.read_page(f"{url}/drip", private=True)


def test_an_agent_searches_and_reads_once_the_project_allows_it(project, server, site, cli):
    pages = site()
    calls = [
        call("search_web", query="a jug"),
        call("read_page", url=pages.url),
        call("answer", text="A"),
    ]
    server.script = script(lambda request: calls)

    def run(name):
        cli("run", name, "--agent", "--limit", 1, "--frames", 1, *server.options, "--no-engine")
        run_engine(project.folder, None)
        return [step.result for step in trace(project, name, "closed")[1:3]]

    assert all("no tool" in each for each in run("off"))
    assert pages.asked == []
    change_settings(project, "# [agent]", f'[agent]\nweb = true\nsearch_url = "{pages.url}/search"')
    found, refused = run("on")
    assert (json.loads(found)[0]["text"], "private address" in refused) == (
        "q=a+jug&format=json",
        True,
    )
    change_settings(project, "# private_addresses = false", "private_addresses = true")
    assert run("private")[1] == "A jug & cup"
