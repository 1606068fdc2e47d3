"""The files of one audit, a module each.

Start at `bundle`, which anyone can verify. `report` is for printing, `sample` lists the draw, and
`worksheets` are for grading offline. `portal.exports` says who may have each, and hands it out.
"""
