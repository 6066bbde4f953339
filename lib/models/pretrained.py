"""What a network needs in order to read through a pretrained encoder, in place of word vectors."""

from typing import Annotated, Literal

from torch import nn

from lib.models.base import Model
from lib.models.settings import ModelSettings
from lib.nn.segments import Segments
from lib.settings import Limits, Positive

FOR_WORD_VECTORS = (
    *("vector_width", "vector_epochs", "vector_norm", "centre_vectors", "freeze_vectors"),
    *("lemmas", "section_types", "shuffle", "width", "shortcut"),
)


class PretrainedSettings(ModelSettings):
    """
    Attributes:
        pretrained: The encoder's name on the Hugging Face hub, or its folder. By default it suits the language.
        revision: The encoder's commit on the hub, or a hash of its folder. Training fills it in.
        frozen: Leave the encoder as it is, and train only what comes after it. This is the default on a CPU.
        encoder_rate: Adam's rate for an encoder that is not frozen.
        segment: How many pieces the encoder reads at a time.
        markers: What gets the encoder's start and end markers: the whole `note`, or each `segment`.
    """

    pretrained: str = ""
    revision: str = ""
    frozen: bool = False
    encoder_rate: Positive = 5e-5
    segment: Annotated[int, Limits(ge=8)] = 128
    markers: Literal["note", "segment"] = "note"

    def idle(self) -> dict[str, str]:
        idle = super().idle() | dict.fromkeys(FOR_WORD_VECTORS, "a model with word vectors")
        return idle | ({"encoder_rate": "frozen=false"} if self.frozen else {})


class PretrainedModel(Model):
    """Its tokens are the encoder's pieces of words, and `self.embedding(notes)` gives the encoder's states of them.

    Attributes:
        labels: `labels.graphs["titles"]` is each code's title as the encoder reads it, a vector of length 1.
    """

    Settings = PretrainedSettings
    embedding: Segments
    on_cpu = {"frozen": True}

    def rate_groups(self) -> list[tuple[list[nn.Parameter], float]]:
        """An encoder forgets what it knows at the rates that suit new weights, so it has a rate of its own."""
        encoder = list(self.embedding.parameters())
        groups, of_encoder = [], set(encoder)
        for weights, share in super().rate_groups():
            groups.append(([weight for weight in weights if weight not in of_encoder], share))
        return [*groups, (encoder, self.settings.encoder_rate / self.settings.learning_rate)]
