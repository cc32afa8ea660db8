"""The web tools. A model chooses the address, and a page may have told it which."""

import http.client
import ipaddress
import json
import socket
import ssl
import threading
from contextlib import closing, suppress
from html.parser import HTMLParser
from time import monotonic
from urllib.parse import quote, urlencode, urljoin, urlsplit

from cfgtui.engine.agent.signatures import ToolError

MOST_BYTES = 2_000_000
MOST_SECONDS = 20.0
MOST_CHARACTERS = 4000

_REDIRECTS = 5
_RESULTS = 5
_UNREAD = ("script", "style", "noscript", "template", "svg")


def search(endpoint: str, query: str) -> list[dict[str, str]]:
    """The project named the endpoint, so it may be private."""
    body, _ = _fetch(f"{endpoint}?{urlencode({'q': query, 'format': 'json'})}", private=True)
    names = {"title": "title", "url": "url", "text": "content"}
    try:
        return [
            {ours: str(result.get(theirs) or "")[:500] for ours, theirs in names.items()}
            for result in json.loads(body)["results"][:_RESULTS]
        ]
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError) as error:
        raise ToolError("The search endpoint sent something other than results.") from error


def read_page(url: str, *, private: bool) -> str:
    text, kind = _fetch(url, private=private)
    if "html" in kind:
        (reader := _Reader()).feed(text)
        reader.close()
        text = " ".join(reader.parts)
    return " ".join(text.split())[:MOST_CHARACTERS]


def is_public(address: str) -> bool:
    found = ipaddress.ip_address(address)
    if isinstance(found, ipaddress.IPv6Address):
        if inner := found.ipv4_mapped or found.sixtofour:
            return is_public(str(inner))
        if found.is_site_local or found.is_reserved:  # as NAT64's are, which lead anywhere
            return False
    return found.is_global and not found.is_multicast


def _fetch(url: str, *, private: bool) -> tuple[str, str]:
    """The text and its media type. Every redirect is checked as the first address was."""
    deadline = monotonic() + MOST_SECONDS
    try:
        for _ in range(_REDIRECTS + 1):
            response, body = _get(url, deadline, private=private)
            if monotonic() >= deadline:
                raise TimeoutError
            if response.status // 100 == 3 and (onward := response.getheader("Location")):
                url = urljoin(url, onward)
                continue
            kind = response.headers.get_content_type()
            if response.status != 200:
                raise ToolError(f"The server answered {response.status}.")
            if not (kind.startswith("text/") or kind.endswith(("json", "xml"))):
                raise ToolError(f"That is {kind}, and not text.")
            return body.decode(response.headers.get_content_charset("utf-8"), "replace"), kind
    except (OSError, http.client.HTTPException, ValueError, LookupError) as error:
        if monotonic() >= deadline:
            raise ToolError(f"The page took more than {MOST_SECONDS:g} s.") from error
        raise ToolError(f"The page cannot be read: {error}") from error
    raise ToolError("The page redirects too often.")


def _get(url: str, deadline: float, *, private: bool) -> tuple[http.client.HTTPResponse, bytes]:
    parts = urlsplit(url)
    if parts.scheme not in ("http", "https") or not parts.hostname:
        raise ToolError("Give an http or https address.")
    secure = parts.scheme == "https"
    port = parts.port or (443 if secure else 80)
    addresses = [str(each[4][0]) for each in socket.getaddrinfo(parts.hostname, port)]
    if not (private or all(map(is_public, addresses))):
        raise ToolError("That is a private address, which this project does not let an agent read.")
    # To an address that was checked, since a second look-up might give another.
    with _connected(addresses, port, deadline) as line, line.dup() as spare:
        cutter = threading.Timer(
            deadline - monotonic(), _cut, [spare]
        )  # a timeout is for each byte
        cutter.start()
        with closing(http.client.HTTPConnection(parts.hostname, port)) as connection:
            try:
                connection.sock = line
                if secure:
                    connection.default_port = 443
                    tls = ssl.create_default_context()
                    connection.sock = tls.wrap_socket(line, server_hostname=parts.hostname)
                target = (parts.path or "/") + f"?{parts.query}" * bool(parts.query)
                connection.request(
                    "GET", quote(target, "/%?&=+:;,@"), headers={"User-Agent": "cfgtui"}
                )
                with connection.getresponse() as response:
                    return response, response.read(MOST_BYTES)
            finally:
                cutter.cancel()


def _connected(addresses: list[str], port: int, deadline: float) -> socket.socket:
    *earlier, last = dict.fromkeys(addresses)
    for address in earlier:
        with suppress(OSError):
            return socket.create_connection((address, port), max(0.01, deadline - monotonic()))
    return socket.create_connection((last, port), max(0.01, deadline - monotonic()))


def _cut(line: socket.socket) -> None:
    with suppress(OSError):
        line.shutdown(socket.SHUT_RDWR)


class _Reader(HTMLParser):
    def __init__(self) -> None:
        super().__init__()
        self.parts: list[str] = []
        self._unread = 0

    def handle_starttag(self, tag: str, attrs: object) -> None:
        self._unread += tag in _UNREAD

    def handle_endtag(self, tag: str) -> None:
        self._unread = max(0, self._unread - (tag in _UNREAD))

    def handle_data(self, data: str) -> None:
        if not self._unread:
            self.parts.append(data)
