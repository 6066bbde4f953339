"""Boxes and arrows: the models, and a piece of the ICD tree."""

import textwrap
from collections.abc import Mapping, Sequence
from itertools import pairwise

from matplotlib.figure import Figure

from data_prep.codes import CodeSystem
from lib.plots.style import GREY, WIDTH
from lib.recipes import colour_of

Boxes = Mapping[str, tuple[float, float, str]]
ROW_INCHES = 0.8


def _diagram(boxes: Boxes, paths: Sequence[Sequence[str]], marked: Sequence[str], colour: str) -> Figure:
    """Each box has an x from 0 to 1, a row from the top, and its text. Arrows run along each path."""
    rows = 1 + max(row for _, row, _ in boxes.values())
    figure = Figure((WIDTH, ROW_INCHES * rows))
    axes = figure.add_axes((0, 0, 1, 1), xlim=(0, 1), ylim=(rows - 0.5, -0.5))
    axes.set_axis_off()
    drawn = {}
    for name, (x, row, text) in boxes.items():
        look = {"edgecolor": colour, "linewidth": 2.2} if name in marked else {"edgecolor": GREY}
        box = {"boxstyle": "round,pad=0.45", "facecolor": "white", **look}
        drawn[name] = axes.text(x, row, text, ha="center", va="center", size=9, bbox=box).get_bbox_patch()
    for start, end in dict.fromkeys(pair for path in paths for pair in pairwise(path)):
        arrow = {"arrowstyle": "-|>", "color": GREY, "patchA": drawn[start], "patchB": drawn[end]}
        axes.annotate("", boxes[end][:2], boxes[start][:2], arrowprops=arrow, zorder=4)
    return figure


def icd_tree(system: CodeSystem, codes: Sequence[str]) -> Figure:
    """Some codes of one chapter, under their ancestors. Siblings must stand together."""
    lines = [[*reversed(system.ancestors(code)), (code, system.title(code))] for code in codes]
    boxes = {}
    for row, nodes in enumerate(zip(*lines, strict=True)):
        for node in nodes:
            below = [place for place, name in enumerate(nodes) if name == node]
            title = textwrap.fill(
                node[1], 15 * len(below), max_lines=3, placeholder="…", break_long_words=False
            )
            boxes[node[0]] = ((sum(below) / len(below) + 0.5) / len(codes), 1.3 * row, f"{node[0]}\n{title}")
    paths = [[name for name, _ in line] for line in lines]
    return _diagram(boxes, paths, paths[0], "black")


def ontological_attention() -> Figure:
    boxes = {
        "words": (0.5, 0.0, "Word vectors"),
        "states": (0.5, 1.0, "Multi-view convolution (1): states H"),
    }
    for x, level in zip((0.17, 0.5, 0.83), ("Grandparent", "Parent", "Code"), strict=True):
        boxes[level] = (x, 2.0, f"{level}'s\nhead (2, 3)")
    boxes["7"], boxes["6"] = (0.17, 3.3, "Grandparent's\nscore (7)"), (0.5, 3.3, "Parent's\nscore (6)")
    boxes["5"] = (0.83, 3.3, "Code's\nscore (5)")
    reads = {"Grandparent": "765", "Parent": "65", "Code": "5"}
    paths = [["words", "states", head, output] for head, outputs in reads.items() for output in outputs]
    return _diagram(boxes, paths, ["Grandparent", "Parent", "7", "6"], colour_of("ontological"))


def discnet() -> Figure:
    boxes = {
        "words": (0.12, 0, "Word\nvectors"),
        "sections": (0.38, 0, "Section type\nvectors"),
        "gru": (0.12, 1, "BiGRU over\nwords (1)"),
        "sentences": (0.42, 1, "BiGRU over\nsentences (3)"),
        "attention": (0.29, 2, "Label attention\non each (2)"),
        "pool": (0.29, 3, "The larger of the two (4)"),
        "score": (0.55, 4, "Code's score (8)"),
        "title": (0.65, 0, "Title, by\na BiGRU"),
        "own": (0.88, 0, "Code's own\nvector o"),
        "gate": (0.69, 1, "Gate γ (5)"),
        "code": (0.82, 2, "Code's vector c (6)"),
    }
    paths = [
        ["words", "gru", "attention", "pool", "score"],
        ["sections", "gru", "sentences", "attention"],
        ["title", "gate", "code", "attention"],
        ["own", "gate"],
        ["own", "code", "score"],
    ]
    return _diagram(boxes, paths, ["sections", "sentences", "title", "gate"], colour_of("discnet-re"))


def plm_icd() -> Figure:
    boxes = {"note": (0.4, 0.0, "The note, cut into pieces of words")}
    for number, x in enumerate((0.12, 0.4, 0.68), start=1):
        boxes[str(number)] = (x, 1.0, f"Encoder on\nsegment {number}")
    boxes |= {
        "states": (0.4, 2.0, "All the states H, in order"),
        "attention": (0.4, 3.0, "Label attention"),
        "score": (0.4, 4.0, "Code's score"),
        "title": (0.82, 2.6, "The code's\nencoded title"),
        "ancestors": (0.115, 3.0, "Its ancestors'\nheads"),
    }
    paths = [["note", segment, "states", "attention", "score"] for segment in "123"]
    paths += [["title", "attention"], ["title", "score"], ["states", "ancestors", "score"]]
    return _diagram(boxes, paths, ["title", "ancestors"], colour_of("plm-icd"))


def evidence_coder() -> Figure:
    boxes = {
        "titles": (0.125, 0, "Titles of the\ncode system"),
        "phrases": (0.42, 0, "Phrases that\ncoders marked"),
        "note": (0.72, 0, "The note's\npassages"),
        "lexicon": (0.22, 1, "Lexicon"),
        "tagger": (0.7, 1, "Tagger"),
        "hits": (0.42, 2, "Hits: a wording at a place"),
        "counting": (0.88, 2, "Counting\nits words"),
        "alone": (0.13, 3, "Rank each\nhit alone"),
        "context": (0.47, 3, "Correct it by\nnearby words"),
        "rivals": (0.84, 3, "Rank each code\namong its rivals"),
    }
    paths = [
        ["titles", "lexicon", "hits", "alone", "context", "rivals"],
        ["phrases", "lexicon"],
        ["note", "tagger", "hits"],
        ["note", "hits"],
        ["note", "counting", "rivals"],
    ]
    return _diagram(boxes, paths, ["alone", "context", "rivals"], colour_of("evidence"))
