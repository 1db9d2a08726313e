"""Sentences that look like the answer to a question and are not (after Jia and Liang 2017)."""

from collections import defaultdict
from collections.abc import Sequence
from random import Random

import regex

from unfool.data.questions import Question
from unfool.edits.synonyms import related_words
from unfool.text.lexicon import lexicon
from unfool.text.tagging import usual_part
from unfool.text.vocabulary import COPULAS, PREPOSITIONS, is_content_word, is_stop_word

_TOKEN, _SENTENCE_START = regex.compile(r"[^\s?]+"), regex.compile(r"(?<=[a-z\d)]{2}[.!?] )\p{Lu}")
_ASKING = {"what": "", "which": "", "who": "", "whom": "", "whose": "", "how": ""}
_ASKING |= {"when": "in", "where": "in", "why": "because of"}  # with what leads to the answer
_DO = {"do": ("",), "does": ("s", "es"), "did": ("ed", "d")}
_AUXILIARIES = COPULAS | _DO.keys() | {"has", "have", "had", "can", "could", "will", "would", "may", "must", "should"}
_MOST_CHANGES, _TRIES = 3, 20


def _kind(question: Question) -> tuple[str, bool, bool]:
    """Questions of one kind take the same sort of answer."""
    asking = next((word for word in question.question.lower().split() if word in _ASKING), "")
    return asking, question.answers[0][0].isupper(), any(map(str.isdigit, question.answers[0]))


class Distractors:
    """False answers and other names come from the other questions."""

    def __init__(self, questions: Sequence[Question]) -> None:
        self._answers: dict[tuple[str, bool, bool], list[str]] = defaultdict(list)
        for question in (question for question in questions if question.answers):
            self._answers[_kind(question)].append(question.answers[0])
        self._any_answers = [answer for answers in self._answers.values() for answer in answers]
        words = [word for question in questions for word in question.question.split()[1:] if word.isalpha()]
        self._names = [word for word in words if word.istitle() and is_content_word(word)]
        self._nouns = [word for word in words if word.islower() and usual_part(word) == "n"]

    def added(self, question: Question, rng: Random, anywhere: bool = False) -> Question | None:
        """The question with a distractor at the end of its context, or before any sentence. None if none was found."""
        if not question.span or not (sentence := self._sentence(question, rng)):
            return None
        (start, end), context = question.span, question.context
        places = [0, *(match.start() for match in _SENTENCE_START.finditer(context))]
        if not anywhere:
            return question._replace(context=f"{context.rstrip()} {sentence}")
        at = rng.choice([place for place in places if not start < place < end])
        moved = len(sentence) + 1 if at <= start else 0
        return question._replace(context=f"{context[:at]}{sentence} {context[at:]}", span=(start + moved, end + moved))

    def _sentence(self, question: Question, rng: Random) -> str | None:
        words = _TOKEN.findall(question.question)
        asking = next((at for at, word in enumerate(words) if word.lower() in _ASKING), len(words))
        # The words that say what is asked for, as in "what year", may not reach the statement.
        places = [at for at in range(1, len(words)) if not asking <= at <= asking + 1]
        others = {at: new for at in places if (new := self._other(words[at], rng))}
        drawn = (
            rng.choice(self._answers[_kind(question)] if n < _TRIES // 2 else self._any_answers) for n in range(_TRIES)
        )
        true = {word for answer in question.answers for word in answer.lower().split() if not is_stop_word(word)}
        answer = next(
            (one for one in drawn if true.isdisjoint(one.lower().split()) and one not in question.context), None
        )
        if not (others and answer):
            return None
        for at in sorted(others, key=lambda at: rng.random() + words[at].islower() / 2)[
            : rng.randint(1, _MOST_CHANGES)
        ]:
            words[at] = others[at]
        stated = " ".join(filter(None, _statement([words[0].lower(), *words[1:]], asking, answer))).rstrip(".")
        return f"{stated[0].upper()}{stated[1:]}."

    def _other(self, word: str, rng: Random) -> str | None:
        """A word of the same sort that changes what the question is about."""
        if word.isdecimal():
            return str(int(word) + rng.randint(1, 9)) if len(word) < 20 else None
        if not is_content_word(word) or word.lower() in _AUXILIARIES:
            return None
        if word[0].isupper():
            options = self._names
        else:
            options = lexicon().antonyms.get(word, "").split() or (self._nouns if usual_part(word) == "n" else [])
        new = rng.choice(options) if options else word
        return None if new.lower() in {word.lower(), *related_words(word)} else new


def _statement(words: list[str], asking: int, answer: str) -> list[str]:
    """The question's words as a statement that gives the answer. The grammar is rough."""
    if asking == len(words):
        return [*words, "is", answer]
    before, (wh, *after) = words[:asking], words[asking:]
    counting = wh.lower() == "how" and after[:1] in (["many"], ["much"])
    after = after[1:] if wh.lower() == "how" and after and after[0] not in _AUXILIARIES else after
    verb = next((at for at, word in enumerate(after[:5]) if word in _AUXILIARIES), None)
    fronted = len(before) == 1 and before[0] in PREPOSITIONS | {"to"}
    if verb is None or (before and not fronted and not before[-1].endswith(",")):
        named = bool(after) and not counting and wh.lower() in ("what", "which") and usual_part(after[0]) == "n"
        return [*before, answer, *after[named:]]
    asked_for, auxiliary, rest = after[:verb] if counting else [], after[verb], after[verb + 1 :]
    lead = before.pop() if fronted else _ASKING[wh.lower()]
    if not rest or (auxiliary not in _DO and usual_part(rest[0]) in ("v", "r") and rest[0].islower()):
        return [*before, answer, *asked_for, auxiliary, *rest]  # it asks for the subject
    main = next((at for at, word in enumerate(rest) if at and word.islower() and usual_part(word) == "v"), len(rest))
    if auxiliary not in _DO:
        rest.insert(main, auxiliary)
    elif main < len(rest):
        forms = (rest[main] + ending for ending in _DO[auxiliary])
        rest[main] = next((form for form in forms if usual_part(form)), rest[main])
    return [*before, *rest, "" if PREPOSITIONS & {rest[-1], answer.split()[0].lower()} else lead, answer, *asked_for]
