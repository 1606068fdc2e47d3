"""What spans the other apps: home pages, files in and out, the log, and the commands."""
