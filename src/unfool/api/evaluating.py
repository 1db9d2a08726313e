"""Scoring models on rows that nobody attacks, and checking an entailment model's logic."""

from collections.abc import Mapping, Sequence
from os import PathLike, fspath
from typing import Any

from unfool.api.arguments import Place, columns_of, options_of, output_file
from unfool.api.models import Opening, open_answerer, open_model
from unfool.data.labels import match_labels
from unfool.data.questions import Question, read_questions
from unfool.data.rows import Columns, Data, Row, open_table, read_rows, sample
from unfool.errors import UnfoolError
from unfool.evaluation.answers import answer_scores
from unfool.evaluation.logic import RULES, check_rule
from unfool.evaluation.predictions import shares_right
from unfool.evaluation.scoring import Scores, by_category, figures_of
from unfool.evaluation.settings import Settings
from unfool.models.victims.answering import Answerer, answers_questions
from unfool.models.victims.classifier import Classifier
from unfool.reports.wording import Figures
from unfool.storage import write_json


def evaluate(
    model: Any,
    data: Data | Sequence[Data],
    out: Place | None = None,
    *,
    against: Any = None,
    limit: int | None = None,
    seed: int = 0,
    category_column: str | None = None,
    max_length: int | None = None,
    overwrite: bool = False,
    **options: Any,
) -> list[Figures]:
    """The model's figures on each data set; with another to hold it `against`, also their paired difference."""
    several = isinstance(data, list | tuple) and data and not isinstance(data[0], Mapping)
    sources: Any = data if several else [data]
    columns, settings, opening = columns_of(options), Settings(limit, seed=seed), options_of(Opening, options)
    file = output_file(out, overwrite, *sources) if out else None
    models = [model] if against is None else [model, against]
    if len(kinds := set(map(answers_questions, models))) > 1:
        raise UnfoolError("One model answers questions and the other classifies, so they cannot be compared.")
    if kinds.pop():
        asked = [read_questions(source, columns, category_column) for source in sources]
        answerers = [open_answerer(one, max_length) for one in models]
        results = [_on_questions(answerers, questions, settings) for questions in asked]
    else:
        tables = [_with_categories(source, columns, category_column) for source in sources]
        classifiers = [open_model(one, opening, tables[0][0]) for one in models]
        results = [_on_rows(classifiers, *table, settings) for table in tables]
    names = (fspath(one) if isinstance(one, str | PathLike) else f"data {at}" for at, one in enumerate(sources, 1))
    results = [{"data": name} | figures for name, figures in zip(names, results, strict=True)]
    if file:
        write_json(file, results)
    return results


def _figures(scores: list[Scores], categories: Sequence[object]) -> Figures:
    return figures_of(*scores) | {"categories": by_category(categories, *scores)}


def _with_categories(data: Data, columns: Columns, category: str | None) -> tuple[list[Row], list[object]]:
    with open_table(data, columns, labelled=True) as table:
        key = table.choose("category", category, ["category"])
        found = [(row, table.cells(record).get(key)) for row, record in table]
    return [row for row, _ in found], [name for _, name in found]


def _on_rows(models: list[Classifier], rows: list[Row], categories: list[object], settings: Settings) -> Figures:
    labelled = [match_labels(rows, model.labels) for model in models]  # their classes may come in different orders
    chosen = [sample(some, settings.limit, settings.seed) for some in labelled]
    if len({tuple(row.id for row in some) for some in chosen}) > 1:
        raise UnfoolError("The two models have different classes. Give both the same names, with --labels.")
    scores = [{"accuracy": shares_right(one, some, settings.seed)} for one, some in zip(models, chosen, strict=True)]
    cut = models[0].network.count_too_long([row.input for row in chosen[0]]) if models[0].network else None
    counts = {"unlabelled": len(rows) - len(labelled[0]), "truncated": cut}
    return _figures(scores, [categories[row.id] for row in chosen[0]]) | counts


def _on_questions(models: list[Answerer], questions: list[Question], settings: Settings) -> Figures:
    if not (labelled := [question for question in questions if question.answers]):
        raise UnfoolError("No question has an answer. Fill them in, or choose another --label-column.")
    chosen = sample(labelled, settings.limit, settings.seed)
    return _figures([answer_scores(model, chosen) for model in models], [one.category for one in chosen]) | {
        "unlabelled": len(questions) - len(labelled),
        "answer_missing": sum(one.span is None for one in chosen),
        "long_contexts": sum(len(list(models[0].windows(one.context, one.question))) > 1 for one in chosen),
    }


def logic(
    model: Any,
    data: Data,
    out: Place | None = None,
    *,
    attack: str | None = None,
    overwrite: bool = False,
    **options: Any,
) -> list[Figures]:
    """How often an entailment model breaks each rule on the pairs; with an `attack`, also after small edits."""
    columns, opening = columns_of(options), Opening.taken_from(options)
    settings, file = options_of(Settings, options), output_file(out, overwrite, data) if out else None
    rows = sample(read_rows(data, columns, labelled=False), settings.limit, settings.seed)
    if isinstance(rows[0].input, str):
        raise UnfoolError(
            "The rules are about pairs. Give a premise and a hypothesis column, or name --premise-column."
        )
    classifier = open_model(model, opening, rows)
    results = [check_rule(classifier, rule, rows, attack, settings) for rule in RULES]
    if file:
        write_json(file, results)
    return results
