"""A project's records as JSONL, CSV and XLSX files."""
