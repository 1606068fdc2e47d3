"""Who is at the keyboard: accounts, invitation links, second factors and single sign-on.

django-allauth does the protocols. Start at `sessions`, which says what a sign-in has proved and when it
ends, and at `accounts` for the actions.
"""
