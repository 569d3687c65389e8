"""JSON Web Tokens signed with an RSA key, by which GitHub's Apps and Google's service accounts prove themselves."""

import base64
import json
from collections.abc import Mapping

from cryptography.exceptions import UnsupportedAlgorithm
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import padding, rsa


def rsa_key(pem: str) -> rsa.RSAPrivateKey | None:
    """None if the text holds no such key."""
    try:
        # A key that was kept in a variable often has its line ends spelt out.
        key = serialization.load_pem_private_key(pem.replace("\\n", "\n").strip().encode(), None)
    except (ValueError, TypeError, UnsupportedAlgorithm):
        return None
    return key if isinstance(key, rsa.RSAPrivateKey) else None


def signed_claims(key: rsa.RSAPrivateKey, claims: Mapping[str, object]) -> str:
    signed = b".".join(
        _encode(json.dumps(part).encode()) for part in ({"alg": "RS256", "typ": "JWT"}, claims)
    )
    return (signed + b"." + _encode(key.sign(signed, padding.PKCS1v15(), hashes.SHA256()))).decode()


def _encode(content: bytes) -> bytes:
    return base64.urlsafe_b64encode(content).rstrip(b"=")
