"""A chatbot's logs, as tables or JSON: a record for each message, each exchange or each session.

`sources` turns either kind of file into plain records, and `headers` says which of their fields holds what.
`sessions` puts them together, in the `order` in which they were said. `recognition` tells logs from cases.
"""
