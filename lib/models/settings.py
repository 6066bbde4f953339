"""What a network is made of. An ablation changes a field here and nothing else."""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True, kw_only=True)
class ModelSettings:
    """The parts of a network and its loss.

    Attributes:
        vector_width: Width of the word vectors.
        freeze_vectors: Do not train the word vectors.
        embedding_dropout: Dropout on word vectors.
        section_dropout: Dropout on section type vectors.
        encoder: What reads the note. `convolution` takes the strongest of its views and `concatenated`
            keeps them all; `residual` is MultiResCNN's and `dense` is MSATT-KG's.
        kernels: Convolution widths: one for each view, or for each layer of `dense`.
        width: Filters, or recurrent units in each direction.
        filters: If not 0, `convolution` has only this many filters. Its states stay `width` wide, so that the
            shortcut still carries whole word vectors.
        state_dropout: Dropout in recurrent and residual encoders.
        shortcut: Add each encoder's input to its output.
        sentence_level: Attend to sentences as well as words.
        label_vectors: `separate` learns a query and an output weight per code; `tied` uses one vector
            for both; `reconciled` builds that vector from the code's title; `mean` adds the title's mean
            word vector to it; `tree` makes the queries with a graph network over the hierarchy.
        attention_width: If not 0, queries meet tanh(W h) of this width in place of the states, as in LAAT.
        output: `attention` is the shared block. The others are JointLAAT's, HyperCore's and ISD's.
        equations: DiscNet as its paper has `described` it, or as its code was `released`.
        pull: Pull gold codes' output `weights` (DR-CAML) or `queries` (MVC-RLDA) towards their titles.
        pull_strength: That regulariser's λ.
        length_term: Add a learned function of the note's length to each logit, as in MVC-LDA.
        gate: `learned`, or `open` to hold every gate at 1.
        gate_penalty: DiscNet's λ.
        tau: DiscNet's τ.
        scale_to_corpus: Scale τ and λ, which were chosen for MIMIC-III, to the size of the corpus.
        output_projection: Pass pooled vectors through a linear layer and a ReLU.
        leak: That ReLU's slope below zero.
        identity_start: Start square projections as the identity, and what is added to them near zero.
        heads: Attention heads for each code.
        levels: Levels of the hierarchy that have heads: 1 is the codes alone, 3 reaches grandparents.
        random_ontology: Shuffle which node lies under which.
        ancestor_weight: Falis's w_h. At 0 the ancestors' outputs are not supervised.
        class_weight_power: Falis's α. At 0 all classes weigh the same.
        bias: Each code's output bias: `none`, starting at `zero`, or at the code's `prior` log-odds.
    """

    vector_width: int = 100
    freeze_vectors: bool = False
    embedding_dropout: float = 0.0
    section_dropout: float = 0.5
    encoder: Literal["convolution", "concatenated", "residual", "dense", "gru", "lstm"] = "convolution"
    kernels: tuple[int, ...] = (10,)
    width: int = 100
    filters: int = 0
    state_dropout: float = 0.0
    shortcut: bool = False
    sentence_level: bool = False
    label_vectors: Literal["separate", "tied", "reconciled", "mean", "tree"] = "separate"
    attention_width: int = 0
    output: Literal["attention", "joint", "hyperbolic", "shared"] = "attention"
    equations: Literal["described", "released"] = "described"
    pull: Literal["nothing", "weights", "queries"] = "nothing"
    pull_strength: float = 0.0
    length_term: bool = False
    gate: Literal["learned", "open"] = "learned"
    gate_penalty: float = 0.0
    tau: float = 1000.0
    scale_to_corpus: bool = False
    output_projection: bool = False
    leak: float = 0.0
    identity_start: bool = False
    heads: int = 1
    levels: int = 1
    random_ontology: bool = False
    ancestor_weight: float = 0.0
    class_weight_power: float = 0.0
    bias: Literal["none", "zero", "prior"] = "zero"

    @property
    def state_width(self) -> int:
        """The width of what the encoder gives for each token."""
        views = len(self.kernels)
        return self.width * {"lstm": 2, "concatenated": views, "residual": views}.get(self.encoder, 1)

    @property
    def query_width(self) -> int:
        return self.attention_width or self.state_width
