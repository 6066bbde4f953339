"""Slow, literal, float64 transcriptions of the two papers: one note and one code at a time.

Each model is a function from a network's weights and some notes to logits and the loss.
"""

import numpy as np
import torch

from tests.support import TARGETS


def gru(cell, inputs, suffix=""):
    w_i, w_h, b_i, b_h = (
        getattr(cell, f"{name}_l0{suffix}").chunk(3)
        for name in ("weight_ih", "weight_hh", "bias_ih", "bias_hh")
    )
    h, states = torch.zeros(cell.hidden_size, dtype=torch.float64), []
    for x in inputs:
        r = torch.sigmoid(w_i[0] @ x + b_i[0] + w_h[0] @ h + b_h[0])
        z = torch.sigmoid(w_i[1] @ x + b_i[1] + w_h[1] @ h + b_h[1])
        n = torch.tanh(w_i[2] @ x + b_i[2] + r * (w_h[2] @ h + b_h[2]))
        h = (1 - z) * n + z * h
        states.append(h)
    return states


def bigru(module, inputs):
    cell = module.recurrent.cell
    forward, backward = gru(cell, inputs), gru(cell, inputs[::-1], "_reverse")[::-1]
    return (
        forward,
        backward,
        [module.projection(torch.cat(pair)) for pair in zip(forward, backward, strict=True)],
    )


def attention(states, query, keys=None):
    exponentials = [torch.exp(key @ query) for key in (states if keys is None else keys)]
    return sum(exponential * state for exponential, state in zip(exponentials, states, strict=True)) / sum(
        exponentials
    )


