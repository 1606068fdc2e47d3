from allauth.account import views as allauth
from django.urls import path
from django.views.generic import TemplateView

from reviewer.projects.auth import factor_views, single_sign_on
from reviewer.projects.auth import views as signing_in
from reviewer.projects.views import accounts, settings
from reviewer.projects.views import site as admin

forgotten = TemplateView.as_view(template_name="account/forgotten.html")

# allauth's routes are chosen one by one: nobody signs up, or changes the address they were invited at.
site = [
    path("accounts/login/", signing_in.login, name="account_login"),
    path("accounts/logout/", allauth.logout, name="account_logout"),
    path("accounts/inactive/", allauth.account_inactive, name="account_inactive"),
    path("accounts/password/change/", allauth.password_change, name="account_change_password"),
    path("accounts/password/reset/", forgotten, name="account_reset_password"),
    path("accounts/password/set/", forgotten, name="account_set_password"),
    path("accounts/password/link/<slug:token>/", accounts.set_password, name="set_password"),
    path("accounts/again/", signing_in.again, name="account_reauthenticate"),
    path("accounts/session/", signing_in.session, name="session"),
    path("accounts/code/", factor_views.authenticate, name="mfa_authenticate"),
    path("accounts/second-factor/", factor_views.overview, name="mfa_index"),
    path("accounts/second-factor/set-up/", factor_views.enrol, name="mfa_activate_totp"),
    path("accounts/second-factor/remove/", factor_views.remove, name="mfa_deactivate_totp"),
    path("accounts/recovery-codes/", factor_views.codes, name="mfa_view_recovery_codes"),
    path("accounts/recovery-codes/new/", factor_views.new_codes, name="mfa_generate_recovery_codes"),
    path("accounts/oidc/", single_sign_on.start, name="single_sign_on"),
    path(
        "accounts/oidc/<slug:provider_id>/login/callback/",
        single_sign_on.callback,
        name="openid_connect_callback",
    ),
    path("setup/<slug:token>/", accounts.setup, name="setup"),
    path("join/<slug:token>/", accounts.invitation, name="invitation"),
    path("notices/<uuid:id>/dismiss/", accounts.dismiss_notice, name="dismiss_notice"),
    path("site/", admin.site, name="site"),
    path("site/accounts/<uuid:id>/password-link/", admin.reset_link, name="reset_link"),
    path("site/accounts/<uuid:id>/second-factor/", admin.reset_second_factor, name="reset_second_factor"),
    path("site/projects/<uuid:id>/manager/", admin.appoint_manager, name="appoint_manager"),
]

in_project = [
    path("settings/", settings.project_settings, name="settings"),
    path("profile/", settings.profile, name="profile"),
    path("guidelines/", settings.guidelines, name="guidelines"),
    path("guidelines/<int:number>/", settings.guidelines, name="guidelines_version"),
    path("guidelines/edit/", settings.edit_guidelines, name="edit_guidelines"),
]
