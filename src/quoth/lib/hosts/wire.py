"""Sending one request to one origin: at a checked address, within limits of size and time."""

import ssl
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from urllib.request import proxy_bypass_environment  # type: ignore[attr-defined]

import httpx2

from quoth.base.cancellation import Cancellation
from quoth.base.errors import Unavailable
from quoth.base.version import VERSION
from quoth.lib.git.server_remote import Address, Network
from quoth.lib.hosts.errors import TooLarge

# A page of a hundred issues, each as long as GitHub allows, fits.
MAX_REPLY_BYTES = 32 * 1024 * 1024
MAX_REPLY_SECONDS = 120
_TIMEOUTS = httpx2.Timeout(30, connect=10).as_dict()


@dataclass(frozen=True, slots=True)
class ServerRules:
    """How a server may reach hosts. Without these, requests go out as the machine's owner's would."""

    network: Network
    # Refuses an address, or returns the only IP addresses to connect to; none if any will do.
    check: Callable[[Address], tuple[str, ...]]


@dataclass(frozen=True, slots=True)
class Reply:
    status: int
    headers: httpx2.Headers
    content: bytes
    # What was asked for, without its query.
    path: str = ""


class Wire:
    """Paths are always below `base_url` and redirects are never followed, so credentials go nowhere else."""

    def __init__(self, base_url: str, rules: ServerRules | None, cancellation: Cancellation) -> None:
        self.base_url = base_url
        self._origin = httpx2.URL(base_url)
        self.host = self._origin.netloc.decode()
        self._cancellation = cancellation
        self._checked = list(rules.check(Address.of(f"{base_url}/api"))) if rules else []
        try:
            self._client = self._open(rules)
        except (ImportError, OSError, ValueError, httpx2.InvalidURL):
            raise Unavailable(
                "The settings for a proxy or for certificates cannot be used.",
                "Check QUOTH_GIT_PROXY and QUOTH_GIT_CA_FILE."
                if rules
                else "Check HTTPS_PROXY and SSL_CERT_FILE.",
                code="network_settings_invalid",
            ) from None

    def send(
        self,
        method: str,
        target: str,
        headers: Mapping[str, str],
        body: bytes | None = None,
        max_bytes: int | None = None,
    ) -> Reply:
        """`target` is a path with its query, both already encoded."""
        while True:
            self._cancellation.check()
            try:
                return self._exchange(
                    self._request(method, target, headers, body), max_bytes or MAX_REPLY_BYTES
                )
            except httpx2.RequestError as error:
                never_connected = isinstance(error, httpx2.ConnectError | httpx2.ConnectTimeout)
                if not never_connected or len(self._checked) < 2:
                    raise self._explain(error) from None
                del self._checked[0]

    def close(self) -> None:
        self._client.close()

    def _open(self, rules: ServerRules | None) -> httpx2.Client:
        if rules is None:
            return httpx2.Client(verify=_trust(None))
        network = rules.network
        proxy = None if proxy_bypass_environment(self.host, {"no": network.no_proxy}) else network.proxy
        if proxy is not None:
            # The proxy looks the name up, as it does for Git, which also takes one without a scheme.
            self._checked = []
            proxy = proxy if "://" in proxy else f"http://{proxy}"
        return httpx2.Client(verify=_trust(network.ca_file), proxy=proxy, trust_env=False)

    def _request(
        self, method: str, target: str, headers: Mapping[str, str], body: bytes | None
    ) -> httpx2.Request:
        url = httpx2.URL(self.base_url + target)
        # Built apart from the client, so that it carries no cookie from an earlier reply.
        return httpx2.Request(
            method,
            url.copy_with(host=self._checked[0]) if self._checked else url,
            headers={
                "Host": self.host,
                "User-Agent": f"quoth/{VERSION}",
                "Accept-Encoding": "gzip",
                **headers,
            },
            content=body,
            extensions={
                "timeout": _TIMEOUTS,
                **({"sni_hostname": self._origin.host} if self._checked else {}),
            },
        )

    def _exchange(self, request: httpx2.Request, max_bytes: int) -> Reply:
        deadline = time.monotonic() + MAX_REPLY_SECONDS * max(1, max_bytes // MAX_REPLY_BYTES)
        response = self._client.send(request, stream=True)
        content = bytearray()
        try:
            for chunk in response.iter_bytes():
                content += chunk
                self._cancellation.check()
                if time.monotonic() > deadline:
                    raise httpx2.ReadTimeout("The reply took too long.")
                if len(content) > max_bytes:
                    raise TooLarge(
                        f"A reply from {self.host} is over {max_bytes // 2**20} MB.",
                        "Check the address and the kind of host.",
                    )
        finally:
            response.close()
        return Reply(response.status_code, response.headers, bytes(content), request.url.path)

    def _explain(self, error: httpx2.RequestError) -> Unavailable:
        cause: BaseException | None = error
        while cause is not None and not isinstance(cause, ssl.SSLError):
            cause = cause.__cause__ or cause.__context__
        if cause is not None and isinstance(error, httpx2.ConnectError):
            return Unavailable(
                f"No trusted, secure connection could be made to {self.host}.",
                "If it uses an internal CA, name its file in QUOTH_GIT_CA_FILE on a server, or else in SSL_CERT_FILE.",
                code="host_certificate",
            )
        return Unavailable(
            f"{self.host} cannot be reached, or broke off its reply.",
            "Check the address, the network and the proxy.",
            code="host_unreachable",
        )


@cache
def _trust(ca_file: Path | None) -> ssl.SSLContext:
    """Kept, as loading certificates takes longer than a request."""
    return ssl.create_default_context(cafile=ca_file) if ca_file else httpx2.create_ssl_context()
