"""Tables in CSV, XLSX and flat JSON: `cases`, `results`, `grades`, `members` and `criteria`.

Start at `detect`, which tells them apart. `grids`, `xlsx` and `json_tables` turn a file into cells.
`headers` finds the header among them, `matching` tells which column is which field, and `columns` gives the
rows. `preparation` then brings those into the one form that each kind's reader knows. `workbooks` writes
XLSX.
"""
