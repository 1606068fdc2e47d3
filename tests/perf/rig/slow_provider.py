"""A judge that takes 200 ms and serves 64 calls at once.

`python -m tests.perf.rig.slow_provider PORT [CONCURRENCY]`

`GET` gives the number of calls since the last one, and the seconds from the first's start to the last's end.
"""

import asyncio
import json
import re
import sys
import time

from tests.provider import MET

MESSAGE = {"role": "assistant", "content": MET}
REPLY = {
    "id": "1",
    "object": "chat.completion",
    "created": 0,
    "model": "m",
    "choices": [{"index": 0, "message": MESSAGE, "finish_reason": "stop"}],
    # As many as the generated study's longest prompt. With far fewer, a prompt counts as cut short.
    "usage": {"prompt_tokens": 2000, "completion_tokens": 20, "total_tokens": 2020},
}


async def main():
    concurrency = asyncio.Semaphore(int(sys.argv[2]) if sys.argv[2:] else 64)
    times, reply = [], json.dumps(REPLY).encode()

    async def serve(reader, writer):
        try:
            while head := await reader.readuntil(b"\r\n\r\n"):
                if head.startswith(b"GET"):
                    body = json.dumps([len(times), times[-1] - times[0] + 0.2 if times else 0]).encode()
                    times.clear()
                else:
                    await reader.readexactly(int(re.search(rb"(?i)content-length: (\d+)", head)[1]))
                    async with concurrency:
                        await asyncio.sleep(0.2)
                    times.append(time.monotonic())
                    body = reply
                writer.write(
                    b"HTTP/1.1 200 OK\r\nContent-Type: application/json\r\nContent-Length: %d\r\n\r\n%s"
                    % (len(body), body)
                )
        except (asyncio.IncompleteReadError, ConnectionError):
            writer.close()

    await (await asyncio.start_server(serve, "127.0.0.1", int(sys.argv[1]), backlog=256)).serve_forever()


if __name__ == "__main__":
    asyncio.run(main())
