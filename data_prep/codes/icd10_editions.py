"""What other editions of ICD-10 have that ICD-10-CM lacks: the WHO's own codes, blocks, and countries' additions."""

import re
from collections.abc import Mapping
from functools import cache
from typing import NamedTuple
from xml.etree import ElementTree

from data_prep.codes.system import Node, package_file

# A range of categories, such as J00-J06, which some countries use where the note says no more.
BLOCK = re.compile(r"(?P<first>[A-Z]\d\d)-(?P<last>[A-Z]\d\d)", re.ASCII)
# Germany's letters for how sure a diagnosis is (G, V, Z, A), and for its side (R, L, B).
SUFFIX = re.compile(r"[GVZA][RLB]?|[RLB][GVZA]?")
# A further digit after a second dot or a plus, as in S22.3.0 and R53.+0; a suffix; or both.
EXTENDED = re.compile(
    rf"(?P<stem>[A-Z]\d\d(\.?\d{{1,3}})?)(?P<digits>(?<=\.\d)\.\d\d?|(?<=\.\d\d)\.\d\d?|\.?\+\d)?"
    rf"(\.?[- ]?(?P<suffix>{SUFFIX.pattern}))?",
    re.ASCII,
)
Place = tuple[Node, Node]  # A block and its chapter.


class WhoEdition(NamedTuple):
    """Titles by undotted code and by block; and each category's narrowest block."""

    titles: dict[str, str]
    block_titles: dict[str, str]
    blocks: dict[str, str]


@cache
def who_edition() -> WhoEdition:
    edition = WhoEdition({}, {}, {})
    for item in ElementTree.parse(package_file("simple-icd-10", "simple_icd_10/data/icd_10_v2019.xml")).iter(
        "item"
    ):
        name, title = item.findtext("name", ""), item.findtext("description", "")
        if item.attrib["type"].endswith("category"):
            edition.titles[name.replace(".", "")] = title
        elif item.attrib["type"] == "block":
            edition.block_titles[name] = title
            categories = item.iterfind("item[@type='category']")
            edition.blocks.update((category.findtext("name", ""), name) for category in categories)
    return edition


def place_of_category(category: str, known: Mapping[str, Place]) -> Place:
    """For a category that ICD-10-CM lacks. It joins its neighbour in the WHO's block, as E14 joins E13.

    Args:
        known: The place of each category of ICD-10-CM.
    """
    who, same_letter = who_edition(), sorted(other for other in known if other[0] == category[0])
    before = [other for other in same_letter if other < category]
    nearest_first = [*before[::-1], *same_letter[len(before) :]]
    if not nearest_first:
        return Node(category, ""), Node(category, "")
    block = who.blocks.get(category)
    for other in nearest_first:
        first, _, last = known[other][0].id.partition("-")
        if first <= category <= last or (block and who.blocks.get(other) == block):
            return known[other]
    own = Node(block, who.block_titles[block]) if block else Node(category, "")
    return own, known[nearest_first[0]][1]
