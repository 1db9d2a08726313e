"""Closed classes of English words, and letter case."""

import regex


def _words(listing: str) -> frozenset[str]:
    return frozenset(listing.split())


DETERMINERS = _words("a an the this that these those my your his her its our their some any each no")
SUBJECTS = _words("i you he she it we they who which")
COPULAS = _words("am is are was were be been being it's that's")
DEGREE_WORDS = _words("very so too more most as how")
MODALS = _words("to can ca will wo should do does did")
PREPOSITIONS = _words(
    "of in on at by for with from into about against between through during before after above below over under"
)
NEGATIONS = _words(
    "not no nor never neither none nothing nobody nowhere cannot without hardly scarcely barely non "
    "dont doesnt didnt isnt wasnt arent werent cant wont couldnt wouldnt shouldnt nt"
)
STOP_WORDS = frozenset().union(
    DETERMINERS,
    SUBJECTS,
    COPULAS,
    DEGREE_WORDS,
    MODALS,
    PREPOSITIONS,
    _words("me him us them mine yours hers ours theirs whom what when where why here there"),
    _words("myself yourself himself herself itself ourselves yourselves themselves"),
    _words("not nor and but or if because while until than then once again further up down out off"),
    _words("have has had having doing all both few other such only own same just now"),
    _words("i'm i've i'd i'll you're you've you'd you'll he's she's we're they're there's"),
)

_NEGATION = regex.compile(r"\b(?:\L<words>|\w*n['’]t)\b", regex.IGNORECASE, words=NEGATIONS)


def normal_form(word: str) -> str:
    """The spelling under which tables list a word."""
    return word.lower().replace("’", "'")


def count_negations(text: str) -> int:
    return len(_NEGATION.findall(text))


def is_stop_word(word: str) -> bool:
    return normal_form(word) in STOP_WORDS


def is_content_word(word: str) -> bool:
    """Neither a stop word nor a negation."""
    return not is_stop_word(word) and not count_negations(word)


def match_case(word: str, model: str) -> str:
    """Give `word` the letter case of `model`."""
    if model.isupper() and len(model) > 1:
        return word.upper()
    return word[:1].upper() + word[1:] if model[:1].isupper() else word
