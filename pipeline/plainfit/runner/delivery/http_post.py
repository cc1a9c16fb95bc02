"""One HTTP POST, for a webhook or a token endpoint."""

import http.client
import urllib.request


class _NoRedirects(urllib.request.HTTPRedirectHandler):
    """urllib would follow with a GET, and so report a success that posted nothing."""

    def redirect_request(self, *_: object) -> None:
        return None


def post_request(
    url: str, body: bytes, headers: dict[str, str], timeout: float
) -> http.client.HTTPResponse:
    """A network error is a URLError until the request is sent, and is not wrapped afterwards."""
    request = urllib.request.Request(url, body, headers)
    return urllib.request.build_opener(_NoRedirects).open(request, timeout=timeout)