def convolution(view, embedded, position):
    kernel = view.weight.shape[-1]
    taps = [(tap, position + tap - kernel // 2) for tap in range(kernel)]
    return (0 if view.bias is None else view.bias) + sum(
        view.weight[:, :, tap] @ embedded[place] for tap, place in taps if 0 <= place < len(embedded)
    )


def multi_view(network, embedded):
    """Falis equation 1."""
    views = network.encoder.views
    return [
        torch.tanh(torch.stack([convolution(view, embedded, t) for view in views]).amax(0))
        for t in range(len(embedded))
    ]


def cross_entropy(logit, target):
    probability = torch.sigmoid(logit)
    return -torch.log(probability if target else 1 - probability)


def mean_cross_entropy(logits, gold=TARGETS):
    pairs = [
        (logit, target)
        for row, targets in zip(logits, gold, strict=True)
        for logit, target in zip(row, targets, strict=True)
    ]
    return sum(cross_entropy(*pair) for pair in pairs) / len(pairs)


def words_of(network, ids, table=None):
    return [(network.table if table is None else table)[word] for word in ids if word]


def title_means(network):
    return [torch.stack(words_of(network, title)).mean(0) for title in network.labels.titles]


def caml(network, notes):
    logits, biases = [], network.biases[0] if network.name == "ontological" else network.bias
    for note in notes:
        states = multi_view(network, words_of(network, note.words))
        heads = network.queries.unflatten(1, (-1, network.settings.width))
        pooled = [torch.cat([attention(states, u) for u in queries]) for queries in heads]  # Falis equation 4
        logits.append([w @ v + b for w, v, b in zip(network.weights, pooled, biases, strict=True)])
    return logits, mean_cross_entropy(logits)


def ontological(network, notes):
    labels, settings, w = network.labels, network.settings, network.ancestor_weights
    parent_of, grandparent_of, _ = labels.parents
    n, alpha, code_logits, losses = labels.documents, settings.class_weight_power, [], [[], [], []]
    for note, targets in zip(notes, TARGETS, strict=True):
        e = multi_view(network, words_of(network, note.words))
        v_c, v_p, v_gp = (
            [attention(e, u) for u in level] for level in (network.queries, *network.ancestor_queries)
        )
        children = [  # Equation 5
            torch.cat([network.weights[c], w["0_1"][c], w["0_2"][c]])
            @ torch.cat([v_c[c], v_p[p], v_gp[grandparent_of[p]]])
            + network.biases[0][c]
            for c, p in enumerate(parent_of)
        ]
        parents = [  # Equation 6
            torch.cat([w["1_1"][p], w["1_2"][p]]) @ torch.cat([v_p[p], v_gp[g]]) + network.biases[1][p]
            for p, g in enumerate(grandparent_of)
        ]
        grandparents = [w["2_2"][g] @ v + network.biases[2][g] for g, v in enumerate(v_gp)]  # Equation 7
        gold = set(np.flatnonzero(targets))
        present = [gold, {parent_of[c] for c in gold}, {grandparent_of[parent_of[c]] for c in gold}]
        for level, logits in enumerate([children, parents, grandparents]):
            for node, logit in enumerate(logits):
                positives, target = labels.counts[level][node], node in present[level]
                upweight = (n / positives) ** alpha if positives > 5 else 1  # Equations 8 and 9
                losses[level].append(
                    (upweight if target else (n / (n - positives)) ** alpha) * cross_entropy(logit, target)
                )
        code_logits.append(children)
    l_c, l_p, l_gp = (sum(level) / len(level) for level in losses)
    return (
        code_logits,
        l_c + settings.ancestor_weight * l_p + settings.ancestor_weight**2 * l_gp,
    )  # Equation 10


def reconciled(network):
    module, settings, k = network.reconciled, network.settings, network.labels.counts[0]
    vectors, penalties = [], []
    for title, u, count in zip(network.labels.titles, module.own, k, strict=True):
        words = words_of(network, title)
        forward, backward, _ = bigru(module.title_gru, words)
        c = module.title_gru.projection.weight @ torch.cat([forward[-1], backward[0]])
        c = c + sum(words) / len(words) if settings.shortcut else c
        q = torch.relu(module.gate[0].weight @ torch.cat([c, u]))
        gamma = (
            torch.sigmoid(module.gate[2].weight @ q) if settings.gate == "learned" else torch.ones_like(u)
        )  # 5
        x = torch.tanh(module.mix.weight @ (gamma * c + u))
        vectors.append(
            (x - x.mean()) / (x.var(correction=0) + 1e-5).sqrt() * module.norm.weight + module.norm.bias
        )  # 6
        tau = settings.tau * max(k) / 17903 if settings.scale_to_corpus else settings.tau
        penalties.append(-(((max(k) - count) / (max(k) - min(k))) ** tau) * (gamma**2).mean())  # 7
    return vectors, sum(penalties) / len(penalties) * (47719 / 40 if settings.scale_to_corpus else 1)


def discnet(network, notes):
    settings = network.settings
    vectors, penalty = reconciled(network) if settings.label_vectors == "reconciled" else (network.queries, 0)
    if settings.label_vectors == "mean":
        vectors = [u + mean for u, mean in zip(vectors, title_means(network), strict=True)]
    logits = []
    for note in notes:
        e = words_of(network, note.words)
        if settings.section_types:
            e = [
                word + network.embedding.sections.weight[kind]
                for word, kind in zip(e, note.sections, strict=True)
            ]
        forward, backward, h = bigru(network.encoder, e)  # Equation 1
        h = [state + word for state, word in zip(h, e, strict=True)] if settings.shortcut else h
        v = [attention(h, c) for c in vectors]  # Equation 2
        if settings.sentence_level:
            starts = list(np.flatnonzero(note.opens_sentence))
            bounds = zip(starts, [*starts[1:], len(e)], strict=True)
            sentences = [
                network.sentence_projection.weight @ torch.cat([forward[end - 1], backward[start]])
                for start, end in bounds
            ]  # 3
            h_sentences = bigru(network.sentence_gru, sentences)[2]
            v = [
                torch.maximum(v_word, attention(h_sentences, c)) for v_word, c in zip(v, vectors, strict=True)
            ]  # 4
        biases = network.bias if settings.bias != "none" else [0] * len(v)
        logits.append(
            [
                c @ torch.nn.functional.leaky_relu(network.projection.weight @ v_l, network.settings.leak) + b
                for c, v_l, b in zip(vectors, v, biases, strict=True)
            ]
        )  # 8
    return logits, mean_cross_entropy(logits) + settings.gate_penalty * penalty  # Equation 9
