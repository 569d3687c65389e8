"""What never enters a source, so that it can never reach a model."""

import re
from base64 import b64encode

# Raise this when a rule changes: every source is then screened again.
SCREENING_VERSION = 2

_SECRET_NAME = re.compile(
    r"""(^|/)(
        \.env([._-][^/]*|rc|~)? | [^/]*\.env
        | id_(rsa|dsa|ecdsa|ed25519)(_sk)? | [^/]*\.(p12|pfx|ppk|jks|keystore)
        | [._]netrc | \.pgpass | \.git-credentials | \.pypirc | \.aws/credentials
    )$""",
    re.IGNORECASE | re.VERBOSE,
)
# These show which settings there are. A real value in one is masked like any other.
_TEMPLATE_NAME = re.compile(r"[._-](example|sample|template|dist)(\.env)?$", re.IGNORECASE)
# The header and then key material, so that documentation which only names the header stays.
_PRIVATE_KEY = re.compile(
    r"PRIVATE KEY(?: BLOCK)? ?-{4,5}(?:(?!-----END).){0,300}?[A-Za-z0-9+/]{40}|PuTTY-User-Key-File-\d: "
    r"|AGE-SECRET-KEY-1[0-9A-Z]{58}",
    re.DOTALL,
)
# Kubernetes secrets and kubeconfigs hold a whole key file in base64. Its last group depends on what follows.
_ENCODED_HEADERS = tuple(
    b64encode(f"-----BEGIN {kind}PRIVATE KEY-----".encode())[:-4].decode()
    for kind in ("", "RSA ", "EC ", "DSA ", "OPENSSH ", "ENCRYPTED ")
)
_ENCODED_KEY = re.compile(f"(?:{'|'.join(_ENCODED_HEADERS)})[A-Za-z0-9+/]{{40}}")
_LFS_POINTER = b"version https://git-lfs.github.com/spec/v1"


def is_secret_name(path: str) -> bool:
    return _SECRET_NAME.search(path) is not None and _TEMPLATE_NAME.search(path) is None


def holds_private_key(text: str) -> bool:
    # Plain searches first: they are many times faster than the patterns.
    if any(sign in text for sign in ("PRIVATE KEY", "-Key-File-", "AGE-SECRET")) and _PRIVATE_KEY.search(
        text
    ):
        return True
    return "LS0tLS1CRUdJTi" in text and _ENCODED_KEY.search(text) is not None


def is_lfs_pointer(data: bytes) -> bool:
    return len(data) < 1024 and data.startswith(_LFS_POINTER)
