"""A whole project as one file, which another installation can open.

Start at `schema`, which says what the file holds. `exporter` writes it and `importer` opens it.
"""
