"""The tools that search the web and read a page. This is a security boundary.

A model chooses the URL, and a page that it read earlier may have told it which. So every URL is
untrusted: it must not lead into a private network, and no server may use up time or memory
without limit.
"""

import http.client
import ipaddress
import json
import socket
import ssl
import threading
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from html.parser import HTMLParser
from time import monotonic
from urllib.parse import SplitResult, quote, urlencode, urljoin, urlsplit

from cfgtui.engine.agent.signatures import ToolError

MAX_BYTES = 2_000_000
"""How much of a response is downloaded."""
MAX_SECONDS = 20.0
"""How long a page may take, including its redirects."""
MAX_CHARACTERS = 4000
"""How much of a page's text the agent receives."""

_MAX_REDIRECTS = 5
_MAX_RESULTS = 5
_MAX_RESULT_FIELD_LENGTH = 500
_HIDDEN_TAGS = ("script", "style", "noscript", "template", "svg")


def search(endpoint: str, query: str) -> list[dict[str, str]]:
    """Return the title, URL and text of the top results from a SearXNG endpoint.

    The endpoint may be a private address, because the project's settings name it, not the model.
    """
    url = f"{endpoint}?{urlencode({'q': query, 'format': 'json'})}"
    body, _ = _fetch(url, allow_private=True)
    try:
        return [
            {
                "title": _shorten_field(result.get("title")),
                "url": _shorten_field(result.get("url")),
                "text": _shorten_field(result.get("content")),
            }
            for result in json.loads(body)["results"][:_MAX_RESULTS]
        ]
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError) as error:
        raise ToolError("The search endpoint sent something other than results.") from error


def read_page(url: str, *, allow_private: bool) -> str:
    """Return the beginning of a page's text, without markup and on a single line."""
    text, media_type = _fetch(url, allow_private=allow_private)
    if "html" in media_type:
        extractor = _TextExtractor()
        extractor.feed(text)
        extractor.close()
        text = " ".join(extractor.parts)
    return " ".join(text.split())[:MAX_CHARACTERS]


def is_public(address: str) -> bool:
    """Return whether an IP address belongs to a single host on the public internet."""
    ip = ipaddress.ip_address(address)
    if isinstance(ip, ipaddress.IPv6Address):
        # An IPv6 address that wraps an IPv4 address is judged by the one inside.
        if ipv4 := ip.ipv4_mapped or ip.sixtofour:
            return is_public(str(ipv4))
        # `is_global` lets these through. The reserved ranges include NAT64's, whose addresses
        # can lead to any IPv4 address.
        if ip.is_site_local or ip.is_reserved:
            return False
    return ip.is_global and not ip.is_multicast


def _shorten_field(value: object) -> str:
    return str(value or "")[:_MAX_RESULT_FIELD_LENGTH]


def _fetch(url: str, *, allow_private: bool) -> tuple[str, str]:
    """Return the text at a URL and its media type.

    Redirects are followed one at a time, so that each passes the same checks as the first URL.
    They all share one deadline.
    """
    deadline = monotonic() + MAX_SECONDS
    try:
        for _ in range(_MAX_REDIRECTS + 1):
            response, body = _get(url, deadline, allow_private=allow_private)
            # A response that the deadline cut short can look complete.
            if monotonic() >= deadline:
                raise TimeoutError
            location = response.getheader("Location")
            if location and 300 <= response.status < 400:
                url = urljoin(url, location)
            else:
                return _decode_text(response, body)
    except (OSError, http.client.HTTPException, ValueError, LookupError) as error:
        if monotonic() >= deadline:
            raise ToolError(f"The page took more than {MAX_SECONDS:g} s.") from error
        raise ToolError(f"The page cannot be read: {error}") from error
    raise ToolError("The page redirects too often.")


def _decode_text(response: http.client.HTTPResponse, body: bytes) -> tuple[str, str]:
    """Return a response's text and media type. Refuse an error page, and anything but text."""
    if response.status != 200:
        raise ToolError(f"The server answered {response.status}.")
    media_type = response.headers.get_content_type()
    if not (media_type.startswith("text/") or media_type.endswith(("json", "xml"))):
        raise ToolError(f"That is {media_type}, and not text.")
    charset = response.headers.get_content_charset("utf-8")
    return body.decode(charset, "replace"), media_type


