"""A network as a coder: built from settings, trained, and asked for scores and for where it looked."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import torch
from scipy.sparse import csr_array
from torch import Tensor, nn

from data_prep.corpus import Corpus
from data_prep.text.preprocessor import PADDING, UNKNOWN, Preprocessor
from data_prep.text.vectors import starting_vectors, vectors_for
from lib.coders.base import Coder, Encoded, Fitted, TokenWeights, Weights
from lib.coders.labels import Labels
from lib.models.base import Model
from lib.nn.attention import attention_weights
from lib.nn.inputs import Codes, LabelSpace, Notes
from lib.training.batches import collate, lengths_of, scoring_batches
from lib.training.criteria import dev_score
from lib.training.hardware import best_device
from lib.training.loop import Trainer, diverged
from lib.training.scoring import score

TITLE_TOKENS = 32
GRAPH, WORD_VECTORS = "graphs.", "embedding.words.weight"
Vectors = np.ndarray | nn.Module  # (vocabulary, width) word vectors, or a module that takes their place.


class NeuralCoder(Coder):
    def __init__(self, settings: Any, labels: Labels, preprocessor: Preprocessor, model: type[Model]) -> None:
        super().__init__(settings, labels, preprocessor)
        self.model = model

    def label_space(self) -> LabelSpace:
        titles = np.full((len(self.labels.codes), TITLE_TOKENS), PADDING)
        titles[:, 0] = UNKNOWN
        for row, title in zip(titles, self.labels.titles, strict=True):
            words = self.preprocessor.word_ids(self.preprocessor.tokenise(title).words)
            known = words[words != UNKNOWN][:TITLE_TOKENS]
            row[: len(known)] = known
        return LabelSpace(self.labels.documents, *self.labels.hierarchy(), titles, self.labels.nodes)

    # What a network reads. A pretrained encoder changes these four.

    def starting_vectors(self, corpus: Corpus) -> Vectors:
        settings = self.settings
        vectors = vectors_for(corpus, self.preprocessor, settings.vector_width, settings.vector_epochs)
        return starting_vectors(vectors, settings.vector_norm, settings.centre_vectors)

    def stored_vectors(self, weights: Weights) -> Vectors:
        return weights[WORD_VECTORS]

    def graphs(self, labels: LabelSpace, targets: csr_array) -> Mapping[str, np.ndarray]:
        return self.model.graphs(labels, targets)

    def network_inputs(self, notes: Encoded) -> Encoded:
        return notes

    def new_network(self, vectors: Vectors, labels: LabelSpace) -> Model:
        torch.manual_seed(self.settings.seed)
        start = torch.tensor(vectors) if isinstance(vectors, np.ndarray) else vectors
        return self.model(self.settings, labels, start, len(self.preprocessor.types.headings))

    def build(self, vectors: Vectors, labels: LabelSpace, graphs: Mapping[str, np.ndarray]) -> None:
        self.network = self.new_network(vectors, replace(labels, graphs=graphs)).to(best_device())

    def untrained(self) -> Model:
        """The network as it started. The same seed gives the same weights, which do not depend on the vectors."""
        return self.new_network(self.stored_vectors(self.weights()), self.network.labels)

    def fit(self, corpus: Corpus, training: Encoded, dev: Encoded, checkpoint: Path | None) -> Fitted:
        settings, labels = self.settings, self.label_space()
        targets, gold = self.labels.targets(corpus.split("train")), self.labels.gold(corpus.split("dev"))
        self.build(self.starting_vectors(corpus), labels, self.graphs(labels, targets))
        trainer = Trainer(self.network, self.network_inputs(training), targets)

        def on_dev() -> float:
            scores = self.score_notes(dev)
            # The loss is taken before each step, so it can't show that the last step was too large.
            if not np.isfinite(scores).all():
                raise diverged(settings, "scores", len(trainer.history) + 1)
            return dev_score(settings.stop_on, scores, gold)

        return Fitted(trainer.fit(on_dev, checkpoint))

    @property
    def device(self) -> torch.device:
        return self.network.device

    def fits_vocabulary(self) -> bool:
        return len(self.network.table) == len(self.preprocessor.words)

    def score_notes(self, notes: Encoded, precision: str = "float32") -> np.ndarray:
        return score(self.network, self.network_inputs(notes), precision)

    def token_weights(self, notes: Encoded, columns: Sequence[np.ndarray]) -> TokenWeights:
        """A code's attention, as the mean of its heads; or for a model that does not call `attend`, saliency."""
        network, notes = self.network.eval(), self.network_inputs(notes)
        for batch in scoring_batches(lengths_of(notes)):
            collated = collate([notes[place] for place in batch], self.device)
            codes = Codes(
                network.labels, self.device, np.unique(np.concatenate([columns[place] for place in batch]))
            )
            wanted = [np.searchsorted(codes.chosen, columns[place]) for place in batch]
            weights = self._attention(collated, codes, wanted) or self._saliency(collated, codes, wanted)
            for place, length, own in zip(batch.tolist(), collated.lengths, weights, strict=True):
                yield place, own[..., :length].cpu().numpy()

    @torch.no_grad()
    def _attention(self, notes: Notes, codes: Codes, wanted: list[np.ndarray]) -> list[Tensor]:
        """For each note, (levels, its wanted codes, N) weights."""
        levels, found = self.network.attention(notes, codes), []
        for row, own in enumerate(wanted if levels else ()):
            by_level = []
            for queries, keys in levels:
                weights = attention_weights(
                    queries[row, own].flatten(0, 1), keys[row, None], notes.lengths[row, None]
                )
                by_level.append(weights[0].unflatten(0, (len(own), -1)).mean(dim=1))
            found.append(torch.stack(by_level))
        return found

    def _saliency(self, notes: Notes, codes: Codes, wanted: list[np.ndarray]) -> list[Tensor]:
        """Gradient × input: how much of a logit each word's vector accounts for, to first order."""
        embedded = self.network.embedding(notes).detach().requires_grad_()
        # cuDNN has no gradient for a recurrent layer outside training.
        with (
            self.network.embedding.register_forward_hook(lambda *_: embedded),
            torch.backends.cudnn.flags(False),
        ):
            logits = self.network.outputs(notes, codes)[0]
        found = []
        for turn in range(max(map(len, wanted))):  # Each note's first code at once, then each one's second.
            chosen = logits[torch.arange(len(wanted)), [own[turn % len(own)] for own in wanted]]
            (gradient,) = torch.autograd.grad(
                chosen.sum(), embedded, retain_graph=True, materialize_grads=True
            )
            found.append((gradient * embedded.detach()).sum(dim=-1).clamp(min=0))
        return [rows[None, : len(own)] for rows, own in zip(torch.stack(found, dim=1), wanted, strict=True)]

    def sizes(self) -> dict[str, int]:
        learned = sum(weight.numel() for weight in self.network.parameters() if weight.requires_grad)
        return {"heads": self.network.count_heads(), "parameters": learned}

    def weights(self) -> Weights:
        graphs = {GRAPH + name: array for name, array in self.network.labels.graphs.items()}
        return graphs | {
            name: weight.cpu().contiguous().numpy() for name, weight in self.network.state_dict().items()
        }

    def restore(self, weights: Weights) -> None:
        graphs = {name.removeprefix(GRAPH): weights[name] for name in weights if name.startswith(GRAPH)}
        self.build(self.stored_vectors(weights), self.label_space(), graphs)
        self.network.load_state_dict(
            {name: torch.tensor(weights[name]) for name in self.network.state_dict()}
        )
