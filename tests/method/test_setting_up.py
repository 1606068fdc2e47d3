"""`manage.py` installs only what is missing, so that a second start needs no network."""

import manage


def test_nothing_is_installed_again():
    assert manage.are_installed(manage.requirements(testing=True))


def test_a_missing_package_is_noticed():
    assert not manage.are_installed(["django", "no-such-package>=1"])
