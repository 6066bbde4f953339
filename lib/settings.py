"""One frozen dataclass that says everything about a run."""

from collections.abc import Mapping
from dataclasses import dataclass, fields, replace
from math import isfinite
from typing import Any, Literal, get_args, get_origin

from data_prep.errors import UserError, check_choice
from data_prep.text.preprocessor import TextSettings
from lib.models.settings import ModelSettings

Criterion = Literal["map", "micro_f1", "macro_f1", "precision_at_8", "precision_at_8_and_15"]
Part = Literal[
    "nothing", "spans", "phrases", "titles", "unseen", "spelling", "translations", "abbreviations", "siblings",
    "tagger", "context", "rivals",
]  # fmt: skip


@dataclass(frozen=True, kw_only=True)
class Settings(TextSettings, ModelSettings):
    """Text and model settings, and how the model is trained.

    Attributes:
        model: The model's name.
        recipe: The recipe that the other fields started from.
        seed: Seeds the weights, the order of batches, dropout and sampling.
        max_tokens: A note is cut after this many tokens.
        vector_epochs: Passes of word2vec.
        vector_norm: Length of each word vector at the start.
        centre_vectors: Subtract the mean word vector first.
        learning_rate: Adam's rate.
        shared_rate: The share of that rate for layers that all codes and words share. The tables
            with a row for each word, code or section type always get the whole rate.
        schedule: How the rate changes: not at all, or as in DiscNet's released code, LAAT or ISD.
        clip_norm: The most that the gradient's norm may be; 0 for no limit.
        shuffle: The chance of reordering a training note's sections, and each section's sentences.
        batch_size: Notes in a step.
        epochs: The most passes over the training notes.
        patience: Stop after this many epochs without a better dev score.
        stop_on: That dev score. `macro_f1` is Falis's: harmonic, over codes with more than five
            training notes. Both F1 criteria use a threshold of 0.5.
        sampled_labels: About how many codes each training step scores; 0 for all.
        precision: Of training steps. Stored scores are always computed in float32.
        leave_out: One part that `evidence` goes without. With `spans`, it guesses the evidence from titles
            and codes, as it does where coders marked none.
        learn_from_dev: `evidence` learns from dev too. Its dev scores are then cross-validated.
    """

    model: str
    recipe: Literal["paper", "small"] = "paper"
    seed: int = 0
    max_tokens: int = 2500
    vector_epochs: int = 5
    vector_norm: float = 1.0
    centre_vectors: bool = False
    learning_rate: float = 5e-4
    shared_rate: float = 1.0
    schedule: Literal["constant", "steps", "plateau", "warm_up"] = "constant"
    clip_norm: float = 0.0
    shuffle: float = 0.0
    batch_size: int = 16
    epochs: int = 200
    patience: int = 10
    stop_on: Criterion = "map"
    sampled_labels: int = 0
    precision: Literal["float32", "bfloat16"] = "float32"
    leave_out: Part = "nothing"
    learn_from_dev: bool = False

    def __post_init__(self) -> None:
        for field in fields(self):
            object.__setattr__(self, field.name, _parse(field.name, field.type, getattr(self, field.name)))
        for broken, message in self._conflicts():
            if broken:
                raise UserError(message)

    def _conflicts(self) -> list[tuple[bool, str]]:
        sizes = (
            "vector_width",
            "width",
            "heads",
            "max_tokens",
            "vector_epochs",
            "batch_size",
            "epochs",
            "patience",
        )
        positive = (*sizes, "min_documents", "learning_rate", "vector_norm")
        dropouts = ("embedding_dropout", "section_dropout", "state_dropout")
        free = self.label_vectors in ("separate", "tied") and self.output == "attention"
        return [
            *((getattr(self, name) == 0, f"{name} must be above 0.") for name in positive),
            *((getattr(self, name) >= 1, f"{name} must be below 1.") for name in dropouts),
            (0 in self.kernels or not self.kernels, "kernels must be widths above 0, such as 6,8,10."),
            (not 1 <= self.levels <= 4, "levels must be from 1 to 4."),
            (
                self.filters > 0 and (self.encoder != "convolution" or self.filters > self.width),
                "filters needs encoder=convolution, and must not be above width.",
            ),
            (self.sentence_level and self.encoder != "gru", "sentence_level=true needs encoder=gru."),
            (self.sentence_level and self.tokens != "spacy", "sentence_level=true needs tokens=spacy."),
            (self.lemmas and self.tokens != "spacy", "lemmas=true needs tokens=spacy."),
            (
                self.heads > 1 and not free,
                "More than one head needs label_vectors=separate or tied, and output=attention.",
            ),
            (
                self.pull != "nothing" and self.label_vectors != "separate",
                "pull needs label_vectors=separate.",
            ),
            (
                self.attention_width > 0 and self.label_vectors not in ("separate", "tree"),
                "attention_width needs label_vectors=separate or tree.",
            ),
            (
                self.label_vectors == "reconciled" and self.state_width != self.width,
                "label_vectors=reconciled needs encoder=gru, convolution or dense.",
            ),
            (
                self.equations == "released"
                and (self.encoder, self.output, self.heads) != ("gru", "attention", 1),
                "equations=released is only for DiscNet.",
            ),
            (self.output == "joint" and self.levels != 2, "output=joint needs levels=2."),
            (
                self.output in ("hyperbolic", "shared") and (self.levels > 1 or self.attention_width > 0),
                f"output={self.output} needs levels=1 and attention_width=0.",
            ),
            (
                self.output == "shared" and (self.label_vectors != "tied" or self.sentence_level),
                "output=shared needs label_vectors=tied and sentence_level=false.",
            ),
            (self.shuffle > 0 and self.tokens != "spacy", "shuffle needs tokens=spacy."),
            (
                self.model != "evidence" and (self.learn_from_dev or self.leave_out != "nothing"),
                "leave_out and learn_from_dev are only for the model evidence.",
            ),
        ]

    def changed(self, changes: Mapping[str, object]) -> "Settings":
        """A copy with some fields changed. Values may be text, as typed after `--set`."""
        for name in changes:
            check_choice(name, [field.name for field in fields(self) if field.name != "model"], "setting")
        return replace(self, **changes)  # type: ignore[arg-type]


def _parse(name: str, kind: Any, value: Any) -> object:
    """The value as the field's own type, so that equal settings are stored and found as equal."""
    if get_origin(kind) is Literal:
        check_choice(value, get_args(kind), f"value of {name}")
        return value
    if get_origin(kind) is tuple:
        parts = value if isinstance(value, tuple | list) else str(value).strip("()[]").split(",")
        return tuple(_parse(name, int, part) for part in parts)
    if kind is bool:
        check_choice(str(value).lower(), ("true", "false"), f"value of {name}")
        return str(value).lower() == "true"
    try:
        parsed = kind(str(value))
        if kind is str or (isfinite(parsed) and parsed >= 0):
            return parsed
    except ValueError:
        pass
    raise UserError(f"{name} must be a {'whole ' * (kind is int)}number, 0 or more, not '{value}'.")
