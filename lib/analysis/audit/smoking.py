"""Reading a patient's smoking status from a note, with the words that show it."""

import re
from typing import Literal, NamedTuple

from data_prep.corpus import Span
from data_prep.text.assertions import EMPTY_BOX, ENDS_IN_BOX, TICKED_BOX, Assertions
from data_prep.text.tidy import Tidied
from lib.analysis.audit.cues import CUES, SmokingCues

Status = Literal["current", "past", "never", "unmentioned"]
STATUSES: tuple[Status, ...] = ("current", "past", "never", "unmentioned")
NEAR = 40  # Characters. Stopping that is further before a mention, or further into the next clause, is of other things.
MOST_MENTIONS_IN_A_CLAUSE = 12
OPTION = r"\b[\w-]{1,20}(?: smoker)?"
LINE_OF_OPTIONS = re.compile(rf"^.{{0,200}}(?:{EMPTY_BOX}|{TICKED_BOX}).{{0,200}}$", re.MULTILINE)
LINE_STARTS = re.compile(r"(?:^|\n)[^\w+]*(?:hábito )?$", re.IGNORECASE)
HEADING_ENDS = re.compile(r"(?: use| history| status)? *(?:\n|$)", re.IGNORECASE)
LABEL_ENDS = re.compile(r"(?: \w+){0,2} ?:")
A_PERSON = re.compile(r"smok(?:er|es|ed)|fum\w+|tabaquismo")  # These say something even alone on a line.
A_HISTORY = re.compile(r"history|hx|h/o|antecedente|historia")


class Statement(NamedTuple):
    """What a note says.

    Attributes:
        evidence: The clauses that say it.
        judgement: Coders could reasonably differ: the smoking is slight, long ago or only just over,
            the note gives only a history of it, or the note contradicts itself.
    """

    status: Status
    evidence: tuple[Span, ...] = ()
    judgement: bool = False


class Reading(NamedTuple):
    """What one mention says. It is `explicit` if it says in so many words whether the smoking goes on."""

    status: Status
    explicit: bool
    again: bool = False


AGAIN = Reading("current", True, again=True)
NOTHING = Reading("unmentioned", True)
# The first of these that a note has is its status. A denial beside years of smoking means that it is over.
RANKED = [Reading("current", True), Reading("past", True), Reading("current", False), Reading("past", False)]


def _only_ticked(line: re.Match[str]) -> str:
    """A form's line, with spaces in place of its boxes and of the options that are not ticked."""
    boxes_follow = ENDS_IN_BOX.search(line[0])
    empty = f"{OPTION} ?{EMPTY_BOX}" if boxes_follow else f"{EMPTY_BOX} ?{OPTION}"
    return re.sub(f"{empty}|{TICKED_BOX}", lambda match: " " * len(match[0]), line[0], flags=re.IGNORECASE)


def _has_quit(words: str, cues: SmokingCues) -> bool:
    return bool(cues.quit.search(cues.not_quit.sub("", words)))


def _is_heading(note: Assertions, start: int, end: int, cues: SmokingCues) -> bool:
    """Such as "Tobacco Use" alone on its line, or "Tobacco:" before words that speak for themselves."""
    before, after = note.text[max(0, start - NEAR) : start], note.text[end : end + 2 * NEAR]
    if label := LABEL_ENDS.match(after):
        answer = re.split(r"[.\n]", after[label.end() :].lstrip())[0]
        return bool(cues.mention.search(answer))
    return bool(LINE_STARTS.search(before) and HEADING_ENDS.match(after))


def _own_words(before: str, word: str, after: str, cues: SmokingCues) -> str:
    """The part of a clause that is about the mention."""
    return cues.other_topic.split(before[-NEAR:])[-1] + word + cues.other_topic.split(after)[0]


