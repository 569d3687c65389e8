"""Signing in to a cloud with the credentials that its own library finds on this machine.

Each library is an extra, imported only for a model that is set to sign in.
"""

import os
import re
import threading
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from importlib.util import find_spec
from urllib.parse import urlsplit

from quoth.lib.llm.failures import ModelFailure, one_line

TOKEN_SECONDS = 20

# A request's method, URL and body, to the headers that vouch for it. It may wait on the network.
Signer = Callable[[str, str, bytes], dict[str, str]]


def _aws() -> Signer:
    from botocore.auth import SigV4Auth
    from botocore.awsrequest import AWSRequest
    from botocore.session import Session

    session = Session()
    if (credentials := session.get_credentials()) is None:
        raise LookupError("botocore found no AWS credentials.")

    def sign(method: str, url: str, body: bytes) -> dict[str, str]:
        named = re.search(r"\bbedrock-mantle\.([a-z]+(?:-[a-z]+)+-\d+)\.", urlsplit(url).hostname or "")
        region = named[1] if named else os.environ.get("AWS_REGION") or session.get_config_variable("region")
        if not region:
            raise LookupError("Neither the address nor AWS_REGION names a region.")
        request = AWSRequest(method, url, data=body)
        SigV4Auth(credentials.get_frozen_credentials(), "bedrock-mantle", region).add_auth(request)
        return dict(request.headers)

    return sign


def _google() -> Signer:
    import google.auth
    from google.auth.transport.requests import Request

    credentials, _ = google.auth.default(scopes=["https://www.googleapis.com/auth/cloud-platform"])
    transport = partial(Request(), timeout=TOKEN_SECONDS)

    def sign(method: str, url: str, body: bytes) -> dict[str, str]:
        if not credentials.valid:
            credentials.refresh(transport)  # type: ignore[no-untyped-call]
        project = credentials.quota_project_id
        return {"Authorization": f"Bearer {credentials.token}"} | (
            {"x-goog-user-project": project} if project else {}
        )

    return sign


def _entra() -> Signer:
    from azure.identity import DefaultAzureCredential, get_bearer_token_provider

    credential = DefaultAzureCredential(
        connection_timeout=TOKEN_SECONDS, read_timeout=TOKEN_SECONDS, retry_total=2
    )
    # The US government's cloud and China's have audiences of their own. A provider keeps its token while it lasts.
    tokens = {
        ending: get_bearer_token_provider(credential, f"https://cognitiveservices.azure.{ending}/.default")
        for ending in ("com", "us", "cn")
    }

    def sign(method: str, url: str, body: bytes) -> dict[str, str]:
        token = tokens.get((urlsplit(url).hostname or "").rpartition(".azure.")[2], tokens["com"])
        return {"Authorization": f"Bearer {token()}"}

    return sign


@dataclass(frozen=True, slots=True)
class Cloud:
    # The extra that brings its library, and that library's module.
    extra: str
    module: str
    hosts: str
    connect: Callable[[], Signer]

    def is_installed(self) -> bool:
        try:
            return find_spec(self.module) is not None
        except ModuleNotFoundError:
            return False

    def serves(self, url: str) -> bool:
        """Whether this is one of the cloud's own addresses for models, where no customer can read a token."""
        parts = urlsplit(url)
        return parts.scheme == "https" and bool(re.fullmatch(self.hosts, parts.hostname or ""))


CLOUDS = {
    "aws": Cloud("bedrock", "botocore", r"bedrock-mantle\.[a-z0-9-]+\.api\.aws", _aws),
    "google": Cloud(
        "vertex", "google.auth", r"([a-z0-9-]+-)?aiplatform(\.(us|eu)\.rep)?\.googleapis\.com", _google
    ),
    "entra": Cloud(
        "azure",
        "azure.identity",
        r"[a-z0-9-]+\.(openai|cognitiveservices|services\.ai)\.azure\.(com|us|cn)",
        _entra,
    ),
}


class SignIns:
    """Keeps each cloud's credentials, and so its token, from one call to the next."""

    def __init__(self) -> None:
        self._signers: dict[str, Signer] = {}
        self._locks = {name: threading.Lock() for name in CLOUDS}

    def headers(self, cloud: str, method: str, url: str, body: bytes) -> dict[str, str]:
        with self._locks[cloud]:
            try:
                if cloud not in self._signers:
                    self._signers[cloud] = CLOUDS[cloud].connect()
                return self._signers[cloud](method, url, body)
            # Each library has its own errors, and lets those of the files and programs that it uses through.
            except Exception as error:
                self._signers.pop(cloud, None)
                raise ModelFailure("model_sign_in_failed", said=one_line(str(error))) from None

    def forget(self, cloud: str) -> None:
        """After a refusal, so that credentials which have been replaced are read again."""
        self._signers.pop(cloud, None)
