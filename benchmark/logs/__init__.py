"""Turning a chatbot's logged session into a case. `benchmark.formats.logs` reads the files.

`turns` suggests the message to test. `redaction` marks and replaces the personal details that `details`
finds, with the word lists of `names` and `helplines`.
"""
