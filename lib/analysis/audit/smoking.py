"""Reading a patient's smoking status from a note, with the words that show it."""

import re
from collections.abc import Iterator
from typing import Literal, NamedTuple

from data_prep.corpus import Span
from data_prep.text.headings import inline_headings
from data_prep.text.tidy import Tidied
from lib.analysis.audit.cues import CUES, Cues

Status = Literal["current", "past", "never", "unmentioned"]
STATUSES: tuple[Status, ...] = ("current", "past", "never", "unmentioned")
# On a form, an option that is not ticked says nothing.
EMPTY_BOX, TICKED_BOX, OPTION = r"(?:\[ ?\]|\( \)|☐)", r"(?:\[x\]|\(x\)|☒)", r"\b[\w-]+(?: smoker)?"
ANY_BOX = re.compile(f"{EMPTY_BOX}|{TICKED_BOX}")
REACH, DENIAL_REACH = 200, 60
# A line break ends a clause unless the line is long enough to have been wrapped, and no list item or field follows.
CLAUSE_END = re.compile(
    r"""(?=[.!?;\n]) (?:  # For speed: most characters then skip the look-behinds.
    (?<!\bpaq)(?<!\bcig)(?<!\bapprox)(?<!\byrs)(?<!\bhx)[.!?](?=\s|$) | (?<=yrs)\.(?=\s+[A-Z]) | ;
    | \n(?=\s*\n | \s*(?:[-*#»•]|\d+[.)]\s) | [^\n:.]{1,30}:) | (?<![^\n]{40})(?<!:)(?<!:\r)\n(?![a-z]) )""",
    re.VERBOSE,
)


class Statement(NamedTuple):
    """What a note, or one clause of it, says.

    Attributes:
        evidence: The clauses that say it.
        judgement: Coders could reasonably differ: the smoking is slight, long ago or only just over,
            the note gives only a history of it, or the note contradicts itself.
    """

    status: Status
    evidence: tuple[Span, ...] = ()
    judgement: bool = False


def _clauses(text: str) -> Iterator[Span]:
    start = 0
    ends = {match.end() for match in CLAUSE_END.finditer(text)}
    ends |= {start for _, start, _ in inline_headings(text)}
    for end in sorted(ends | {len(text)}):
        if clause := text[start:end].strip():
            yield (first := text.index(clause, start)), first + len(clause)
        start = end


def _without_empty_options(clause: str) -> str:
    if not ANY_BOX.search(clause):
        return clause
    boxes_follow = re.search(rf"(?:{ANY_BOX.pattern})\W*$", clause)
    empty = f"{OPTION} ?{EMPTY_BOX}" if boxes_follow else f"{EMPTY_BOX} ?{OPTION}"
    return " ".join(re.sub(f"{empty}|{TICKED_BOX}", " ", clause).split())


def _about_a_relative(before: str, cues: Cues) -> bool:
    relative, patient = (
        [0, *(match.end() for match in cue.finditer(before))][-1] for cue in (cues.relative, cues.patient)
    )
    return relative > patient


def _denied(before: str, word: str, after: str, cues: Cues) -> bool:
    if word.startswith(("non", "never")) or cues.denial_after.match(after):
        return True
    denials = list(cues.denial_before.finditer(before))
    between = before[denials[-1].end() :] if denials else ""
    return (
        bool(denials)
        and len(between) < DENIAL_REACH
        and not cues.undoes_denial.search(between + word * (word == "smokes" and bool(between.strip())))
    )


def _has_quit(clause: str, cues: Cues) -> bool:
    return bool(cues.quit.search(clause)) and not cues.not_quit.search(clause)


def _read_clause(clause: str, cues: Cues) -> tuple[Status, bool]:
    """The status, and whether the clause is explicit about it."""
    unrelated = [match.span() for match in cues.unrelated.finditer(clause)]
    found: set[Status] = set()
    for mention in cues.mention.finditer(clause):
        before, after = (
            clause[max(0, mention.start() - REACH) : mention.start()],
            clause[mention.end() :][:REACH],
        )
        if any(start <= mention.end() - 1 < end for start, end in unrelated) or _about_a_relative(
            before, cues
        ):
            continue
        if _has_quit(before[-40:] + mention[0] + after, cues):
            found.add("past")
        elif "current" not in found and _denied(before, mention[0], after, cues):
            found.add("never")
        elif mention[0].startswith("ex") or cues.past_before.search(before) or cues.past_after.match(after):
            found.add("past")
        else:
            found.add("current")
    still = bool(cues.still.search(clause))
    if found - {"never"} and cues.again.search(clause):
        return "current", True
    if "past" in found:
        return "past", True
    if found == {"never"}:
        return "never", True
    if not found:
        return "unmentioned", False
    return ("past", False) if cues.history.search(clause) and not still else ("current", still)


def read_smoking(text: str, language: str) -> Statement:
    """The patient's status. `never` is any denial with no sign of past smoking."""
    cues, tidied = CUES[language], Tidied(text)
    text = tidied.text
    read: list[tuple[Status, bool, Span]] = []
    borderline, follows_mention = False, False
    for start, end in _clauses(text) if cues.mention.search(text.lower()) else ():
        clause = _without_empty_options(" ".join(text[start:end].lower().replace("’", "'").split()))
        mentions = cues.mention.search(clause)
        status, explicit = _read_clause(clause, cues) if mentions else ("unmentioned", False)
        # "1 ppd for 30 years. Quit in 1990."
        if follows_mention and not mentions and _has_quit(clause[:30], cues) and _has_quit(clause, cues):
            read[-1] = ("past", True, (read[-1][2][0], end))
        elif status != "unmentioned":
            read.append((status, explicit, (start, end)))
        borderline |= (status in ("current", "past") or follows_mention) and bool(
            cues.borderline.search(clause)
        )
        follows_mention = status in ("current", "past")
    said = {(status, explicit) for status, explicit, _ in read}
    statuses = {status for status, _ in said}
    # An explicit statement outranks a bare mention, and a denial after years of smoking means that it is over.
    ranked: list[tuple[Status, bool]] = [
        ("current", True),
        ("past", True),
        ("current", False),
        ("past", False),
        ("never", True),
    ]
    status, explicit = next((status for status in ranked if status in said), ("unmentioned", True))
    conflict = (("current", True) in said and ("past", True) in said) or {"current", "never"} <= statuses
    only_history = status == "past" and not explicit and "never" not in statuses
    evidence = tuple(tidied.spans_as_given([span for *_, span in read]))
    return Statement(status, evidence, borderline or conflict or only_history)
