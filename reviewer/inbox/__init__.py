"""A chatbot's logged sessions, on their way to becoming cases. They are real people's words.

Only managers see them, and nothing here is routed, exported, archived or sent to a model. Start at
`promotion`, the one way out. `intake` brings sessions in, `search` finds them, `actions` prepares them and
`retention` deletes them. `visibility` keeps track of who has seen which reply.
"""
