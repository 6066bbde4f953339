"""The settings that every network has. A model's file adds its own."""

from typing import Literal

from data_prep.text.settings import TextSettings
from lib.settings import Amount, Count, Dropout, Positive, Settings, Size

Criterion = Literal["map", "micro_f1", "macro_f1", "precision_at_8", "precision_at_8_and_15"]


class ModelSettings(Settings, TextSettings):
    """A network's word vectors, its size, and how it is trained.

    Attributes:
        vector_width: Width of the word vectors.
        vector_epochs: Passes of word2vec.
        vector_norm: Length of each word vector at the start.
        centre_vectors: Subtract the mean word vector first.
        freeze_vectors: Do not train the word vectors.
        embedding_dropout: Dropout on word vectors.
        section_dropout: Dropout on section type vectors.
        width: Filters, or recurrent units in each direction.
        shortcut: Add each encoder's input to its output.
        identity_start: Start square projections as the identity, and what is added to them near zero.
        bias: Each code's output bias: `none`, starting at `zero`, or at the code's `prior` log-odds.
        learning_rate: Adam's rate.
        shared_rate: The share of that rate for layers that all codes and words share. The tables
            with a row for each word, code or section type always get the whole rate.
        schedule: How the rate changes: not at all, or as in DiscNet's released code, LAAT, ISD or PLM-ICD.
        clip_norm: The most that the gradient's norm may be; 0 for no limit.
        shuffle: The chance of reordering a training note's sections, and each section's sentences.
        batch_size: Notes in a step.
        epochs: The most passes over the training notes.
        patience: Stop after this many epochs without a better dev score.
        stop_on: That dev score. `macro_f1` is Falis's: harmonic, over codes with more than five
            training notes. Both F1 criteria use a threshold of 0.5.
        sampled_labels: About how many codes each training step scores; 0 for all.
        sampled_gradients: About how many of a note's scored codes send their gradient back through attention; 0 for
            all. They are drawn by its size, without bias. It saves time only on a CPU.
        averaging: If not 0, the weights that are scored and kept are a moving average over about this many epochs.
        precision: Of training steps. Stored scores are always computed in float32.
    """

    section_types: Count = 0
    vector_width: Size = 100
    vector_epochs: Size = 5
    vector_norm: Positive = 1.0
    centre_vectors: bool = False
    freeze_vectors: bool = False
    embedding_dropout: Dropout = 0.0
    section_dropout: Dropout = 0.5
    width: Size = 100
    shortcut: bool = False
    identity_start: bool = False
    bias: Literal["none", "zero", "prior"] = "zero"
    learning_rate: Positive = 5e-4
    shared_rate: Amount = 1.0
    schedule: Literal["constant", "steps", "plateau", "warm_up", "linear"] = "constant"
    clip_norm: Amount = 0.0
    shuffle: Amount = 0.0
    batch_size: Size = 16
    epochs: Size = 200
    patience: Size = 10
    stop_on: Criterion = "map"
    sampled_labels: Count = 0
    sampled_gradients: Count = 0
    averaging: Amount = 0.0
    precision: Literal["float32", "bfloat16"] = "float32"

    @property
    def gain(self) -> float:
        """With an identity start, a layer beside a shortcut begins by adding little to it."""
        return 0.1 if self.identity_start else 1.0

    def conflicts(self) -> dict[str, bool]:
        return {
            "lemmas=true needs tokens=spacy.": self.lemmas and self.tokens != "spacy",
            "shuffle needs tokens=spacy.": self.shuffle > 0 and self.tokens != "spacy",
        }

    def idle(self) -> dict[str, str]:
        of_sections = () if self.section_types else ("section_dropout", "other_headings", "truncation")
        return dict.fromkeys(of_sections, "section_types above 0")
