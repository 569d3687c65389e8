"""An OpenID Connect provider on loopback. It holds its client to the standard, and signs in whoever is `person`."""

import base64
import hashlib
import json
import secrets
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlencode, urlsplit

from joserfc import jwt
from joserfc.jwk import ECKey

CLIENT, SECRET = "quoth", "s3cret"


class Provider(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.settings = {"oidc_issuer": self.url, "oidc_client_id": CLIENT, "oidc_client_secret": SECRET}
        self.key = self.signing_key = ECKey.generate_key("P-256", {"kid": "one"})
        # Claims for the ID token, and those that only UserInfo gives.
        self.person, self.userinfo = {}, {}
        self.issuer = self.url
        # Runs while the client waits for its tokens.
        self.meanwhile = lambda: None
        self.asked = []
        self._codes = {}

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()

    def authorise(self, url):
        """Where it sends the browser back to."""
        self.asked.append(asked := dict(parse_qsl(urlsplit(url).query)))
        assert (asked["client_id"], asked["response_type"]) == (CLIENT, "code")
        assert asked["code_challenge_method"] == "S256" and "openid" in asked["scope"].split()
        self._codes[code := secrets.token_urlsafe()] = asked, self.person
        return f"{asked['redirect_uri']}?{urlencode({'code': code, 'state': asked['state']})}"

    def tokens(self, form, authorisation):
        self.meanwhile()
        asked, person = self._codes.pop(form["code"], ({}, None))
        digest = hashlib.sha256(form["code_verifier"].encode()).digest()
        if (
            authorisation != f"Basic {base64.b64encode(f'{CLIENT}:{SECRET}'.encode()).decode()}"
            or base64.urlsafe_b64encode(digest).decode().rstrip("=") != asked.get("code_challenge")
            or form["redirect_uri"] != asked["redirect_uri"]
        ):
            return {"error": "invalid_grant"}
        now = int(time.time())
        claims = {"iss": self.issuer, "aud": CLIENT, "iat": now, "exp": now + 300, "nonce": asked["nonce"]}
        id_token = jwt.encode({"alg": "ES256", "kid": "one"}, claims | person, self.signing_key)
        return {"token_type": "Bearer", "access_token": "access", "id_token": id_token}

    def document(self, path):
        endpoints = {
            f"{name}_endpoint": f"{self.url}/{name}" for name in ("authorization", "token", "userinfo")
        }
        signing = {"jwks_uri": f"{self.url}/keys", "id_token_signing_alg_values_supported": ["ES256"]}
        return {
            "/.well-known/openid-configuration": {"issuer": self.issuer, **endpoints, **signing},
            "/keys": {"keys": [self.key.as_dict(private=False)]},
            "/userinfo": {"sub": self.person.get("sub"), **self.userinfo},
        }.get(path, {})


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        if self.path.startswith("/authorization"):
            # A page of its own, so that the way back is a navigation from another site.
            link = self.server.authorise(self.path).replace("&", "&amp;")
            self._send(200, "text/html", f'<a href="{link}">Continue</a>')
        else:
            self._send(200, "application/json", json.dumps(self.server.document(self.path)))

    def do_POST(self):
        form = dict(parse_qsl(self.rfile.read(int(self.headers["Content-Length"])).decode()))
        reply = self.server.tokens(form, self.headers["Authorization"])
        self._send(400 if "error" in reply else 200, "application/json", json.dumps(reply))

    def _send(self, status, kind, text):
        self.send_response(status)
        self.send_header("Content-Type", kind)
        self.end_headers()
        self.wfile.write(text.encode())

    def log_message(self, *_):
        pass
