"""ISD, in the style of Zhou et al. 2021. Its released code does not run, so we could not check it."""

import numpy as np
import torch
from scipy.optimize import linear_sum_assignment
from torch import Tensor, nn
from torch.nn import functional

from lib.models.base import Model, Output
from lib.models.settings import ModelSettings
from lib.nn.attention import attend
from lib.nn.inputs import STRIDE, Codes, Notes, is_padding, rounded_up, to_device
from lib.nn.layers import IDENTITY_START_GAIN, Convolution, fit_width, free_vectors, projection
from lib.nn.loss import cross_entropy
from lib.nn.titles import mean_vectors
from lib.settings import Dropout, Sizes

SHARED_VECTORS, DECODER_LAYERS, MOST_GOLD_CODES = 64, 2, 40
AUXILIARY_WEIGHT = 0.001


class IsdSettings(ModelSettings):
    """
    Attributes:
        kernels: How many tokens each view's convolution sees at once.
        state_dropout: Dropout in the Transformer layers.
    """

    kernels: Sizes = (5, 7, 9, 11)
    state_dropout: Dropout = 0.1


class ViewsSideBySide(nn.Module):
    def __init__(self, settings: IsdSettings) -> None:
        super().__init__()
        self.width, widths = settings.width * len(settings.kernels), (settings.vector_width, settings.width)
        self.views = nn.ModuleList(Convolution(*widths, kernel, settings.gain) for kernel in settings.kernels)

    def forward(self, embedded: Tensor, lengths: np.ndarray) -> Tensor:
        return torch.cat([view(embedded) for view in self.views], dim=-1).tanh()


def distillation(student: Tensor, teacher: Tensor) -> Tensor:
    """1 less the mean cosine of the best one-to-one matching of two sets of vectors."""
    cosines = functional.normalize(student, dim=1) @ functional.normalize(teacher, dim=1).T
    rows, columns = linear_sum_assignment(cosines.detach().float().nan_to_num().cpu().numpy(), maximize=True)
    return 1 - cosines[rows, columns].mean()


def padded(rows: list[np.ndarray], width: int, device: torch.device) -> Tensor:
    return to_device(np.stack([np.pad(row, (0, width - len(row))) for row in rows]), device)


