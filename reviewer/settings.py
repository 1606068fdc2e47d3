"""One set of settings for both ways to run. DATABASE_URL and REDIS_URL decide which."""

import gc
import os
from typing import Any
from urllib.parse import unquote, urlsplit

import dj_database_url

from reviewer import environment, folders
from reviewer.projects.auth import configuration as signing_in

# A report makes many short-lived objects. At the default threshold, collecting takes a third of its time.
gc.set_threshold(50_000, 10, 10)

DATA_FOLDER = folders.data_folder()
DEMO = os.environ.get("CONSILIUM_DEMO") == "1"
PRODUCTION = environment.is_production(os.environ)
PUBLIC_URL = os.environ.get("CONSILIUM_URL", "").rstrip("/")
DATABASE_URL = os.environ.get("DATABASE_URL", "")
DATABASE_URL_DIRECT = os.environ.get("DATABASE_URL_DIRECT", "")  # set when a pooler is in between
BACKUP_RECIPIENTS = os.environ.get("CONSILIUM_BACKUP_RECIPIENTS", "").split()
REDIS_URL = os.environ.get("REDIS_URL", "")
MATCHING_MODEL = os.environ.get("CONSILIUM_MATCHING_MODEL", "")
SWEEP_SECONDS = float(os.environ.get("CONSILIUM_SWEEP_SECONDS") or 60)
WEB_PROCESSES = os.environ.get("CONSILIUM_WEB_PROCESSES") or "1"
API_CALLS_A_MINUTE = int(os.environ.get("CONSILIUM_API_CALLS_A_MINUTE") or 600)

DEBUG = False
SECRET_KEY = os.environ.get("CONSILIUM_SECRET_KEY") or folders.stored_secret_key()
ALLOWED_HOSTS = ["localhost", "127.0.0.1", "[::1]", *filter(None, [urlsplit(PUBLIC_URL).hostname])]
CSRF_TRUSTED_ORIGINS = [PUBLIC_URL] if PUBLIC_URL else []
SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = PUBLIC_URL.startswith("https:")
TRUSTED_PROXY = environment.trusted_proxy(os.environ)
ALLAUTH_TRUSTED_PROXY_COUNT = int(os.environ.get("CONSILIUM_PROXY_COUNT") or 1) if TRUSTED_PROXY else 0
if PRODUCTION:
    SECURE_SSL_REDIRECT, SECURE_SSL_HOST = True, urlsplit(PUBLIC_URL).netloc
    SECURE_REDIRECT_EXEMPT = [r"^health(/|$)"]
    SECURE_HSTS_SECONDS = 365 * 24 * 3600
    SECURE_HSTS_INCLUDE_SUBDOMAINS = SECURE_HSTS_PRELOAD = True
# Browsers share cookies between ports, and the demo must not sign anyone out of a real server.
SESSION_COOKIE_NAME = "consilium_demo_session" if DEMO else "consilium_session"
CSRF_COOKIE_NAME = "consilium_demo_csrf" if DEMO else "consilium_csrf"
CSRF_FAILURE_VIEW = "reviewer.projects.views.accounts.csrf_failure"

