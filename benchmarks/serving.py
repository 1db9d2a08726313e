"""Load `unfool serve`, and a transformers pipeline behind plain FastAPI, with clients that each wait for their answer.

guard, the only one with a cache, never gets a text twice. The clients share the machine's cores with it.
"""

import argparse
import asyncio
import json
import socket
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import numpy as np

from unfool.cli.demo import MODEL
from unfool.data.rows import read_rows

PLAIN = """
import sys, fastapi, transformers, uvicorn
app, pipeline = fastapi.FastAPI(), transformers.pipeline("text-classification", sys.argv[1], top_k=None)
@app.post("/")
def classify(body: dict):
    return pipeline([body["inputs"]])
uvicorn.run(app, port=int(sys.argv[3]), access_log=False)
"""


async def client(port, texts, seconds, statuses):
    """Bare HTTP, since a client library would take a good part of a core from the server."""
    reader, writer = await asyncio.open_connection("127.0.0.1", port)
    for text in texts:
        start, body = time.perf_counter(), json.dumps({"inputs": text})
        head = f"POST / HTTP/1.1\r\nHost: localhost\r\nContent-Type: application/json\r\nContent-Length: {len(body)}"
        writer.write(f"{head}\r\n\r\n{body}".encode())
        answer = (await reader.readuntil(b"\r\n\r\n")).decode().lower().split()
        await reader.readexactly(int(answer[answer.index("content-length:") + 1]))
        seconds.append(time.perf_counter() - start)
        statuses.append(answer[1])
    writer.close()


async def load(name, port, texts, clients):
    seconds, statuses, waiting, start = [], [], iter(texts), time.perf_counter()
    await asyncio.gather(*(client(port, waiting, seconds, statuses) for _ in range(clients)))
    failed = len(texts) - statuses.count("200")
    median, slowest = 1000 * np.percentile(seconds, [50, 99])
    print(
        f"{name}, {clients} client(s): {len(texts) / (time.perf_counter() - start):.0f} a second, "
        f"median {median:.0f} ms, 99th percentile {slowest:.0f} ms, {failed} of {len(texts):,} failed",
        flush=True,
    )


def measure(name, command, texts):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    with subprocess.Popen([sys.executable, *command, "--port", str(port)], stderr=subprocess.DEVNULL) as server:
        try:
            while server.poll() is None:
                with suppress(ConnectionError), socket.create_connection(("127.0.0.1", port)):
                    break
                time.sleep(0.2)
            asyncio.run(load(name, port, texts[:100], 1))
            asyncio.run(load(name, port, texts[100:], 32))
        finally:
            server.terminate()


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--shared", type=Path, required=True, help="the folder that holds data/")
    parser.add_argument("--hardened", default="runs/robustness/guard")
    parser.add_argument("--requests", type=int, default=20_000)
    args = parser.parse_args()
    texts = [row.input for row in read_rows(args.shared / "data" / "sst2" / "test.jsonl.gz")]
    measure("pipeline behind FastAPI", ["-c", PLAIN, MODEL], texts[:700])
    measure(
        "unfool serve",
        ["-m", "unfool", "serve", MODEL],
        (texts * (2 + args.requests // len(texts)))[: args.requests + 100],
    )
    measure("unfool serve, guard", ["-m", "unfool", "serve", args.hardened], texts)


if __name__ == "__main__":
    main()
