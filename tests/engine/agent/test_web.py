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
from tests.support.agents import agent_script, call, read_trace
from tests.support.projects import change_settings

PAGE_HTML = b"<script>x</script><p>A jug &amp; cup"
PAGE_TEXT = "A jug & cup"


class SiteHandler(BaseHTTPRequestHandler):
    """Serves a few special paths, and a short page at any other."""

    def do_GET(self):
        self.server.requested_paths.append(self.path)
        path, _, query = self.path.partition("?")
        with suppress(ConnectionError):
            if path == "/slow":
                self.wfile.write(b"HTTP/1.0 200 OK\r\nX-Slow: ")
                while True:
                    self.wfile.write(b"x")
                    time.sleep(0.02)
            elif path == "/endless":
                self.send_headers()
                while True:
                    self.wfile.write(b"word " * 10_000)
            elif path == "/search":
                self.send_headers()
                results = [{"title": "Jugs", "url": "u", "content": query}]
                self.wfile.write(json.dumps({"results": results}).encode())
            elif path == "/redirect":
                self.send_headers(status=302, location=query)
            elif path == "/png":
                self.send_headers(content_type="image/png")
            else:
                self.send_headers()
                self.wfile.write(PAGE_HTML)

    def send_headers(self, status=200, content_type="text/html", location=""):
        self.send_response(status)
        self.send_header("Location", location)
        self.send_header("Content-Type", content_type)
        self.end_headers()

    def log_message(self, *arguments):
        pass


@pytest.fixture
def start_site():
    with ExitStack() as stack:

        def start(address="127.0.0.1"):
            site = stack.enter_context(ThreadingHTTPServer((address, 0), SiteHandler))
            site.requested_paths = []
            site.url = f"http://{address}:{site.server_port}"
            threading.Thread(target=site.serve_forever, args=(0.02,), daemon=True).start()
            stack.callback(site.shutdown)
            return site

        yield start


def test_a_private_address_is_refused_even_behind_a_redirect(start_site, monkeypatch):
    private_site = start_site()
    with pytest.raises(ToolError, match="private address"):
        web.read_page(private_site.url, allow_private=False)

    # A second loopback address stands in for a public one.
    public_site = start_site("127.0.0.2")
    monkeypatch.setattr(web, "is_public", lambda address: address == "127.0.0.2")
    assert web.read_page(f"{public_site.url}/redirect?/page", allow_private=False) == PAGE_TEXT
    with pytest.raises(ToolError, match="private address"):
        web.read_page(f"{public_site.url}/redirect?{private_site.url}", allow_private=False)
    assert private_site.requested_paths == []


def test_only_global_addresses_count_as_public():
    # These are only classified. Nothing is sent to any of them.
    public = ["93.184.0.1", "2606::1"]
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
    assert [address for address in private + public if web.is_public(address)] == public


def test_size_media_type_scheme_and_time_are_limited(start_site, monkeypatch, tmp_path):
    url = start_site().url
    assert len(web.read_page(f"{url}/endless", allow_private=True)) == web.MAX_CHARACTERS
    with pytest.raises(ToolError, match="not text"):
        web.read_page(f"{url}/png", allow_private=True)
    with pytest.raises(ToolError, match="http or https"):
        web.read_page(tmp_path.as_uri(), allow_private=True)
    monkeypatch.setattr(web, "MAX_SECONDS", 0.3)
    with pytest.raises(ToolError, match="took more than"):
        web.read_page(f"{url}/slow", allow_private=True)


def test_an_agent_searches_and_reads_once_the_project_allows_it(project, server, start_site, cli):
    site = start_site()
    turns = [
        call("search_web", query="a jug"),
        call("read_page", url=site.url),
        call("answer", text="A"),
    ]
    server.script = agent_script(lambda _: turns)

    def search_and_read(name):
        cli("run", name, "--agent", "--limit", 1, "--frames", 1, *server.options, "--no-engine")
        run_engine(project.folder, None)
        steps = read_trace(project, name, "closed")
        return steps[1].result, steps[2].result

    search_result, page = search_and_read("off")
    assert "no tool" in search_result
    assert "no tool" in page
    assert site.requested_paths == []

    change_settings(project, "# [agent]", f'[agent]\nweb = true\nsearch_url = "{site.url}/search"')
    search_result, page = search_and_read("on")
    assert json.loads(search_result)[0]["text"] == "q=a+jug&format=json"
    assert "private address" in page

    change_settings(project, "# private_addresses = false", "private_addresses = true")
    _, page = search_and_read("private")
    assert page == PAGE_TEXT
