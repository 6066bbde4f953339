"""What a note says of something that it mentions. "No fever" and "fever in her son" both mention a fever."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from functools import cached_property
from typing import Literal

from data_prep.corpus import Span
from data_prep.text.cues import CUES
from data_prep.text.headings import find_sections, inline_headings

Assertion = Literal["affirmed", "denied", "hypothetical", "past", "someone else's", "unanswered"]
# In characters. No step looks further than this from a mention, so a note's time follows its length.
REACH, DENIAL_REACH, HEADING_REACH = 240, 120, 1500
SHORT_ITEM = 3  # Words.
# A line break ends a clause unless the line is long enough to have been wrapped, and no list item or field follows.
CLAUSE_END = re.compile(
    r"""(?=[.!?;\n]) (?:  # For speed: most characters then skip the look-behinds.
    (?<!\bpaq)(?<!\bcig)(?<!\bapprox)(?<!\baprox)(?<!\byrs)(?<!\bhx)(?<!\b[DM]r)(?<!\bM[r]s)(?<!\bMs)(?<!\bvs)[.!?](?=\s|$)
    | (?<=yrs)\.(?=\s[A-Z]) | ;
    | \n(?=[ \t]{0,20}(?:\n | [-*#»•] | \d{1,2}[.)]\s) | [^\n:.]{1,30}:) | (?<![^\n]{40})\n(?![a-z]) )""",
    re.VERBOSE,
)
WRAPPED_LINE = 60  # No editor wraps a line that has fewer characters.
LEFT_OPEN = re.compile(r"(?:[,:]|\b(?:y|o|or|of|ni|no|and|nor|sin))$")
# The rest of a field's name, and its colon: "Tobacco" in "Tobacco use (current): no".
REST_OF_FIELD = re.compile(r"[\w /()-]{0,30}?(?::|\?|=| -| \|)\s{0,20}")
# An answer is whole if the line ends, or the next field begins. In "Diabetes: no complications" it is not.
ANSWER_ENDS = re.compile(r"[ \t]{0,20}(?:$|[\n.,;(|]|(?:[\w/]+ ){0,2}[\w/]+[:?])")
# Under "Pneumonia:" a plan is no other field, so the diagnosis is not left empty.
NEXT_FIELD = re.compile(r"$|(?!plan|assess|impression|treat|trat|status)[\w /]{1,30}[:?]")
# On a form, an option that is not ticked says nothing.
EMPTY_BOX, TICKED_BOX = r"(?:\[ ?\]|\( \)|☐)", r"(?:\[[xX]\]|\([xX]\)|[☒☑])"
ENDS_IN_BOX, OPTION = re.compile(rf"(?:{EMPTY_BOX}|{TICKED_BOX})\W*$"), r"[\w -]{0,30}"
LAST_WORD = re.compile(r"\b\w+\W*$")


def _last(pattern: re.Pattern[str], text: str) -> re.Match[str] | None:
    matches = list(pattern.finditer(text))
    return matches[-1] if matches else None


def _plain(text: str) -> str:
    """In lower case, with single spaces. A space at either end stays."""
    return re.sub(r"\s+", " ", text.lower().replace("’", "'"))


def _ends_of_items(text: str) -> Iterator[int]:
    """Where the lines end in a list that has no bullets or capitals.

    A long line may be a long item, or a sentence that was wrapped. Its neighbours tell which: a wrapped sentence
    has only one short line, its last.
    """
    lines = text.split("\n")
    is_short_item = {
        number for number, line in enumerate(lines) if 0 < len(line) < WRAPPED_LINE and "." not in line
    }
    end = 0
    for number, line in enumerate(lines[:-1]):
        end += len(line) + 1
        follows_item = number - 1 in is_short_item and not LEFT_OPEN.search(lines[number - 1])
        if number + 1 in is_short_item:
            ends_item = len(line) < WRAPPED_LINE or follows_item or number + 2 in is_short_item
        else:  # A long item may come next.
            ends_item = number in is_short_item and follows_item
        if ends_item and not LEFT_OPEN.search(line[-5:]):
            yield end


class Assertions:
    """Reads mentions in one note, which has tidy line ends, in a language that `CUES` has."""

    def __init__(self, text: str, language: str) -> None:
        self.text, self.cues = text, CUES[language]

    @cached_property
    def _edges(self) -> list[int]:
        """Where each clause starts, and where the last one ends."""
        ends = [*(match.end() for match in CLAUSE_END.finditer(self.text)), *_ends_of_items(self.text)]
        return sorted({0, len(self.text), *ends, *(start for _, start, _ in inline_headings(self.text))})

    @cached_property
    def _sections(self) -> tuple[list[int], list[str]]:
        sections = find_sections(self.text)
        return [section.body for section in sections], [section.heading for section in sections]

    def clause(self, start: int, end: int) -> Span:
        """The clause that holds some characters, or as much of it as is within reach."""
        first = self._edges[bisect_right(self._edges, start) - 1]
        last = self._edges[min(bisect_left(self._edges, end), len(self._edges) - 1)]
        return max(first, start - REACH), min(last, end + REACH)

    def around(self, start: int, end: int) -> tuple[str, str]:
        """The words of its clause before and after a mention."""
        first, last = self.clause(start, end)
        return _plain(self.text[first:start]).lstrip(), _plain(self.text[end:last])

    def of(self, start: int, end: int) -> Assertion:
        """What is said of the mention at some characters. A suspected diagnosis counts as affirmed."""
        before, after = self.around(start, end)
        heading, answer = self._heading(start), self.answer(start, end)
        if self._is_unticked(before, after):
            return "unanswered"
        if self._is_of_someone_else(before, after, heading):
            return "someone else's"
        if answer:
            return answer
        if self._is_denied(before, after):
            return "denied"
        condition = _last(self.cues.condition, before)
        if (condition and not self.cues.turn.search(before, condition.end())) or self.cues.of_risks.search(
            heading
        ):
            return "hypothetical"
        is_past = self.cues.past.search(before) or self.cues.past_after.match(after)
        return "past" if is_past or self.cues.of_history.search(heading) else "affirmed"

    def of_phrase(self, start: int, end: int) -> Assertion | None:
        """For a model's evidence, which may take in the cue, as "denies fever" does. Nothing, if it is only a cue."""
        words = self.text[start:end].lower()
        cue = self.cues.denial.match(words) or self.cues.relative.match(words)
        if not cue:
            return self.of(start, end)
        last_word = LAST_WORD.search(words, cue.end())
        return self.of(start + last_word.start(), end) if last_word else None

    def _heading(self, place: int) -> str:
        """A heading counts until the end of its paragraph. If text follows it on its line, until that sentence's."""
        bodies, headings = self._sections
        number = bisect_right(bodies, place) - 1
        if number < 0 or place - bodies[number] > HEADING_REACH:
            return ""
        between = self.text[bodies[number] : place]
        has_own_line = "\n" in between and not between.partition("\n")[0].strip()
        ends = (
            r"\n[ \t]*\n|\n[^\n:]{1,30}(?:history|hx|habits|personales|hábitos)\w*:"
            if has_own_line
            else r"\n[ \t]*\n|\.\s"
        )
        return "" if re.search(ends, between.lstrip(), re.IGNORECASE) else headings[number]

    def answer(self, start: int, end: int) -> Assertion | None:
        """If the mention names a field of a form, what the answer says."""
        after = self.text[end : end + REACH].lower()
        if not (field := REST_OF_FIELD.match(after)):
            return None
        cues, rest = self.cues, after[field.end() :]
        if cues.unknown.match(rest) or (NEXT_FIELD.match(rest) and not self._is_answer(rest)):
            return "unanswered"
        if (no := cues.no.match(rest)) and (
            ANSWER_ENDS.match(rest, no.end()) or no[0].startswith(("den", "never"))
        ):
            return "denied"
        if cues.formerly.match(rest):
            return "past"
        return "affirmed" if cues.yes.match(rest) else None

    def _is_answer(self, text: str) -> bool:
        return any(cue.match(text) for cue in (self.cues.no, self.cues.yes, self.cues.formerly))

    def _is_unticked(self, before: str, after: str) -> bool:
        if ENDS_IN_BOX.search(after):  # Each box follows its option.
            return bool(re.match(rf"{OPTION}{EMPTY_BOX}", after))
        return bool(re.search(rf"{EMPTY_BOX}{OPTION}$", before))

    def _is_of_someone_else(self, before: str, after: str, heading: str) -> bool:
        relative, patient = _last(self.cues.relative, before), _last(self.cues.patient, before)
        if patient and not (relative and relative.end() > patient.end()):
            return bool(self.cues.relative_after.match(after))
        return bool(relative or self.cues.relative_after.match(after) or self.cues.of_family.search(heading))

    def _is_denied(self, before: str, after: str) -> bool:
        cues = self.cues
        if cues.denial_after.match(after):
            return True
        if not (denial := _last(cues.denial, before)):
            return False
        between = before[denial.end() :]
        is_false = any(
            match.start() <= denial.start() < match.end() for match in cues.false_denial.finditer(before)
        )
        is_closed = between.count(")") > between.count("(")
        if is_false or is_closed or len(between) > DENIAL_REACH or cues.definite.search(between):
            return False
        if cues.ends_denial.search(before, denial.end()):
            return False
        return "," not in between or self._reaches_down_the_list(denial[0], between, after)

    def _reaches_down_the_list(self, denial: str, between: str, after: str) -> bool:
        """It does in "no fever, cough or pain", but not in "no allergies, asthma, gout"."""
        cues, items = self.cues, between.split(",")
        own_rest = after.partition(",")[0]
        if re.match(r"\W*\d", own_rest):  # An amount, as in "tobacco 1 pack a day".
            return False
        next_denial = cues.denial.search(after)
        rest = (
            after[: next_denial.start()]
            if next_denial and not cues.closes_a_list.match(next_denial[0])
            else after
        )
        if cues.denies_a_list.match(denial) or cues.closes_a_list.search(items[-1] + " " + rest):
            return True
        are_short = all(len(item.split()) <= SHORT_ITEM for item in items[1:])
        return are_short and not cues.stands_alone.search(denial + items[0])