class Isd(Model):
    """A few vectors, shared by all codes, stand for the note. In training, the gold codes' titles teach them."""

    name, label, colour, version = "isd", "ISD-style", "#8C6D31", 1
    Settings = IsdSettings
    paper = {
        "max_tokens": 4000,
        "embedding_dropout": 0.1,
        "width": 64,
        "learning_rate": 3e-4,
        "schedule": "warm_up",
        "clip_norm": 10,
        "batch_size": 32,
        "stop_on": "precision_at_8",
    }
    small = {"width": 16}
    trial = "faster layers"

    def make_encoder(self) -> nn.Module:
        return ViewsSideBySide(self.settings)

    def build(self) -> None:
        self.encoder = self.make_encoder()
        settings, width = self.settings, self.encoder.width
        self.vectors, self.bias = free_vectors(len(self.labels), width), self.starting_bias()
        self.vectors.data = fit_width(mean_vectors(self.labels.titles, self.table.detach()), width)
        self.shared_queries = nn.Parameter(torch.randn(SHARED_VECTORS, width))
        self.to_key, self.to_value = (projection(width, width, settings.identity_start) for _ in range(2))
        self.decoder = nn.ModuleList(
            nn.TransformerDecoderLayer(width, 1, 4 * width, settings.state_dropout, batch_first=True)
            for _ in range(DECODER_LAYERS)
        )
        self.recover, self.spot = (projection(width, width, settings.identity_start) for _ in range(2))
        for name, weight in self.decoder.named_parameters():
            if name.endswith(("out_proj.weight", "linear2.weight")):
                weight.data *= settings.gain
            elif name == f"{DECODER_LAYERS - 1}.norm3.weight" and settings.identity_start:
                weight.data *= IDENTITY_START_GAIN

    def decode(
        self, vectors: Tensor, states: Tensor, lengths: np.ndarray, unused: Tensor | None = None
    ) -> Tensor:
        for layer in self.decoder:
            vectors = layer(
                vectors,
                states,
                tgt_key_padding_mask=unused,
                memory_key_padding_mask=is_padding(states, lengths),
            )
        return vectors

    def scaled_queries(self) -> Tensor:
        return self.shared_queries / self.encoder.width**0.5

    def forward(self, notes: Notes, codes: Codes) -> Output:
        states = self.read(notes)
        keys, values = self.to_key(states), self.to_value(states)
        pooled = attend(self.scaled_queries(), values, notes.lengths, keys)
        shared = self.decode(pooled, states, notes.lengths)  # (B, 64, d), whatever the code
        best = (shared @ codes.of(self.vectors).T).max(dim=1)  # Each code takes the one that suits it best.
        return best.values + codes.of(self.bias), states, shared, best.indices

    def count_heads(self) -> int:
        return SHARED_VECTORS

    def attention(self, notes: Notes, codes: Codes) -> list[tuple[Tensor, Tensor]]:
        """The first attention of the shared vector that each code takes."""
        _, states, _, taken = self(notes, codes)
        return [(self.scaled_queries()[taken][:, :, None], self.to_key(states))]

    def titles_as_notes(self, notes: Notes, titles: list[np.ndarray]) -> Notes:
        """What the teacher reads: each note's gold titles, joined."""
        texts = [words[words > 0] for words in titles]
        lengths = np.array([max(1, len(text)) for text in texts])
        words = padded(texts, rounded_up(int(lengths.max()), STRIDE), self.device)
        return notes._replace(words=words, sections=0 * words, lengths=lengths)

    def complete(
        self,
        sets: list[np.ndarray],
        answers: list[int],
        head: nn.Module,
        vectors: Tensor,
        states: Tensor,
        lengths: np.ndarray,
    ) -> Tensor:
        """The cross-entropy of naming one code from the first of a set of code vectors."""
        sizes = np.array(list(map(len, sets)))
        inputs = functional.embedding(padded(sets, int(sizes.max()), self.device), vectors)
        decoded = self.decode(inputs, states, lengths, is_padding(inputs, sizes))
        return functional.cross_entropy(
            head(decoded[:, 0]) @ vectors.T, to_device(np.array(answers), self.device)
        )

    def completion(
        self,
        golds: list[np.ndarray],
        vectors: Tensor,
        states: Tensor,
        lengths: np.ndarray,
        random: np.random.Generator,
    ) -> Tensor:
        """The mean loss of recovering a corrupted gold code, and of spotting an added one."""
        coded = np.flatnonzero(list(map(len, golds)))
        if not len(coded):
            return vectors.new_zeros(())
        sets = [golds[note][:MOST_GOLD_CODES] for note in coded]
        reading = states.index_select(0, to_device(coded, self.device)), lengths[coded]
        wrong = random.integers(len(vectors), size=len(sets)).tolist()
        corrupted, extended = [], []
        for own, other in zip(sets, wrong, strict=True):
            first = random.choice([other, random.choice(own), own[0]], p=[0.5, 0.25, 0.25])
            corrupted.append(np.append(first, own[1:]))
            extended.append(np.append(own, other))
        recovered = self.complete(corrupted, [own[0] for own in sets], self.recover, vectors, *reading)
        return (recovered + self.complete(extended, wrong, self.spot, vectors, *reading)) / 2

    def loss(self, notes: Notes, gold: np.ndarray, codes: Codes) -> tuple[Tensor, Tensor]:
        random = np.random.default_rng(int(torch.randint(1 << 62, ())))
        golds, targets = (
            [random.permutation(np.flatnonzero(row)) for row in gold],
            to_device(gold, self.device),
        )
        logits, states, student, _ = self.outputs(notes, codes)
        titles = self.titles_as_notes(notes, [codes.titles[own] for own in golds])
        teacher_logits, _, teacher, _ = self.outputs(titles, codes)
        coding = (cross_entropy(logits, targets, codes) + cross_entropy(teacher_logits, targets, codes)) / 2
        completion = self.completion(golds, codes.of(self.vectors), states, notes.lengths, random)
        return coding + AUXILIARY_WEIGHT * (distillation(student[0], teacher[0]) + completion), logits
