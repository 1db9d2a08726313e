"""On a real Ray, on this machine."""

import os
from pathlib import Path

import pytest
import ray
from toys import keyword_model, records, reviews

import unfool
from unfool import UnfoolError
from unfool.cluster import workers


@pytest.fixture(scope="module", autouse=True)
def cluster():
    os.environ["RAY_USAGE_STATS_ENABLED"] = "0"
    path = {"env_vars": {"PYTHONPATH": str(Path(__file__).parent)}}
    ray.init("local", num_cpus=2, include_dashboard=False, runtime_env=path, object_store_memory=10**8)
    yield
    ray.shutdown()


def test_two_workers_give_the_records_of_one_process_though_one_is_killed(tmp_path):
    data, driver, killed = reviews(24), os.getpid(), tmp_path / "killed"

    def mortal(texts):
        if os.getpid() != driver:
            (tmp_path / f"worker-{os.getpid()}").touch()
            if data[15]["text"] in texts and not killed.exists():
                killed.touch()
                os.kill(os.getpid(), 9)
        return keyword_model(texts)

    attacks = ["deepwordbug", "swift"]
    assert records(mortal, data, attack=attacks, ray=2) == records(keyword_model, data, attack=attacks)
    assert killed.exists() and len(list(tmp_path.glob("worker-*"))) == 3


def test_detection(tiny_detector):
    texts = [f"{row['text']} {number}" for number, row in enumerate(reviews(600))] + ["a du\u200bll film"]
    spread, alone = (unfool.detect(texts, tiny_detector, ray=count) for count in (2, None))
    assert [one | {"anomaly": pytest.approx(one["anomaly"], abs=1e-3)} for one in alone] == spread


@pytest.mark.parametrize(("dies", "message"), [(False, "^Cannot load"), (True, "Ray failed")])
def test_a_worker_that_cannot_start_is_an_error_and_no_hang(dies, message, monkeypatch):
    def start():
        if dies:
            os._exit(1)
        raise UnfoolError("Cannot load the model.")

    monkeypatch.setattr("unfool.cluster._RESTARTS", 0)
    with pytest.raises(UnfoolError, match=message), workers(1, start) as spread:
        list(spread([1]))