INSTALLED_APPS = [
    "reviewer.demo",
    "reviewer.api",
    "reviewer.portal",
    "reviewer.inbox",
    "reviewer.studies",
    "reviewer.audits",
    "reviewer.runs",
    "reviewer.rubrics",
    "reviewer.work",
    "reviewer.projects",
    "allauth",
    "allauth.account",
    "allauth.mfa",
    "allauth.socialaccount",
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.messages",
    "django.contrib.sessions",
    "django.forms",
]
MIDDLEWARE = [
    "reviewer.portal.ops.logs.requests",
    "csp.middleware.CSPMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
    "django.middleware.security.SecurityMiddleware",
    "whitenoise.middleware.WhiteNoiseMiddleware",
    "reviewer.projects.web.pages.never_stored",
    "reviewer.portal.ops.probes.under_any_host",
    "reviewer.projects.auth.methods.only_page_methods",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.common.CommonMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
    "allauth.account.middleware.AccountMiddleware",
    "reviewer.projects.auth.sessions.Gate",
]
ROOT_URLCONF = "reviewer.urls"
TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "DIRS": [folders.PACKAGE / "templates"],
        "APP_DIRS": True,
        "OPTIONS": {
            "builtins": [
                "django.templatetags.i18n",
                "django.templatetags.static",
                "reviewer.projects.templatetags.display",
                "reviewer.projects.templatetags.wording",
            ],
            "context_processors": [
                "django.template.context_processors.request",
                "django.contrib.auth.context_processors.auth",
                "django.contrib.messages.context_processors.messages",
                "reviewer.portal.dashboard.navigation.frame",
            ],
        },
    }
]
DATA_UPLOAD_MAX_NUMBER_FIELDS = 20_000  # a grading form has up to three for each criterion
FORM_RENDERER = "reviewer.projects.forms.Renderer"
SESSION_ENGINE = "reviewer.projects.session_store"
MESSAGE_STORAGE = "reviewer.projects.web.messages.Storage"
FILE_UPLOAD_HANDLERS = [
    "django.core.files.uploadhandler.MemoryFileUploadHandler",
    "reviewer.projects.web.upload_handler.UnnamedFileHandler",
]
STATIC_URL = "/static/"
STATIC_ROOT = folders.PACKAGE / "static"  # served as it stands, so there is no collectstatic step
CONTENT_SECURITY_POLICY = {
    "DIRECTIVES": {
        "default-src": ["'self'"],
        "base-uri": ["'none'"],
        "form-action": ["'self'"],
        "frame-ancestors": ["'none'"],
        "object-src": ["'none'"],
    }
}

DATABASES: dict[str, Any] = {
    "default": dj_database_url.parse(DATABASE_URL, conn_max_age=600, conn_health_checks=True)
    if DATABASE_URL
    else {
        "ENGINE": "django.db.backends.sqlite3",
        "NAME": DATA_FOLDER / "consilium.sqlite3",
        "CONN_MAX_AGE": 600,
    }
}
if DATABASES["default"]["ENGINE"].endswith("sqlite3"):
    DATABASES["default"]["ENGINE"] = "reviewer.projects.db.sqlite3"
    DATABASES["default"]["OPTIONS"] = {
        # A deferred transaction that reads and then writes fails at once under contention.
        "transaction_mode": "IMMEDIATE",
        "timeout": 60,
        # FULL, because submitted work must survive a power cut. Without recursive triggers,
        # REPLACE would delete a sealed row unseen. Without a limit, ANALYZE reads whole tables, and holds
        # the write lock meanwhile.
        "init_command": "PRAGMA journal_mode=WAL;PRAGMA synchronous=FULL;PRAGMA recursive_triggers=ON"
        ";PRAGMA secure_delete=ON;PRAGMA analysis_limit=20000",
    }
# Such a cursor outlives its transaction, and a pooler may send the next statement to another connection.
DATABASES["default"]["DISABLE_SERVER_SIDE_CURSORS"] = bool(DATABASE_URL_DIRECT)
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"
# In the database, so that limits on sign-in attempts hold across processes.
CACHES = {
    "default": {
        "BACKEND": "django.core.cache.backends.db.DatabaseCache",
        "LOCATION": "consilium_cache",
        # Beyond this it drops live entries, so at the default of 300 guessing would clear the limits.
        "OPTIONS": {"MAX_ENTRIES": 100_000},
    }
}

