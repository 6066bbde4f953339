"""Literal transcriptions of the baselines, and of DiscNet as released. The book states the same equations."""

import numpy as np
import torch

from tests.literal import (
    attention,
    bigru,
    caml,
    convolution,
    mean_cross_entropy,
    multi_view,
    title_means,
    words_of,
)
from tests.support import TARGETS


def convolve(view, vectors):
    return [convolution(view, vectors, t) for t in range(len(vectors))]


def normalised(norm, vectors):
    return [
        (x - norm.running_mean) / (norm.running_var + 1e-5).sqrt() * norm.weight + norm.bias for x in vectors
    ]


def unit(vector):
    return vector / vector.norm()


def shared_block(network, states, queries=None, keys=None):
    queries = network.queries if queries is None else queries
    return [
        w @ attention(states, u, keys) + b
        for u, w, b in zip(queries, network.weights, network.bias, strict=True)
    ]


def pull_target(network, code):
    words = words_of(network, network.labels.titles[code], getattr(network, "title_table", None))
    return network.pull.output(torch.stack(convolve(network.pull.convolution, words)).tanh().amax(0))


def over_gold(penalty):
    return sum(penalty(code) for note in TARGETS for code in np.flatnonzero(note)) / len(TARGETS)


def dr_caml(network, notes):
    logits, loss = caml(network, notes)
    squared = over_gold(lambda code: ((network.weights[code] - pull_target(network, code)) ** 2).sum())
    return logits, loss + network.settings.pull_strength / network.settings.width * squared


def mvc(network, notes):
    logits = [
        [
            logit + torch.sigmoid(a * len(note.words) / 10_000 + c)
            for logit, a, c in zip(row, *network.length_term, strict=True)
        ]
        for note, row in zip(notes, caml(network, notes)[0], strict=True)
    ]
    return logits, mean_cross_entropy(logits)


def mvc_rlda(network, notes):
    logits, loss = mvc(network, notes)
    distance = over_gold(lambda code: (network.queries[code] - pull_target(network, code).sigmoid()).norm())
    return logits, loss + network.settings.pull_strength * distance


def multirescnn(network, notes):
    def block(layers, vectors):
        return normalised(layers[1], convolve(layers[0], vectors))

    logits = []
    for note in notes:
        views = []
        for view in network.encoder.views:
            a = list(map(torch.tanh, convolve(view.first, words_of(network, note.words))))
            b = block(view.outer, list(map(torch.tanh, block(view.inner, a))))
            views.append([torch.tanh(x + s) for x, s in zip(b, block(view.skip, a), strict=True)])
        logits.append(shared_block(network, list(map(torch.cat, zip(*views, strict=True)))))
    return logits, mean_cross_entropy(logits)


def bilstm(network, note):
    def run(weights, inputs):
        w_i, w_h, b_i, b_h = weights
        h = c = torch.zeros(w_h.shape[1], dtype=torch.float64)
        for x in inputs:
            i, f, g, o = (w_i @ x + b_i + w_h @ h + b_h).chunk(4)
            c = f.sigmoid() * c + i.sigmoid() * g.tanh()
            yield (h := o.sigmoid() * c.tanh())

    (forward, backward), words = network.encoder.cell.all_weights, words_of(network, note.words)
    return list(map(torch.cat, zip(run(forward, words), list(run(backward, words[::-1]))[::-1], strict=True)))


def laat(network, notes):
    states = [bilstm(network, note) for note in notes]
    logits = [
        shared_block(network, h, keys=[torch.tanh(network.to_key.weight @ x) for x in h]) for h in states
    ]
    return logits, mean_cross_entropy(logits)


def jointlaat(network, notes):
    logits, parent_logits = [], []
    for note, own in zip(notes, laat(network, notes)[0], strict=True):
        h = bilstm(network, note)
        keys = [torch.tanh(network.to_parent_key.weight @ x) for x in h]
        heads = zip(network.parent_queries, network.parent_weights, network.parent_bias, strict=True)
        parent_logits.append(torch.stack([w @ attention(h, u, keys) + b for u, w, b in heads]))
        s = torch.sigmoid(network.summarise.weight @ parent_logits[-1].sigmoid())
        logits.append([logit + w @ s for logit, w in zip(own, network.from_summary.weight, strict=True)])
    parent_gold = [
        [note[network.labels.parents[0] == parent].any() for parent in range(4)] for note in TARGETS
    ]
    return logits, (4 * mean_cross_entropy(parent_logits, parent_gold) + 7 * mean_cross_entropy(logits)) / 11


