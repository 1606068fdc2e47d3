"""Who is at the keyboard: second factors, single sign-on, and the end of a sign-in."""
