import json
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from types import SimpleNamespace

import pytest
from toys import keyword_model, records, reviews

import unfool
from unfool import UnfoolError

SECRET = "hf_secret_token"
FAST = {"rate": 1e6}


@pytest.fixture
def service(monkeypatch):
    """A loopback endpoint. `status` gives the answer to each request by its number."""
    state = SimpleNamespace(status=lambda number: 200, requests=[], tokens=set())

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            state.requests.append(json.loads(self.rfile.read(int(self.headers["content-length"])))["inputs"])
            state.tokens.add(self.headers["authorization"])
            answers = [[{"label": k, "score": v} for k, v in one.items()] for one in keyword_model(state.requests[-1])]
            self.send_response(status := state.status(len(state.requests)), self.headers["authorization"])
            self.end_headers()
            self.wfile.write(json.dumps(answers if status == 200 else dict(self.headers)).encode())

        def log_message(self, *_):
            pass

    monkeypatch.setattr("unfool.models.victims.endpoint.FIRST_WAIT", 0)
    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        state.url = f"http://127.0.0.1:{server.server_port}/"
        yield state
        server.shutdown()


def test_a_429_is_waited_out_and_no_secret_is_saved(service, tmp_path, monkeypatch):
    monkeypatch.setenv("UNFOOL_TOKEN", SECRET)
    service.status = lambda number: 429 if number in (1, 90) else 200
    found = records(f"{service.url}?key={SECRET}", reviews(6), tmp_path, "deepwordbug", request_size=5, **FAST)
    assert found == records(keyword_model, reviews(6), attack="deepwordbug")
    assert service.tokens == {f"Bearer {SECRET}"} and max(map(len, service.requests)) == 5
    assert not any(SECRET in file.read_text() for file in tmp_path.iterdir())


@pytest.mark.parametrize(("status", "tries"), [(500, 6), (401, 1), (307, 1)])
def test_a_failing_service_stops_the_run_and_finished_rows_stay(service, tmp_path, monkeypatch, status, tries):
    monkeypatch.setenv("UNFOOL_TOKEN", SECRET)
    service.status = lambda number: 200 if number <= 95 else status
    options = {"attack": "deepwordbug", "concurrency": 1} | FAST
    with pytest.raises(UnfoolError, match=f"HTTP {status}") as failure:
        unfool.audit(service.url, reviews(12), tmp_path, **options)
    assert len(service.requests) == 95 + tries and SECRET not in str(failure.value)
    assert 0 < len((tmp_path / "results.jsonl").read_text().splitlines()) < 12
    service.status = lambda number: 200
    assert records(service.url, reviews(12), tmp_path, **options) == records(
        keyword_model, reviews(12), attack="deepwordbug"
    )


def test_the_cap_on_queries_is_never_passed(service):
    with pytest.raises(UnfoolError, match="--max-queries"):
        unfool.audit(service.url, reviews(20), attack="deepwordbug", max_queries=200, **FAST)
    assert 160 < sum(map(len, service.requests)) <= 200


def test_requests_are_spaced_by_the_rate(service, monkeypatch):
    waits = []
    monkeypatch.setattr("unfool.models.victims.endpoint.time", SimpleNamespace(monotonic=lambda: 0, sleep=waits.append))
    unfool.load(service.url, rate=4, request_size=3)
    assert waits == [0, 0.25, 0.25]


def test_a_token_never_travels_unencrypted(service, monkeypatch):
    monkeypatch.setenv("UNFOOL_TOKEN", SECRET)
    monkeypatch.setattr("unfool.models.victims.endpoint._is_local", lambda host: False)
    with pytest.raises(UnfoolError, match="unencrypted"):
        unfool.load(service.url)
    assert not service.requests


def test_an_endpoint_can_be_hardened(service, tiny_detector, tmp_path):
    unfool.harden(service.url, reviews(30), tmp_path / "model", detector=tiny_detector, check_rows=0, **FAST)
    assert unfool.load(tmp_path / "model", **FAST)(["a ԁrеаԁful, teidous film"]).argmax() == 0
