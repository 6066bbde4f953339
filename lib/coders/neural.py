"""A network as a coder: built from settings, trained, and asked for scores."""

from collections.abc import Sequence
from functools import cached_property
from pathlib import Path

import numpy as np
import torch

from data_prep.corpus import Corpus
from data_prep.text.preprocessor import PADDING, UNKNOWN, EncodedNote
from data_prep.text.vectors import starting_vectors, vectors_for
from lib.coders.base import Coder, TokenWeights, Weights
from lib.coders.graphs import graphs_for
from lib.models.build import build_network
from lib.models.inputs import LabelSpace, Reading
from lib.models.label_vectors import LabelVectors
from lib.models.shared import SHARED_VECTORS
from lib.training.batches import collate, lengths_of, scoring_batches
from lib.training.criteria import dev_score
from lib.training.hardware import best_device
from lib.training.loop import Epoch, Trainer, diverged
from lib.training.scoring import all_label_vectors, score

TITLE_TOKENS = 32
GRAPH = "graphs."


class NeuralCoder(Coder):
    def label_space(self, graphs: Weights) -> LabelSpace:
        (counts, parents), levels = self.labels.hierarchy(), self.settings.levels
        descriptions = np.full((len(self.labels.codes), TITLE_TOKENS), PADDING)
        descriptions[:, 0] = UNKNOWN
        for row, title in zip(descriptions, self.labels.titles, strict=True):
            words = self.preprocessor.word_ids(self.preprocessor.tokenise(title).words)
            known = words[words != UNKNOWN][:TITLE_TOKENS]
            row[: len(known)] = known
        return LabelSpace(self.labels.documents, counts[:levels], parents[: levels - 1], descriptions, graphs)

    def build(self, vectors: np.ndarray, graphs: Weights) -> None:
        torch.manual_seed(self.settings.seed)
        section_types = len(self.preprocessor.types.headings)
        self.network = build_network(
            self.settings, self.label_space(graphs), torch.tensor(vectors), section_types
        )
        self.network.to(best_device())

    def fit(
        self,
        corpus: Corpus,
        training: Sequence[EncodedNote],
        dev: Sequence[EncodedNote],
        checkpoint: Path | None,
    ) -> list[Epoch]:
        settings, targets = self.settings, self.labels.targets(corpus.split("train"))
        vectors = vectors_for(corpus, self.preprocessor, settings.vector_width, settings.vector_epochs)
        self.build(
            starting_vectors(vectors, settings.vector_norm, settings.centre_vectors),
            graphs_for(settings, self.labels, targets),
        )
        gold = self.labels.gold(corpus.split("dev"))

        trainer = Trainer(self.network, settings, training, targets)

        def on_dev() -> float:
            scores = score(self.network, dev, all_label_vectors(self.network))
            # The loss is taken before each step, so it can't show that the last step was too large.
            if not np.isfinite(scores).all():
                raise diverged(settings, "scores", len(trainer.history) + 1)
            return dev_score(settings.stop_on, scores, gold)

        return trainer.fit(on_dev, checkpoint)

    @property
    def device(self) -> torch.device:
        return self.network.device

    def fits_vocabulary(self) -> bool:
        return len(self.network.table) == len(self.preprocessor.words)

    @cached_property
    def _label_vectors(self) -> LabelVectors:
        return all_label_vectors(self.network)

    def score_notes(self, notes: Sequence[EncodedNote], precision: str = "float32") -> np.ndarray:
        return score(self.network, notes, self._label_vectors, precision)

    @torch.no_grad()
    def token_weights(self, notes: Sequence[EncodedNote], columns: Sequence[np.ndarray]) -> TokenWeights:
        network, every = self.network.eval(), self._label_vectors
        for batch in scoring_batches(lengths_of(notes)):
            states, lengths = network.read(collate([notes[place] for place in batch], network.device))[0]
            for row, place in enumerate(batch.tolist()):
                selection = network.select(columns[place])
                vectors = LabelVectors(every.queries[selection.nodes[0]], every.weights[selection.nodes[0]])
                reading = Reading(states[row, None], lengths[row, None])
                yield place, network.explain(reading, selection, vectors).cpu().numpy()

    def sizes(self) -> dict[str, int]:
        nodes = sum(map(len, self.network.labels.counts))
        heads = {"hyperbolic": 2 * nodes, "shared": SHARED_VECTORS}.get(
            self.settings.output, self.settings.heads * nodes
        )
        return {
            "heads": heads,
            "parameters": sum(each.numel() for each in self.network.parameters() if each.requires_grad),
        }

    def weights(self) -> Weights:
        graphs = {GRAPH + name: each for name, each in self.network.labels.graphs.items()}
        return graphs | {
            name: each.cpu().contiguous().numpy() for name, each in self.network.state_dict().items()
        }

    def restore(self, weights: Weights) -> None:
        graphs = {name.removeprefix(GRAPH): each for name, each in weights.items() if name.startswith(GRAPH)}
        self.build(weights["embedding.words.weight"], graphs)
        self.network.load_state_dict(
            {name: torch.tensor(weights[name]) for name in self.network.state_dict()}
        )
