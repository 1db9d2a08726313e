"""The examples in the docs, run as written, with a tiny model and toy files under the names that they use."""

import json
import re
import shlex
import shutil
from pathlib import Path

import pandas
import pytest
from conftest import save_tiny
from toys import NOUNS, TOY, questions, reviews
from typer.main import get_command

import unfool
from unfool.cli.app import app
from unfool.cli.demo import MODEL
from unfool.defenses.detector_folder import load_detector

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", ROOT / "CONTRIBUTING.md", ROOT / "CHANGELOG.md", *sorted(ROOT.glob("docs/*.md"))]
NEEDS_A_SERVER = re.compile(r"unfool serve|--ray|https?://")  # tested with their own servers elsewhere


def blocks(page, language):
    return re.findall(rf"```(?:{language})\n(.*?)```", page.read_text(), re.DOTALL)


def commands(page):
    lines = (line for block in blocks(page, "sh|yaml") for line in block.splitlines())
    return [found[1] for line in lines if (found := re.fullmatch(r"(?: *run: )?(unfool [^#]*?) *(?:#.*)?", line))]


@pytest.fixture
def workspace(run, tiny_model, tiny_encoder, tiny_detector, monkeypatch):
    """Returns what replaces each Hub name."""
    monkeypatch.setattr("unfool.defenses.detector_folder.GENERAL_FOLDER", Path(tiny_detector))
    monkeypatch.setattr("unfool.api.detection._general_detector", load_detector)  # past its cache
    for name in ("my-model", "old-model", "model"):
        shutil.copytree(tiny_model, name)
    for seed, (name, count) in enumerate({"train": 100, "dev": 40, "test": 2, "hard": 2, "known-clean": 100}.items()):
        pandas.DataFrame(reviews(count, seed)).to_csv(f"{name}.csv", index=False)
    shutil.copy("test.csv", "inbox.csv")
    Path("inbox.txt").write_text("A dull film\nA gr3at story\n")
    Path("squad-train.json").write_text(json.dumps(questions(30)))
    pairs = [
        {"premise": f"a {one}", "hypothesis": f"a {other}", "label": int(one == other)}
        for one in NOUNS
        for other in NOUNS
    ]
    for name in ("paws.jsonl", "pairs.jsonl"):
        pandas.DataFrame(pairs).to_json(name, orient="records", lines=True)
    return {MODEL: tiny_model, "distilbert/distilbert-base-uncased": tiny_encoder}


def prepare_auditing():
    for name in ("runs/v2", "attacks/v1"):
        unfool.audit("my-model", "test.csv", name, "unicode")


def prepare_detection():
    unfool.audit("my-model", reviews(20), "runs/before", "deepwordbug")


@pytest.mark.parametrize("page", [page for page in PAGES if commands(page)], ids=lambda page: page.name)
def test_commands_run_in_their_order(page, workspace, run):
    {"auditing": prepare_auditing, "detection": prepare_detection}.get(page.stem, lambda: None)()
    for command in commands(page):
        if NEEDS_A_SERVER.search(command):
            continue
        words = [workspace.get(word, word) for word in shlex.split(command)[1:]]
        if words[0] == "logic":
            words[1] = save_tiny("entailment", num_labels=3)
        again = "--out" in words and Path(words[words.index("--out") + 1]).exists()
        status, _ = run(*words, *["--overwrite"] * again)
        assert status == 0 or (status == 3 and "--fail-under" in words), command


@pytest.mark.parametrize("page", [page for page in PAGES if blocks(page, "python")], ids=lambda page: page.name)
def test_python_runs(page, workspace):
    for code in blocks(page, "python"):
        if not NEEDS_A_SERVER.search(code):
            exec(code.replace(MODEL, workspace[MODEL]), names := {})
            assert "unfool" in names


def test_the_example_attack_breaks_a_row(tmp_path):
    (tmp_path / "mine.py").write_text(blocks(ROOT / "docs" / "attacks.md", "python")[0])
    audit = unfool.audit(TOY, [{"text": "A dull film", "label": 0}], attack=f"{tmp_path / 'mine.py'}:stars")
    assert next(audit.records())["adversarial"] == "A d*ll film"


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_option_and_link_exists(page):
    for line in [*commands(page), *re.findall(r"`(unfool [a-z][^`]*)`", page.read_text())]:
        command, words = get_command(app), line.split()[1:]
        while words and words[0] in getattr(command, "commands", ()):
            command = command.commands[words.pop(0)]
        takers = getattr(command, "commands", {"": command}).values()
        known = {"--help", *(name for one in takers for option in one.params for name in option.opts)}
        assert set(re.findall(r"--[a-z-]+", line)) <= known, line
    for file, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / file if file else page
        assert target.exists(), file
        titles = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE) if anchor else [""]
        assert anchor in [re.sub(r"[^\w -]", "", title).lower().replace(" ", "-") for title in titles], anchor
