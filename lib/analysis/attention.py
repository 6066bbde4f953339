"""Where attention falls, whether coders would agree, and whether the model depends on it."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from scipy.special import expit

from data_prep.corpus import Document
from data_prep.text.headings import find_sections
from lib.coders.base import Coder

MOST_NOTES = 150
PAPER_STRICTNESS = 17
DELETED_TOKENS, SHORTEST_TITLE_WORD = 5, 4


class Attended(NamedTuple):
    """One gold code of one note: its tokens' (N, 2) spans and (N,) weights, and each level's top token."""

    document: Document
    code: str
    spans: np.ndarray
    weights: np.ndarray
    tops: tuple[int, ...] = ()


def sample(documents: Sequence[Document]) -> list[Document]:
    """Up to 150 notes, evenly spaced."""
    return list(documents[:: max(1, -(-len(documents) // MOST_NOTES))])


def attended(coder: Coder, documents: Sequence[Document]) -> Iterator[Attended]:
    known = [[code for code in document.codes if code in coder.labels.column] for document in documents]
    explained = coder.explain_all([document.text for document in documents], known)
    for document, codes, (spans, weights) in zip(documents, known, explained, strict=True):
        for code, row, tops in zip(codes, weights[0], weights.argmax(axis=2).T, strict=True):
            # A linear model's weights are not normalised, and may all be zero.
            shares = row / row.sum() if row.any() else np.full(len(row), 1 / len(row))
            yield Attended(document, code, spans, shares, tuple(tops))


def levels_differ(items: Sequence[Attended]) -> float | None:
    """The share of gold codes whose own head and parent's head have different top tokens."""
    differ = [item.tops[0] != item.tops[1] for item in items if len(item.tops) > 1]
    return float(np.mean(differ)) if differ else None


def keywords(coder: Coder, threshold: float, documents: Sequence[Document]) -> dict[str, list[Counter[str]]]:
    """Falis equation 11: for each predicted code and level, the words whose attention passes γ / N.

    γ is the paper's 17, or a tenth of N in a note too short for that.
    """
    counts: dict[str, list[Counter[str]]] = {}
    texts, labels = [document.text for document in documents], np.array(coder.labels.codes)
    assigned = [labels[row >= threshold].tolist() for row in coder.scores(texts)]
    for text, codes, (spans, weights) in zip(
        texts, assigned, coder.explain_all(texts, assigned), strict=True
    ):
        for level, code, token in np.argwhere(weights > min(PAPER_STRICTNESS / len(spans), 0.1)):
            by_level = counts.setdefault(codes[code], [Counter() for _ in weights])
            by_level[level][text[slice(*spans[token])].lower()] += 1
    return counts


def by_section(items: Sequence[Attended], headings: Sequence[str]) -> dict[str, list[float]]:
    """For each given heading, its sections' mean share of gold codes' attention, and of tokens."""
    totals = np.zeros((len(headings) + 1, 2))
    place = {heading: index for index, heading in enumerate(headings)}
    for document, _, spans, weights, _ in items:
        sections = find_sections(document.text)
        kinds = np.array([place.get(section.heading, -1) for section in sections])
        of_token = kinds[np.searchsorted([section.start for section in sections], spans[:, 0], "right") - 1]
        np.add.at(totals, of_token, np.stack([weights, np.full(len(weights), 1 / len(weights))], axis=1))
    return dict(zip(headings, (totals[:-1] / max(1, len(items))).tolist(), strict=True))


def _title_match(item: Attended, coder: Coder) -> np.ndarray:
    """Equal weight on the note's words that are in the code's title; if none is, on all."""
    title = coder.labels.titles[coder.labels.column[item.code]].lower()
    words = {
        title[start:end]
        for start, end in coder.preprocessor.tokenise(title).spans
        if end - start >= SHORTEST_TITLE_WORD
    }
    matches = np.array([item.document.text[start:end].lower() in words for start, end in item.spans], float)
    return matches if matches.any() else np.ones(len(matches))


def evidence_agreement(items: Sequence[Attended], coder: Coder) -> dict[str, dict[str, float]]:
    """For attention and two baselines: how often the top token is in a marked span, and the weight in spans.

    Tokens that tie for the top share the credit. Empty where no evidence is marked.
    """
    scores = defaultdict(list)
    for item in items:
        marked = [span for mark in item.document.evidence if mark.code == item.code for span in mark.spans]
        if marked:
            inside = np.any(
                [(item.spans[:, 0] < end) & (item.spans[:, 1] > start) for start, end in marked], axis=0
            )
            methods = {
                "attention": item.weights,
                "title match": _title_match(item, coder),
                "random": np.ones(len(inside)),
            }
            for name, weights in methods.items():
                scores[name].append(
                    (inside[weights == weights.max()].mean(), weights[inside].sum() / weights.sum())
                )
    return {
        name: dict(zip(("top_token", "weight"), np.mean(pairs, axis=0).tolist(), strict=True))
        | {"pairs": len(pairs)}
        for name, pairs in scores.items()
    }


def without_tokens(text: str, spans: np.ndarray) -> str:
    for start, end in spans:
        text = text[:start] + " " * (end - start) + text[end:]
    return text


def deletion_test(items: Sequence[Attended], coder: Coder) -> dict[str, float]:
    """The mean probability of one gold code a note: whole, less five attended tokens, less five random ones."""
    generator = np.random.default_rng(0)
    shuffled = [items[index] for index in generator.permutation(len(items)).tolist()]
    chosen = list({item.document.doc_id: item for item in shuffled}.values())
    rankings = {
        "whole": [np.arange(0) for _ in chosen],
        "attended": [np.argsort(-case.weights, kind="stable") for case in chosen],
        "random": [generator.permutation(len(case.weights)) for case in chosen],
    }
    columns, means = [coder.labels.column[case.code] for case in chosen], {}
    for name, orders in rankings.items() if chosen else ():
        texts = [
            without_tokens(case.document.text, case.spans[order[:DELETED_TOKENS]])
            for case, order in zip(chosen, orders, strict=True)
        ]
        means[name] = float(expit(coder.scores(texts)[np.arange(len(texts)), columns]).mean())
    return means
