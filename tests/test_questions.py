import json
from random import Random

import pandas
import pytest
from conftest import save_tiny
from toys import NOUNS, questions

import unfool
from unfool.api.models import open_answerer
from unfool.api.training import train_qa
from unfool.data.questions import Question, read_questions
from unfool.edits.distractors import Distractors
from unfool.evaluation.answers import exact_match, f1


@pytest.fixture(scope="module")
def answerer(tiny_encoder, tmp_path_factory):
    folder = tmp_path_factory.mktemp("answerer") / "model"
    odd = [questions(1)[0] | {"answers": answers} for answers in (["absent"], [])]
    score = train_qa(
        tiny_encoder,
        [questions(200), odd, questions(30, padding=70)],
        folder,
        questions(9),
        learning_rate=3e-3,
        epochs=4,
    )
    assert [score[name] for name in ("trained_on", "answer_missing", "unlabelled", "long_contexts")] == [230, 1, 1, 30]
    return str(folder)


@pytest.mark.parametrize(
    ("answer", "accepted", "scores"),
    [
        ("The Eiffel Tower!", ["x", "eiffel  tower"], (1, 1)),
        ("in the late 1990s", ["late 1990s"], (0, 0.8)),
        ("well-made", ["well made"], (0, 0)),
        ("no no no", ["no"], (0, 0.5)),
        ("", ["x"], (0, 0)),
    ],
)
def test_squads_measures(answer, accepted, scores):
    assert (exact_match(answer, accepted), f1(answer, accepted)) == pytest.approx(scores)


def test_every_shape_of_answer_reads_the_same(tmp_path):
    context, qa = "A cat saw a cat.", {"question": "Whom?", "answers": [{"text": "cat", "answer_start": 12}]}
    nested = {"version": "1.1", "data": [{"title": "t", "paragraphs": [{"context": context, "qas": [qa]}]}]}
    (tmp_path / "squad.json").write_text(json.dumps(nested, indent=1))
    rows = [{"context": context, "question": "Whom?", "answers": {"text": ["cat"], "answer_start": [12]}}]
    pandas.DataFrame(rows).to_csv(tmp_path / "rows.csv")
    pandas.DataFrame(rows).to_parquet(tmp_path / "rows.parquet")
    off_by_one = [{"Context": context, "Question": "Whom?", "Answer": "cat", "answer_start": "11"}]
    for data in (rows, off_by_one, pandas.read_parquet(tmp_path / "rows.parquet"), *tmp_path.iterdir()):
        assert read_questions(data) == [Question(0, context, "Whom?", ("cat",), (12, 15))]


def test_windows_cover_a_long_context_and_overlap(answerer):
    context = " ".join(NOUNS * 40)
    windows = list(open_answerer(answerer).windows(context, "how " * 100))
    assert all(len(window.tokens.ids) <= 64 for window in windows) and windows[-1].offsets[-1][1] == len(context)
    assert all(one.offsets[-1] in other.offsets for one, other in zip(windows, windows[1:]))  # noqa: B905, RUF007


def test_evaluate_finds_answers_beyond_the_first_window_and_counts_odd_rows(answerer):
    odd = [{"context": "", "question": "How?", "answers": answers} for answers in (["dull"], [])]
    short, long = unfool.evaluate(answerer, [questions(20, seed=4) + odd, questions(10, seed=4, padding=150)])
    assert (short["examples"], short["unlabelled"], short["answer_missing"]) == (21, 1, 1)
    assert short["exact_match"] == pytest.approx(20 / 21) and long["f1"] == 1 and long["long_contexts"] == 10


def test_an_audit_edits_the_question_alone(answerer):
    data = questions(3, seed=4)
    data.append(data[0] | {"answers": ["was"]})
    records = list(unfool.audit(answerer, data, attack="deepwordbug").records())
    assert [(r["premise"], r["original"]) for r in records] == [(row["context"], row["question"]) for row in data]
    assert [r["clean"] for r in records] == [1, 1, 1, 0] and records[0]["queries"] > 0


def test_a_distractor_echoes_the_question_and_leaves_the_answer_in_place():
    facts = [("Ada", "1843"), ("Turing", "1936"), ("Hopper", "1952")]
    asked = read_questions(
        [
            {
                "context": f"It was late. {who} wrote it in {year}. Few read it.",
                "question": f"When did {who} publish it?",
                "answers": year,
            }
            for who, year in facts
        ]
    )
    last = Distractors(asked).added(asked[0], Random(0)).context.removeprefix(asked[0].context)
    assert last in {f" {who} published it in {year}." for who, _ in facts[1:] for _, year in facts[1:]}
    placed = [Distractors(asked).added(asked[0], Random(seed), anywhere=True) for seed in range(20)]
    assert {one.context[slice(*one.span)] for one in placed if one} == {"1843"} and len(
        {one.span for one in placed if one}
    ) > 1


def test_part_of_a_training_can_be_kept(answerer, tmp_path):
    for keep in (1, 0.25):
        train_qa(answerer, [questions(20)], tmp_path / str(keep), keep=keep, learning_rate=1e-2)
    start, whole, part = (
        open_answerer(one).network.model.qa_outputs.weight for one in (answerer, tmp_path / "1", tmp_path / "0.25")
    )
    assert not whole.equal(start) and (part - start).allclose((whole - start) / 4, atol=1e-6)


def test_a_reader_can_start_from_a_classifier_with_any_number_of_classes(tmp_path):
    base = save_tiny(tmp_path / "base", num_labels=1)
    assert train_qa(base, [questions(5)], tmp_path / "reader")["trained_on"] == 5


def test_the_commands(run, answerer, tmp_path):
    (tmp_path / "rows.jsonl").write_text("".join(json.dumps(row) + "\n" for row in questions(30)))
    assert run("augment", "rows.jsonl", "--method", "distractor", "--out", "hard.jsonl")[0] == 0
    status, printed = run(
        "train", "qa", answerer, "rows.jsonl", "--distractors", 1, "--max-length", 32, "--out", "model"
    )
    assert status == 0 and "got a distracting sentence" in printed and "Exact match" in printed
    status, printed = run(
        "evaluate", "model", "rows.jsonl", "hard.jsonl", "--against", answerer, "--out", "scores.json"
    )
    assert status == 0 and "Difference" in printed
    assert [set(one["difference"]) for one in json.loads((tmp_path / "scores.json").read_text())] == [
        {"exact_match", "f1"}
    ] * 2
    assert "answers questions" in run("predict", answerer, "rows.jsonl", "--text-column", "question", "--out", "p")[0]
