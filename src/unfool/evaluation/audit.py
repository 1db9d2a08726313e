"""An audit: attacks over rows, saved as they finish."""

import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, suppress
from dataclasses import asdict, replace
from functools import partial
from importlib.metadata import version
from itertools import islice
from random import Random
from typing import Any, NamedTuple

import numpy as np

from unfool.cluster import workers
from unfool.data.rows import Columns, Row, sample
from unfool.edits.typos import random_typos
from unfool.errors import ModelError, require_choice
from unfool.evaluation.attacker import Attacker, run_spread
from unfool.evaluation.defense_cost import clean_costs
from unfool.evaluation.measures import COSTLY_MEASURES
from unfool.evaluation.plan import Attacks, Plan
from unfool.evaluation.run_folder import RunFolder
from unfool.evaluation.settings import Settings
from unfool.evaluation.trial import Record
from unfool.models.victims.classifier import Classifier
from unfool.models.victims.draws import answers_vary
from unfool.progress import track
from unfool.storage import digest, write_json
from unfool.text.lexicon import lexicon
from unfool.text.spans import Input, Text

_MAX_ERRORS_IN_A_ROW = 25
_SAVE_TIME_EVERY = 10  # seconds


class Running(NamedTuple):
    """Choices that leave an audit's result as it is."""

    concurrency: int
    overwrite: bool
    ray: int | None
    reopen: Callable[[], Classifier]  # on a worker


def run_audit(
    victim: Classifier,
    labelled: Sequence[Row],
    folder: RunFolder,
    attacks: Attacks,
    settings: Settings,
    columns: Columns,
    unlabelled: int,
    running: Running,
) -> None:
    rows = sample(labelled, settings.limit, settings.seed)
    inputs = [row.input for row in rows]
    checks = _varied_inputs(inputs)
    if victim.randomized is None:
        victim = replace(victim, randomized=answers_vary(victim, checks))
    make = partial(Attacker, attacks, rows, settings, columns, running.concurrency)
    attacker, randomized = make(victim), victim.randomized
    plan = attacker.plan
    header = _header(victim, rows, plan, settings) | {"unlabelled": unlabelled}
    header = folder.begin(header, running.overwrite)
    if victim.defense and "defense" not in header:
        victim.defense.reseed(settings.seed)
        header["defense"] = clean_costs(victim, victim.defense, rows)  # first, while it remembers no answer
    lexicon()  # loading, here and in the next two steps, stays out of the attacks' time
    if victim.network:
        victim.exact(checks[:1])
    header["constant"] = _looks_constant(victim, checks, rows)

    with ExitStack() as stack:
        attack_rows = attacker.run
        if running.ray is not None:
            reopen = running.reopen
            spread = stack.enter_context(
                workers(running.ray, lambda: make(replace(reopen(), randomized=randomized)).job)
            )
            attack_rows = partial(run_spread, spread, running.ray, running.concurrency)
        for position, name in enumerate(plan.names):
            earlier = plan.names[:position] if plan.is_suite else []
            records = folder.records()
            settled = {r["id"] for r in records if r["attack"] == name or (r["attack"] in earlier and not _stands(r))}
            if not (waiting := [row for row in rows if row.id not in settled]):
                continue
            header["constraints"][name] = [constraint.name for constraint in attacker.load(name).constraints]
            with _Stopwatch(folder, header, name) as stopwatch, folder.appending() as save:
                for record in _until_victim_fails(track(attack_rows(name, waiting), name, len(waiting))):
                    save(record)
                    stopwatch.tick()
    folder.sort(plan.names)
    write_json(folder.header_file, header | {"finished": True})


def add_measures(folder: RunFolder, names: Sequence[str]) -> None:
    """Compute costly measures for the successes of a run."""

    def measured() -> Iterator[Record]:
        records = folder.records()
        while batch := list(islice(records, 256)):
            broken = [record for record in batch if record["outcome"] == "broken"]
            for name in names if broken else ():
                columns = COSTLY_MEASURES[name]([r["original"] for r in broken], [r["adversarial"] for r in broken])
                for column, values in columns.items():
                    for record, value in zip(broken, values, strict=True):
                        record["measures"][column] = value
            yield from batch

    if names:
        folder.rewrite(measured())


