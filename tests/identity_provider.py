"""A real OpenID Connect provider, django-oauth-toolkit's, in a process of its own on loopback.

Its sign-in page takes the claims to make, so a test can be anyone.
"""

import json
import subprocess
import sys
import tempfile
from contextlib import contextmanager

urlpatterns = []


@contextmanager
def provider():
    """Yield the environment that points Consilium at it."""
    from tests.servers import ROOT, running

    with (
        tempfile.TemporaryDirectory() as folder,
        running(
            [sys.executable, "-m", __name__, folder], cwd=ROOT, stdout=subprocess.PIPE, text=True
        ) as process,
    ):
        yield {
            "CONSILIUM_OIDC_ISSUER": f"http://127.0.0.1:{int(process.stdout.readline())}/o",
            "CONSILIUM_OIDC_CLIENT_ID": "consilium",
            "CONSILIUM_OIDC_CLIENT_SECRET": "secret",
            "CONSILIUM_OIDC_NAME": "General Hospital",
        }


def sign_in(request):
    from django.contrib.auth import login
    from django.contrib.auth.models import User
    from django.http import HttpResponse, HttpResponseRedirect

    if request.method == "GET":
        return HttpResponse('<form method="post"><label>Claims <input name="claims"></label></form>')
    claims = request.POST["claims"]
    user, _ = User.objects.update_or_create(
        username=json.loads(claims)["sub"], defaults={"last_name": claims}
    )
    login(request, user)
    return HttpResponseRedirect(request.GET["next"])


def main(folder):
    import django
    import waitress
    from cryptography.hazmat.primitives import serialization
    from cryptography.hazmat.primitives.asymmetric import rsa
    from django.conf import settings

    key = rsa.generate_private_key(65537, 2048).private_bytes(
        serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()
    )
    apps = [
        "django.contrib.auth",
        "django.contrib.contenttypes",
        "django.contrib.sessions",
        "oauth2_provider",
    ]
    settings.configure(
        SECRET_KEY="only-for-tests",
        ALLOWED_HOSTS=["127.0.0.1"],
        ROOT_URLCONF="__main__",
        LOGIN_URL="/sign-in/",
        INSTALLED_APPS=apps,
        MIGRATION_MODULES={app.rpartition(".")[2]: None for app in apps},
        MIDDLEWARE=[
            "django.contrib.sessions.middleware.SessionMiddleware",
            "django.contrib.auth.middleware.AuthenticationMiddleware",
        ],
        PASSWORD_HASHERS=["django.contrib.auth.hashers.MD5PasswordHasher"],
        DATABASES={
            "default": {
                "ENGINE": "django.db.backends.sqlite3",
                "NAME": f"{folder}/db",
                "OPTIONS": {"init_command": "PRAGMA synchronous=OFF"},
            }
        },
        OAUTH2_PROVIDER={
            "OIDC_ENABLED": True,
            "OIDC_RSA_PRIVATE_KEY": key.decode(),
            "PKCE_REQUIRED": True,
            "SCOPES": dict.fromkeys(["openid", "email", "profile"], ""),
            "OAUTH2_VALIDATOR_CLASS": "__main__.Validator",
        },
    )
    django.setup()
    from django.core.management import call_command
    from django.core.wsgi import get_wsgi_application
    from django.urls import include, path
    from oauth2_provider.models import Application
    from oauth2_provider.oauth2_validators import OAuth2Validator

    global Validator

    class Validator(OAuth2Validator):
        def get_additional_claims(self, request):
            return json.loads(request.user.last_name)

    call_command("migrate", run_syncdb=True, verbosity=0)
    Application.objects.create(
        client_id="consilium",
        client_secret="secret",
        client_type="confidential",
        authorization_grant_type="authorization-code",
        algorithm="RS256",
        skip_authorization=True,
        redirect_uris="http://127.0.0.1/accounts/oidc/sso/login/callback/",  # on loopback, any port matches
    )
    urlpatterns.extend([path("sign-in/", sign_in), path("o/", include("oauth2_provider.urls"))])
    server = waitress.create_server(get_wsgi_application(), host="127.0.0.1", port=0)
    print(server.effective_port, flush=True)
    server.run()


if __name__ == "__main__":
    main(sys.argv[1])
