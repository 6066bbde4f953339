"""One spelling of line ends, spaces and accents for the models, and the way back to the user's own characters."""

import re
import unicodedata
from functools import cached_property

import numpy as np

# A Windows or old Mac line end, or a letter with its accents stored after it, as macOS and PDFs often do.
UNTIDY = re.compile(r"\r\n?|[^\W\d_][\u0300-\u036f\u1160-\u11ff\u3099\u309a]{1,8}")


def unix_lines(text: str) -> str:
    return text.replace("\r\n", "\n").replace("\r", "\n")


class Tidied:
    """A note's `text` with plain line ends and spaces, and with each accented letter as one character."""

    def __init__(self, given: str) -> None:
        self.given, self.text = given, given.replace("\xa0", " ")
        # After each changed stretch: its end in `text`, and how many characters were lost up to there.
        self._ends, self._lost = [0], [0]
        if "\r" in given or not unicodedata.is_normalized("NFC", given):
            self.text = UNTIDY.sub(self._tidy, self.text)

    def _tidy(self, match: re.Match[str]) -> str:
        tidy = "\n" if match[0][0] == "\r" else unicodedata.normalize("NFC", match[0])
        self._lost.append(self._lost[-1] + len(match[0]) - len(tidy))
        self._ends.append(match.end() - self._lost[-1])
        return tidy

    def as_given(self, places: np.ndarray) -> np.ndarray:
        """Where some places in `text`, in an array of any shape, are in the note as it was given."""
        return places + np.take(self._lost, np.searchsorted(self._ends, places, "right") - 1)

    def as_tidied(self, places: np.ndarray) -> np.ndarray:
        """The other way: where some places in the note as it was given are in `text`."""
        ends_as_given = np.add(self._ends, self._lost)
        return places - np.take(self._lost, np.searchsorted(ends_as_given, places, "right") - 1)

    @cached_property
    def ends_of_words(self) -> tuple[int, int]:
        """Where `text.strip()` starts and ends in `text`."""
        return len(self.text) - len(self.text.lstrip()), len(self.text.rstrip())

    def spans_as_given(self, spans: list[tuple[int, int]]) -> list[tuple[int, int]]:
        return [(start, end) for start, end in self.as_given(np.array(spans, int)).tolist()]