def _read_mention(note: Assertions, mention: re.Match[str], cues: SmokingCues) -> Reading:
    before, after = note.around(*mention.span())
    word = mention[0].lower()
    clause, last_letter = before + word + after, len(before + word) - 1
    if any(match.start() <= last_letter < match.end() for match in cues.unrelated.finditer(clause)):
        return NOTHING
    assertion, answer = note.of(*mention.span()), note.answer(*mention.span())
    is_heading = not answer and not A_PERSON.fullmatch(word) and _is_heading(note, *mention.span(), cues)
    if is_heading or assertion in ("someone else's", "unanswered"):
        return NOTHING
    words = _own_words(before, word, after, cues)
    if assertion != "denied" and cues.again.search(words):
        return AGAIN
    if answer == "past" or (answer != "denied" and _has_quit(words, cues)):
        return Reading("past", True)
    if assertion == "denied":
        return Reading("never", True)
    if assertion == "hypothetical":
        return NOTHING
    if answer == "affirmed" or cues.still.search(words):
        return Reading("current", True)
    past = note.cues.past.search(before)
    if (past and not A_HISTORY.match(past[0])) or note.cues.past_after.match(after):
        return Reading("past", True)
    if label := LABEL_ENDS.match(after):  # The name of a field says nothing. Only its answer can.
        words = after[label.end() :] if not A_PERSON.fullmatch(word) and "pack" not in word else words
    if cues.history.search(words):
        return Reading("past", False)
    return Reading("current", False) if cues.habit.search(words[: 2 * NEAR + len(word)]) else NOTHING


def _carried_on(following: str, cues: SmokingCues) -> Reading | None:
    """What the next clause adds without naming smoking again, as in "1 ppd for 30 years. Quit in 1990"."""
    following = cues.other_topic.split(following)[0]
    if cues.mention.search(following) or cues.other_habit.search(following):
        return None
    if cues.again.search(following[:NEAR]):
        return Reading("current", True)
    return Reading("past", True) if _has_quit(following[:NEAR], cues) and _has_quit(following, cues) else None


def _clauses(note: Assertions, cues: SmokingCues) -> dict[Span, list[re.Match[str]]]:
    """The clauses that mention smoking, each with its mentions."""
    clauses: dict[Span, list[re.Match[str]]] = {}
    clause = (0, 0)
    for mention in cues.mention.finditer(note.text):
        if mention.end() > clause[1]:
            first, last = note.clause(*mention.span())
            clause = max(first, clause[1]), last
        clauses.setdefault(clause, []).append(mention)
    return clauses


def read_smoking(text: str, language: str) -> Statement:
    """The patient's status. `never` is any denial with no sign of past smoking."""
    cues, tidied = CUES[language], Tidied(text)
    if not cues.mention.search(tidied.text):
        return Statement("unmentioned")
    note = Assertions(LINE_OF_OPTIONS.sub(_only_ticked, tidied.text), language)
    said, evidence, borderline = set(), [], False
    for (start, end), mentions in _clauses(note, cues).items():
        readings = {_read_mention(note, mention, cues) for mention in mentions[:MOST_MENTIONS_IN_A_CLAUSE]}
        if not (readings := readings - {NOTHING}):
            continue
        # In "former smoker of 2 packs a day", the packs are not a second statement.
        if AGAIN in readings or Reading("past", True) in readings:
            readings = {Reading("current" if AGAIN in readings else "past", True)}
        if any(reading.status != "never" for reading in readings):
            following = note.text[end : note.clause(end, end + 2)[1]].lower()
            if later := _carried_on(following, cues):
                readings, end = {later}, end + len(following)
            borderline |= bool(cues.borderline.search(note.text[start:end].lower()))
        said |= readings
        words = note.text[start:end]
        evidence.append((end - len(words.lstrip()), start + len(words.rstrip())))
    statuses = {reading.status for reading in said}
    status, explicit, _ = next(
        (reading for reading in RANKED if reading in said), Reading("never", True) if said else NOTHING
    )
    conflict = set(RANKED[:2]) <= said or {"current", "never"} <= statuses
    only_history = status == "past" and not explicit and "never" not in statuses
    return Statement(status, tuple(tidied.spans_as_given(evidence)), borderline or conflict or only_history)
