"""Tables in CSV and XLSX files: `cases`, `results`, `grades` and `members`.

Start at `detect`, which tells the four apart. `grids` turns a file into cells, and `tables` finds the
header and rows among them. `workbooks` writes XLSX.
"""
