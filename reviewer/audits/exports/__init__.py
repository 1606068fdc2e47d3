"""The files of one audit, a module each.

Start at `bundle`, which anyone can verify. `report` is for printing, and opens with `first_page`. `sample`
lists the draw, and `worksheets` are for grading offline. `provenance` says what was tested, and by whom.
`portal.exports` says who may have each, and hands it out.
"""
