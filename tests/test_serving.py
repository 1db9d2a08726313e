import signal
import socket
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress

import httpx
import pytest
import uvicorn
from huggingface_hub import InferenceClient
from toys import Recording, keyword_model, reviews

import unfool
from unfool.defenses.detector_folder import load_detector
from unfool.serving.app import create_app

TEXTS = [row["text"] for row in reviews(50)]


def until(condition):
    for _ in range(1200):
        with suppress(httpx.TransportError):
            if condition():
                return
        time.sleep(0.05)
    pytest.fail("It never happened.")


@pytest.fixture
def serving(tiny_detector):
    @contextmanager
    def serving(model, token=None):
        server = uvicorn.Server(
            uvicorn.Config(create_app(unfool.load(model), load_detector(tiny_detector), token), log_config=None)
        )
        with socket.create_server(("127.0.0.1", 0)) as listener:
            thread = threading.Thread(target=server.run, args=[[listener]], daemon=True)
            thread.start()
            with httpx.Client(
                base_url=f"http://127.0.0.1:{listener.getsockname()[1]}", trust_env=False, timeout=60
            ) as client:
                yield client
            server.should_exit = True
            thread.join()

    return serving


def test_hugging_faces_client_works_unchanged(serving, tiny_model):
    with serving(tiny_model, "sesame") as client:
        hub = InferenceClient(str(client.base_url), token="sesame")
        answer, expected = hub.text_classification(TEXTS[1]), unfool.load(tiny_model)(TEXTS[1:2])[0]
        assert [(one.label, one.score) for one in answer] == [
            ("positive", pytest.approx(expected[1], abs=0.01)),
            ("negative", pytest.approx(expected[0], abs=0.01)),
        ]
        assert len(hub.text_classification(TEXTS[1], top_k=1)) == 1
        wrong = [
            client.post("/", json={"inputs": "a"}, headers={"Authorization": f"Bearer {t}"}) for t in ("x", "sesam")
        ]
        assert [r.status_code for r in (*wrong, client.get("/metrics"), client.get("/health"))] == [401, 401, 401, 200]


def test_a_hardened_model_says_what_it_flags(serving, hardened):
    texts = [TEXTS[0], "a du\u200bll film", {"text": "a premise", "text_pair": "dull"}]
    with serving(hardened) as client:
        assert [answer[0]["flagged"] for answer in client.post("/", json={"inputs": texts}).json()[:2]] == [False, True]
        assert client.post("/detect", json={"inputs": texts[1]}).json() == [
            {"anomaly": 1, "flagged": True, "spans": [[2, 7]]}
        ]
        assert 'unfool_requests_total{path="/",status="200"} 1.0' in client.get("/metrics").text
        assert {"/", "/detect"} <= set(client.get("/openapi.json").json()["paths"]) and client.get("/docs").is_success


@pytest.fixture
def held():
    """A model that waits to be let go on the text `wait`, and raises on `secret`."""
    go, waiting = threading.Event(), threading.Event()

    def model(texts):
        if "wait" in texts:
            waiting.set()
            go.wait(60)
        if "secret" in texts:
            raise ValueError(f"cannot read {texts}")
        return keyword_model(texts)

    recording = Recording(model)
    recording.go, recording.waiting = go, waiting
    return recording


def test_simultaneous_requests_share_batches_and_match_serial_answers(serving, held, caplog):
    with serving(held) as client, ThreadPoolExecutor(60) as pool:
        serial = [client.post("/", json={"inputs": text}).json() for text in TEXTS]
        pool.submit(client.post, "/", json={"inputs": "wait"})
        held.waiting.wait(60)
        held.calls.clear()
        answers = [pool.submit(client.post, "/", json={"inputs": text}) for text in [*TEXTS, "secret"]]
        load = sum(40 + len(text) for text in [*TEXTS, "secret", "wait"])
        until(lambda: f"unfool_waiting_characters {load}.0" in client.get("/metrics").text)
        held.go.set()
        *good, bad = (answer.result() for answer in answers)
    assert [one.json() for one in good] == serial and len(held.calls[0]) == 51
    assert bad.status_code == 500 and "ValueError" in caplog.text and "secret" not in caplog.text + bad.text


def test_refusals(serving, held):
    as_json = {"content-type": "application/json"}
    with serving(held) as client, ThreadPoolExecutor() as pool:
        for body in (
            b"{",
            b"[]",
            b'{"inputs": 3}',
            b'{"inputs": "\xff"}',
            b'{"inputs": "a", "parameters": {"top_k": 0}}',
        ):
            assert client.post("/", content=body, headers=as_json).status_code == 422
        for body in (b" " * 2_200_000, iter([b" " * 100_000] * 22)):
            assert client.post("/", content=body, headers=as_json).status_code == 413
        assert [client.post("/", json={"inputs": i}).status_code for i in (["a"] * 257, "a" * 200_001)] == [413, 413]
        assert client.post("/", content=b'{"inputs": ["", "\\ud83d"]}', headers=as_json).status_code == 200
        assert client.post("/", json={"inputs": []}).json() == []
        first = pool.submit(client.post, "/", json={"inputs": ["wait", *["a" * 199_000] * 2]})
        held.waiting.wait(60)
        refused = client.post("/", json={"inputs": "a" * 5000})
        held.go.set()
        assert (refused.status_code, refused.headers["retry-after"], first.result().status_code) == (503, "1", 200)


SLOW = """
import pathlib, time
print("LOADED", flush=True)
def model(texts):
    if "my private text" in texts:
        pathlib.Path("started").touch()
        time.sleep(1)
    return [0.9] * len(texts)
"""


def test_the_command_loads_once_logs_no_text_and_finishes_on_sigterm(tmp_path, tiny_detector):
    (tmp_path / "slow.py").write_text(SLOW)
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    command = [
        sys.executable,
        "-m",
        "unfool",
        "serve",
        "slow.py:model",
        "--port",
        str(port),
        "--detector",
        tiny_detector,
    ]
    process = subprocess.Popen(command, cwd=tmp_path, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)
    try:
        with httpx.Client(base_url=f"http://127.0.0.1:{port}", trust_env=False) as client, ThreadPoolExecutor() as pool:
            until(lambda: client.get("/health?private").is_success)
            answer = pool.submit(client.post, "/", json={"inputs": "my private text"})
            until((tmp_path / "started").exists)
            process.send_signal(signal.SIGTERM)
            assert answer.result().status_code == 200
        log, _ = process.communicate(timeout=60)
    finally:
        process.kill()
    assert log.startswith("LOADED") and log.count("LOADED") == 1 and "127.0.0.1" in log and "private" not in log
