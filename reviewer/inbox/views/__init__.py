"""The list of `sessions`, and the `shortlist`, on which they are redacted and made into cases."""
