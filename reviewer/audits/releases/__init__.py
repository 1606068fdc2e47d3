"""A release's check from start to decision. It only takes the usual steps, one after the other.

Start at `actions`, which begins one, and `steps`, which says what is due. The `release` command takes those
steps itself, and `job` takes them for the browser and the API. `clinician_work` spends the minutes on
what is `lacking`. `report` says how it stands, with its `needs`, and `markdown` puts that in a pull request.
"""