AUTH_USER_MODEL = "projects.User"
AUTHENTICATION_BACKENDS = ["reviewer.projects.session_store.Backend"]
AUTH_PASSWORD_VALIDATORS = [
    {"NAME": "django.contrib.auth.password_validation.MinimumLengthValidator", "OPTIONS": {"min_length": 10}},
    {"NAME": "django.contrib.auth.password_validation.CommonPasswordValidator"},
]
LOGIN_URL = "account_login"
LOGIN_REDIRECT_URL = "start"
ACCOUNT_ADAPTER = "reviewer.projects.auth.adapter.Adapter"
ACCOUNT_EMAIL_VERIFICATION = "none"
ACCOUNT_LOGIN_METHODS = {"email"}
ACCOUNT_SESSION_REMEMBER = True
ACCOUNT_SIGNUP_FIELDS = ["email*", "password1*", "password2*"]
ACCOUNT_USER_MODEL_USERNAME_FIELD = None
ACCOUNT_DEFAULT_HTTP_PROTOCOL = urlsplit(PUBLIC_URL).scheme or "http"
# A hospital shares one network address, so only failures count, and the tight limits are for each account.
ACCOUNT_RATE_LIMITS = {"login": None, "login_failed": "300/m/ip,5/5m/key,50/d/key"}
IDLE_SECONDS = signing_in.idle_seconds(os.environ)
REQUIRE_SECOND_FACTOR = signing_in.requires_second_factor(os.environ) and not DEMO
MFA_ADAPTER = "reviewer.projects.auth.factors.Adapter"
MFA_SUPPORTED_TYPES = ["totp", "recovery_codes"]
MFA_RECOVERY_CODES_SHOW_ONCE = True
MFA_RECOVERY_CODE_DIGITS = 12
MFA_TOTP_ISSUER = "Consilium"
MFA_TOTP_TOLERANCE = 1  # a code that changes while it is being typed still works
SOCIALACCOUNT_ADAPTER = "reviewer.projects.auth.single_sign_on.Adapter"
SOCIALACCOUNT_PROVIDERS = signing_in.providers(os.environ)
if SOCIALACCOUNT_PROVIDERS:
    INSTALLED_APPS.append("allauth.socialaccount.providers.openid_connect")

_mail = urlsplit(os.environ.get("CONSILIUM_EMAIL_URL", ""))
SENDS_EMAIL = bool(_mail.hostname and PUBLIC_URL)  # every message holds a link
EMAIL_USE_SSL, EMAIL_USE_TLS = _mail.scheme == "smtps", _mail.scheme == "submission"
EMAIL_HOST = _mail.hostname or ""
EMAIL_PORT = _mail.port or (465 if EMAIL_USE_SSL else 587 if EMAIL_USE_TLS else 25)
EMAIL_HOST_USER, EMAIL_HOST_PASSWORD = unquote(_mail.username or ""), unquote(_mail.password or "")
EMAIL_TIMEOUT = 20
DEFAULT_FROM_EMAIL = os.environ.get("CONSILIUM_EMAIL_FROM") or f"consilium@{urlsplit(PUBLIC_URL).hostname}"

LANGUAGE_CODE = "en-gb"
TIME_ZONE = "UTC"
USE_TZ = True

LOG_FORMAT = os.environ.get("CONSILIUM_LOG_FORMAT") or ("json" if PRODUCTION else "text")
LOG_LEVEL = (os.environ.get("CONSILIUM_LOG_LEVEL") or ("info" if PRODUCTION else "warning")).upper()
LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {"safe": {"()": f"reviewer.portal.ops.logs.{LOG_FORMAT.title()}"}},
    "handlers": {"stderr": {"class": "logging.StreamHandler", "formatter": "safe", "level": LOG_LEVEL}},
    "root": {"handlers": ["stderr"], "level": "WARNING"},
    "loggers": {
        "reviewer": {"level": LOG_LEVEL},
        "django": {"handlers": [], "level": "WARNING"},
        "django.request": {"level": "ERROR"},  # a 404 is routine
        "django.security.csrf": {"level": "ERROR"},
        "waitress.queue": {"level": "ERROR"},
    },
}
