"""The good-word attack of Lowd and Meek 2005: add to a text and leave the text itself alone."""

from unfool.attacks.probe import Probe
from unfool.edits.padding import SENTENCES, WORDS
from unfool.edits.source import Source
from unfool.models.scheduler import Steps
from unfool.text.spans import Span, Text

MAX_WORDS = 20
_KEPT = 16  # additions that stay in play after the first round


def greedy_additions(text: Text, probe: Probe, source: Source) -> Steps[None]:
    start, end = Span(0, 0, ""), Span(len(text.original), len(text.original), "")
    places = [start] if probe.truncated else [end, start]
    moves = [(place, addition) for addition in SENTENCES + WORDS for place in places] if text.words else []
    while moves:
        options = {
            text.replace(place, f"{new} {text.at(place)}" if place == start else f"{text.at(place)} {new}"): (
                place,
                new,
            )
            for place, new in moves
        }
        ranked = yield from probe.attempt(list(options), base=text)
        if not ranked:
            return
        text = ranked[0]
        moves = [options[option] for option in ranked[1 : 1 + _KEPT]]
