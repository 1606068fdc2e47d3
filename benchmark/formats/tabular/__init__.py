"""Tables in CSV, XLSX and flat JSON: `cases`, `results`, `grades`, `members` and `criteria`.

Start at `detect`, which tells them apart. `grids`, `xlsx` and `json_tables` turn a file into cells, and
`headers` finds the header and rows among them. `preparation` then brings the rows into the one form that
each kind's reader knows. `workbooks` writes XLSX.
"""