def measure_names(names: str | Sequence[str]) -> Sequence[str]:
    names = [names] if isinstance(names, str) else names
    for name in names:
        require_choice("measure", name, [*COSTLY_MEASURES, "all"])
    return list(COSTLY_MEASURES) if "all" in names else names


def _stands(record: Record) -> bool:
    """Whether the suite's next attack gets the row: it held, or it fell only with a flag raised."""
    attacked = record["outcome"] in ("held", "broken") and record["stop_reason"] != "not_attacked"
    return attacked and (record["outcome"] == "held" or record.get("right_or_flagged", 0) >= 0.5)


def _until_victim_fails(records: Iterator[Record]) -> Iterator[Record]:
    errors = 0
    for record in records:
        yield record
        errors = errors + 1 if "error" in record else 0
        if errors == _MAX_ERRORS_IN_A_ROW:
            raise ModelError(
                f"Stopped after {errors} errors in a row. {record['error']} "
                "Finished rows are saved; run the same command again to go on."
            )


def _varied_inputs(inputs: Sequence[Input]) -> list[Input]:
    """A few rows, an unrelated text, and misspelt rows: a model may turn random only when it suspects tampering."""
    rng = Random(0)
    texts = [Text.of(item) for item in sample(inputs, 8, seed=0)]
    misspelt = [t.replace_all({w: (random_typos(t, w, rng) or [w.text])[0] for w in t.words[::2]}) for t in texts]
    return [text.input for text in [*texts, texts[0].rewrite("See you at noon."), *misspelt]]


def _looks_constant(victim: Classifier, inputs: Sequence[Input], rows: Sequence[Row]) -> bool:
    # Labels alone can agree by chance, so they are compared over rows of several classes.
    if not victim.has_scores and len({row.label for row in rows}) < 2:
        return False
    asked = inputs if victim.has_scores else [row.input for row in _some_of_each_class(rows)]
    with suppress(ModelError):
        return len(set(asked)) > 1 and not np.ptp(victim.fast(asked), axis=0).any()
    return False


def _some_of_each_class(rows: Sequence[Row]) -> Iterator[Row]:
    for label in sorted({row.label for row in rows}):
        yield from islice((row for row in rows if row.label == label), 8)


def _header(victim: Classifier, rows: Sequence[Row], plan: Plan, settings: Settings) -> dict[str, Any]:
    return {
        "unfool": version("unfool"),
        "model": victim.name,
        "settings": {
            **asdict(settings),
            "attack": plan.names,
            "suite": plan.is_suite,
            "labels": victim.labels,
            "precision": victim.precision,
            "model_fingerprint": victim.name if victim.randomized and not victim.defense else victim.fingerprint,
            "data_fingerprint": digest(map(tuple, rows)),
        },
        "randomized": victim.randomized,
        "constant": False,
        "constraints": {},
        "seconds": {},
        "finished": False,
    }


class _Stopwatch:
    """Adds an attack's time to the header, often enough that a killed run loses little of it."""

    def __init__(self, folder: RunFolder, header: dict[str, Any], attack: str) -> None:
        self._folder, self._header, self._attack = folder, header, attack

    def __enter__(self) -> "_Stopwatch":
        self._since = time.perf_counter()
        return self

    def tick(self) -> None:
        if time.perf_counter() - self._since > _SAVE_TIME_EVERY:
            self.__exit__()

    def __exit__(self, *_: object) -> None:
        now, seconds = time.perf_counter(), self._header["seconds"]
        seconds[self._attack] = seconds.get(self._attack, 0.0) + now - self._since
        self._since = now
        write_json(self._folder.header_file, self._header | {"finished": False})
