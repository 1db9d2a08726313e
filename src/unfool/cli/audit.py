from typing import Annotated, Any

from typer import Context, Exit, Option

from unfool.cli import options

_goal, _edits, _running, _networks = map(options.panel, ("Goal", "Edits", "Running", "Networks that the attacks use"))


def audit(
    context: Context,
    model: options.Model,
    data: options.Data,
    out: options.OutFolder,
    attack: Annotated[
        list[str] | None,
        Option(
            help="deepwordbug, textbugger, textfooler, bertattack, alzantot, scpn, gan, pwws, bae, charmer, "
            "unicode, padding, labelonly, swift, or your own as file.py:name. Repeat for several.",
            show_default="a fixed suite",
        ),
    ] = None,
    limit: options.Limit = None,
    budget: Annotated[int | None, Option(help="Queries per example and strategy.", show_default="50 a word")] = None,
    seed: options.Seed = None,
    protocol: Annotated[str | None, Option(help="worst-case or paper.", show_default="worst-case")] = None,
    strategy: Annotated[
        list[str] | None,
        Option(help="Run these on every row: direct, replay, inner, detector-aware, label-only, eot, or all."),
    ] = None,
    measure: options.Measure = None,
    fail_under: options.FailUnder = None,
    overwrite: options.Overwrite = False,
    only_class: Annotated[str | None, _goal("Attack only the rows of this class.")] = None,
    target: Annotated[str | None, _goal("Succeed only on reaching this class.")] = None,
    threshold: Annotated[float | None, _goal("The probability from which you act on a class.")] = None,
    threshold_class: Annotated[str | None, _goal("That class.", "--only-class, or class 1 of two")] = None,
    strict: Annotated[
        bool, Option("--strict", help="Only fluent edits that keep the meaning.", rich_help_panel="Edits")
    ] = False,
    detector: Annotated[str | None, _edits("Stay unflagged by this detector: general, or a folder.")] = None,
    synonyms: Annotated[str | None, _edits("A table with the columns word and neighbours.", "WordNet")] = None,
    swift_edits: Annotated[str | None, _edits("typos, synonyms or both.", "both")] = None,
    train_data: Annotated[str | None, _edits("Texts to fit the gan attack on.", "the audited texts")] = None,
    precision: Annotated[str | None, _running("Of the search: fp32, bf16 or int8.", "the fastest")] = None,
    concurrency: Annotated[int | None, _running("Examples searched at once.", "64")] = None,
    ray: options.Ray = None,
    timeout: Annotated[float | None, _running("Seconds that one example may stay open.")] = None,
    sentence_encoder: Annotated[str | None, _networks("For similarity.")] = None,
    masked_lm: Annotated[str | None, _networks("For bertattack and bae.")] = None,
    causal_lm: Annotated[str | None, _networks("For alzantot and --strict.")] = None,
    paraphraser: Annotated[str | None, _networks("For scpn.")] = None,
    autoencoder: Annotated[str | None, _networks("For gan.")] = None,
    for_label: options.ForLabel = None,
    base: options.Base = None,
    request_size: options.RequestSize = None,
    rate: options.Rate = None,
    max_queries: options.MaxQueries = None,
    text_column: options.TextColumn = None,
    premise_column: options.PremiseColumn = None,
    label_column: options.LabelColumn = None,
    labels: options.Labels = None,
) -> None:
    """Attack a model and report how easily it is fooled. A stopped run resumes."""
    from unfool.api import auditing
    from unfool.reports.terminal import print_audit

    result = auditing.audit(**options.given(context))
    print_audit(result.folder, result.summary)
    exit_if_under(fail_under, result.summary)


def exit_if_under(least: float | None, summary: dict[str, Any]) -> None:
    from unfool.reports.terminal import say

    if least is not None and (accuracy := summary["accuracy_under_attack"]) < least:
        say(f"Failed: accuracy under attack is {accuracy:.2%}, and --fail-under asks for {least:.2%}.", "bold red")
        raise Exit(3)
