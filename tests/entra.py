"""A stand-in on loopback for one tenant of Microsoft Entra ID, with its v2.0 endpoints.

It follows Microsoft's reference: UserInfo has a fixed few claims and none about verification, and the
ID token has `xms_edov` only if the application asks for it and there is an `email`.
"""

import base64
import hashlib
import json
import secrets
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlencode, urlsplit

import jwt
from cryptography.hazmat.primitives.asymmetric import rsa

TENANT = "aaaabbbb-0000-cccc-1111-dddd2222eeee"
CLIENT, SECRET = "00001111-aaaa-2222-bbbb-3333cccc4444", "a~secret.value"
KEY = rsa.generate_private_key(65537, 2048)


class Entra(ThreadingHTTPServer):
    """Whoever comes to it is signed in as `person`. `in_token` overrides what the ID token would say."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.issuer = f"{self.url}/{TENANT}/v2.0"
        self.verified_domains, self.optional_claims = {"site.test"}, {"email", "xms_edov"}
        self.person, self.in_token, self.codes = {}, {}, {}
        self.environment = {
            "CONSILIUM_OIDC_ISSUER": self.issuer,
            "CONSILIUM_OIDC_CLIENT_ID": CLIENT,
            "CONSILIUM_OIDC_CLIENT_SECRET": SECRET,
        }

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=[0.01], daemon=True).start()
        return self

    def __exit__(self, *error):
        self.shutdown()
        self.server_close()

    def configuration(self):
        return {
            "issuer": self.issuer,
            "authorization_endpoint": f"{self.url}/{TENANT}/oauth2/v2.0/authorize",
            "token_endpoint": f"{self.url}/{TENANT}/oauth2/v2.0/token",
            "token_endpoint_auth_methods_supported": ["client_secret_post", "private_key_jwt"],
            "jwks_uri": f"{self.url}/{TENANT}/discovery/v2.0/keys",
            "userinfo_endpoint": f"{self.url}/oidc/userinfo",
            "subject_types_supported": ["pairwise"],
        }

    def user_info(self):
        return {name: self.person[name] for name in ("sub", "name", "email") if name in self.person}

    def id_token(self):
        now = int(time.time())
        claims = {"ver": "2.0", "iss": self.issuer, "tid": TENANT, "aud": CLIENT, **self.person}
        claims |= {"iat": now, "nbf": now, "exp": now + 3600}
        if "xms_edov" in self.optional_claims and "email" in claims:
            claims["xms_edov"] = claims["email"].rpartition("@")[2].lower() in self.verified_domains
        return jwt.encode(claims | self.in_token, KEY, "RS256", {"kid": "only"})


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        entra, address = self.server, urlsplit(self.path)
        if address.path == f"/{TENANT}/v2.0/.well-known/openid-configuration":
            self._send(200, entra.configuration())
        elif address.path == f"/{TENANT}/oauth2/v2.0/authorize":
            asked, code = dict(parse_qsl(address.query)), secrets.token_hex()
            entra.codes[code] = asked["code_challenge"]
            back = urlencode({"code": code, "state": asked["state"], "session_state": TENANT})
            self._send(302, {}, Location=f"{asked['redirect_uri']}?{back}")
        elif address.path == "/oidc/userinfo" and self.headers["Authorization"] == "Bearer opaque":
            self._send(200, entra.user_info())
        else:
            self._send(404, {})

    def do_POST(self):
        sent = dict(parse_qsl(self.rfile.read(int(self.headers["Content-Length"])).decode()))
        proof = base64.urlsafe_b64encode(hashlib.sha256(sent["code_verifier"].encode()).digest())
        if (sent.get("client_id"), sent.get("client_secret")) != (CLIENT, SECRET):
            self._send(401, {"error": "invalid_client"})
        elif self.server.codes.pop(sent["code"], None) != proof.decode().rstrip("="):
            self._send(400, {"error": "invalid_grant"})
        else:
            tokens = {"access_token": "opaque", "id_token": self.server.id_token()}
            self._send(200, {"token_type": "Bearer", "expires_in": 3599, **tokens})

    def _send(self, status, content, **headers):
        self.send_response(status)
        for name, value in {"Content-Type": "application/json", **headers}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(json.dumps(content).encode())

    def log_message(self, *arguments):
        pass
