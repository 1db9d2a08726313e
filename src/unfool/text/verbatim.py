"""What a repair must leave as it is written: addresses, code and names."""

from bisect import bisect_right
from collections.abc import Callable, Sequence

import regex

from unfool.text.lexicon import lexicon
from unfool.text.spans import EMAIL, SPECIAL_TOKEN, TAG, Text
from unfool.text.usage import usage

_NAME_OF_CODE = r"[\w.\-/]{0,200}"
_VERBATIM = regex.compile(
    rf"""
      {TAG} | &?\#?(?:quot|amp|lt|gt|nbsp); | {SPECIAL_TOKEN}                                # markup
    | (?:\w{{2,8}}://|www\.)\S+ | {EMAIL} | (?<!\w)[@\#]\w+                                 # addresses and tags
    | (?<![\w.\-/]) (?:
          {_NAME_OF_CODE} \w\w (?: _\w\w | [=\\]\S | ::\w | \(\w*[),"'] | \[\w*\] ) \S*    # code
        | (?:--|~?/|\./) \w {_NAME_OF_CODE} | \w+ (?:[./]\w\w+){{2,}}                        # options and paths
        | [\w\-]+ \. (?:com|org|net|edu|gov|io|ly|co|uk|de|tv|py|js|sh|txt|md|exe|html|json) \b \S*
        | [a-z]+ (?:[A-Z][a-z]{{2,}})+ \b | [A-Z]{{2,5}} \. [A-Z] \b                         # camelCase and tickers
    )
    """,
    regex.VERBOSE,
)
_SENTENCE_END = regex.compile(r"(?:^|[.!?:>\n])[\s\"'“‘(]*$")


def outside_verbatim(change: Callable[[str], str], text: str) -> str:
    pieces: list[str] = []
    position = 0
    for kept in _VERBATIM.finditer(text):
        pieces += change(text[position : kept.start()]), kept[0]
        position = kept.end()
    return "".join(pieces) + change(text[position:])


def free_words(text: Text, indices: Sequence[int]) -> list[int]:
    """Those of the words that are no name, and no part of an address or of code."""
    if not indices:
        return []
    bounds = [bound for kept in _VERBATIM.finditer(text.original) for bound in kept.span()]
    in_capitals = len(text.words) > 3 and 5 * sum(word.text[0].isupper() for word in text.words) > 4 * len(text.words)
    outside = (index for index in indices if bisect_right(bounds, text.words[index].start) % 2 == 0)
    return [index for index in outside if not _may_be_name(text, index, in_capitals)]


def _may_be_name(text: Text, index: int, in_capitals: bool) -> bool:
    """Whether a word's capitals say more than its place does. Where most words have them, they say nothing."""
    word = text.words[index]
    if word.text.islower():
        return False
    if (spelling := word.text.lower()) in usage().log_shares and not lexicon().parts_of_speech(spelling):
        return True
    if in_capitals:
        return False
    opens = _SENTENCE_END.search(text.original[max(0, word.start - 8) : word.start])
    followed = index + 1 < len(text.words) and text.words[index + 1].text[0].isupper()
    return not (opens and word.text[1:].islower()) or followed
