"""Room on the interpreter's stack, which makes a test of pages about a tenth faster.

CPython keeps its frames in blocks of 16 kB. It asks the system for a block whenever a call crosses the end
of one, and gives it back on return. Django's queries and templates do that hundreds of times a request.
"""


def call_with_room(function):
    return function()


# A frame of just over half a megabyte gets a block of a whole one, and all that it calls fits in the rest.
call_with_room.__code__ = call_with_room.__code__.replace(co_stacksize=70_000)
