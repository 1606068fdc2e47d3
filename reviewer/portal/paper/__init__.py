"""An audit as a pack for a paper: a methods section, a flow diagram, tables, data and an R script.

Start at `pack`, which lists the files. `record` reads what was done. `materials` and `procedure` put that
into the methods section, `checklists` says what it answers, and `word` writes both. `result_tables`,
`agreement_tables` and `data_tables` fill the `tables`. A pack is always in English.
"""