def hypercore(network, notes):
    counts = TARGETS.T @ TARGETS
    np.fill_diagonal(counts, 1)
    scale = np.diag(counts.sum(1) ** -0.5)
    graph = g = torch.stack(title_means(network)) @ network.to_query.weight.T
    for layer in network.layers:
        graph = torch.relu(torch.tensor(scale @ counts @ scale) @ graph @ layer.weight.T)
    logits = []
    for note in notes:
        h = multi_view(network, words_of(network, note.words))
        row = shared_block(network, h, graph)
        for code, theta in enumerate(network.points):
            c = attention(h, g[code])
            m = network.radius(c).sigmoid() * unit(network.direction(c))
            distance = torch.acosh(
                1 + 2 * (m - theta).norm() ** 2 / ((1 - m.norm() ** 2) * (1 - theta.norm() ** 2))
            )
            row[code] = row[code] + 0.2 * network.distance_weights[code] * distance
        logits.append(row)
    return logits, mean_cross_entropy(logits)


def msatt_kg(network, notes):
    parent = {
        (level, node): (level + 1, up)
        for level, ups in enumerate(network.labels.parents)
        for node, up in enumerate(ups)
    }
    g = {(0, code): mean for code, mean in enumerate(title_means(network))}
    zero = 0 * g[0, 0]

    def children_mean(node):
        children = [g[child] for child, up in parent.items() if up == node]
        return sum(children) / len(children) if children else zero

    for node in sorted(set(parent.values())):
        g[node] = children_mean(node)
    for layer in network.tree.layers:
        w, w_p, w_c = layer.weight.chunk(3, dim=1)
        g = {
            node: torch.relu(
                w @ g[node] + w_p @ g.get(parent.get(node), zero) + w_c @ children_mean(node) + layer.bias
            )
            for node in g
        }
    logits = []
    for note in notes:
        scales = [convolve(network.encoder.first, words_of(network, note.words))]
        for layer in network.encoder.layers:
            joined = list(map(torch.cat, zip(*scales, strict=True)))
            scales.append(list(map(torch.relu, normalised(layer[1], convolve(layer[0], joined)))))
        tokens = list(map(torch.stack, zip(*scales, strict=True)))
        h = [network.encoder.choose(x.sum(1)).softmax(0) @ x for x in tokens]
        logits.append(
            shared_block(network, h, [network.tree.to_query.weight @ g[0, code] for code in range(7)])
        )
    return logits, mean_cross_entropy(logits)


def isd_states(network, words):
    views = [convolve(view, words_of(network, words)) for view in network.encoder.views]
    return torch.stack(list(map(torch.cat, zip(*views, strict=True)))).tanh()


def isd_decode(network, vectors, h):
    for layer in network.decoder:
        vectors = layer(vectors, h)
    return vectors


def isd_shared(network, words):
    h = isd_states(network, words)
    pooled = [
        attention(network.to_value(h), q / len(q) ** 0.5, network.to_key(h)) for q in network.shared_queries
    ]
    return isd_decode(network, torch.stack(pooled), h)


def isd_logits(network, shared):
    return [(shared @ e).max() + b for e, b in zip(network.vectors, network.bias, strict=True)]


def isd_completion(network, notes, sets, answers, head):
    e = network.vectors
    firsts = [
        isd_decode(network, e[codes], isd_states(network, note.words))[0]
        for note, codes in zip(notes, sets, strict=True)
    ]
    return -sum(
        (e @ head(first)).log_softmax(0)[answer] for first, answer in zip(firsts, answers, strict=True)
    ) / len(notes)


def released_discnet(network, notes):
    module, k = network.reconciled, network.labels.counts[0]
    q, w, reward = [], [], 0
    for title, u, count in zip(network.labels.titles, module.own, k, strict=True):
        forward, backward, _ = bigru(module.title_gru, words_of(network, title, module.own_table))
        c = module.title_gru.projection(torch.cat([forward[-1], backward[0]]))
        gamma = torch.sigmoid(module.gate[2](torch.relu(module.gate[0](torch.cat([c, u])))))
        z = module.norm(gamma * c + unit(u))
        q.append(torch.tanh(module.mix(z)))
        w.append(torch.tanh(module.output_mix(z)))
        reward += (
            ((max(k) - count) / (max(k) - min(k))) ** network.settings.tau
            * gamma.norm() ** 2
            / (len(k) * len(u))
        )
    logits = []
    for note in notes:
        sections = [unit(network.embedding.sections.weight[kind]) for kind in note.sections]
        e = [word + section for word, section in zip(words_of(network, note.words), sections, strict=True)]
        forward, backward, h = bigru(network.encoder, e)
        starts, x = list(np.flatnonzero(note.opens_sentence)), []
        for start, end in zip(starts, [*starts[1:], len(e)], strict=True):
            b = network.sentence_projection(torch.cat([forward[end - 1], backward[start]]))
            x.append(torch.relu(attention(q, b) + torch.stack(e[start:end]).amax(0)))
        h_sentences = bigru(network.sentence_gru, x)[2]
        v = [
            torch.relu(network.projection(torch.maximum(attention(h, query), attention(h_sentences, query))))
            for query in q
        ]
        logits.append([w_l @ v_l + b for w_l, v_l, b in zip(w, v, network.bias, strict=True)])
    return logits, mean_cross_entropy(logits) - network.settings.gate_penalty * reward