def _get(
    url: str, deadline: float, *, allow_private: bool
) -> tuple[http.client.HTTPResponse, bytes]:
    """Check a URL, send one GET request to it, and return the response and its body."""
    parts = urlsplit(url)
    # Other schemes, such as `file:`, could read from this machine.
    if parts.scheme not in ("http", "https") or not parts.hostname:
        raise ToolError("Give an http or https address.")
    use_tls = parts.scheme == "https"
    port = parts.port or (443 if use_tls else 80)
    addresses = _resolve(parts.hostname, port, allow_private=allow_private)
    with (
        _connect(addresses, port, deadline) as sock,
        _shut_down_at(deadline, sock),
        closing(http.client.HTTPConnection(parts.hostname, port)) as connection,
    ):
        # The connection is handed a socket to an address that was checked. Left to itself, it
        # would look the name up again, and could get a private address this time (DNS rebinding).
        connection.sock = sock
        if use_tls:
            connection.default_port = 443  # This keeps ":443" out of the Host header.
            tls = ssl.create_default_context()
            connection.sock = tls.wrap_socket(sock, server_hostname=parts.hostname)
        connection.request("GET", _request_target(parts), headers={"User-Agent": "cfgtui"})
        with connection.getresponse() as response:
            return response, response.read(MAX_BYTES)


def _resolve(hostname: str, port: int, *, allow_private: bool) -> list[str]:
    """Return a host's IP addresses. One private address among them is enough to refuse it."""
    addresses = [str(sockaddr[0]) for *_, sockaddr in socket.getaddrinfo(hostname, port)]
    if not allow_private and not all(is_public(address) for address in addresses):
        raise ToolError("That is a private address, which this project does not let an agent read.")
    return addresses


def _connect(addresses: list[str], port: int, deadline: float) -> socket.socket:
    """Connect to the first address that accepts. If none does, raise the last one's error."""

    def connect_to(address: str) -> socket.socket:
        return socket.create_connection((address, port), max(0.01, deadline - monotonic()))

    distinct = list(dict.fromkeys(addresses))
    for address in distinct[:-1]:
        with suppress(OSError):
            return connect_to(address)
    return connect_to(distinct[-1])


@contextmanager
def _shut_down_at(deadline: float, sock: socket.socket) -> Iterator[None]:
    """Shut the connection down if the block is still running at the deadline.

    A socket's timeout starts again with each read, so it would never stop a server that sends one
    byte at a time.
    """
    # The timer needs its own handle, because wrapping a socket in TLS detaches the original.
    with sock.dup() as duplicate:

        def shut_down() -> None:
            with suppress(OSError):
                duplicate.shutdown(socket.SHUT_RDWR)

        timer = threading.Timer(deadline - monotonic(), shut_down)
        timer.start()
        try:
            yield
        finally:
            timer.cancel()


def _request_target(parts: SplitResult) -> str:
    """Return the URL's path and query, with spaces, control characters and non-ASCII escaped."""
    target = parts.path or "/"
    if parts.query:
        target += f"?{parts.query}"
    return quote(target, safe="/%?&=+:;,@")


class _TextExtractor(HTMLParser):
    """Collects the text of an HTML page in `parts`, leaving out scripts, styles and the like."""

    def __init__(self) -> None:
        super().__init__()
        self.parts: list[str] = []
        self._hidden_depth = 0

    def handle_starttag(self, tag: str, attrs: object) -> None:
        """Count the start of an element whose text is left out."""
        if tag in _HIDDEN_TAGS:
            self._hidden_depth += 1

    def handle_endtag(self, tag: str) -> None:
        """Count the end of such an element, ignoring an end tag that has no start."""
        if tag in _HIDDEN_TAGS and self._hidden_depth > 0:
            self._hidden_depth -= 1

    def handle_data(self, data: str) -> None:
        """Keep text that is outside every hidden element."""
        if self._hidden_depth == 0:
            self.parts.append(data)
