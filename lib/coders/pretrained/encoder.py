"""A Hugging Face encoder and its tokeniser, loaded from a folder."""

from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.utils.checkpoint import checkpoint

from data_prep.errors import UserError
from lib.coders.pretrained.hub import Files
from lib.nn.inputs import is_padding, rounded_up
from lib.nn.kernels.products import fast_linear_layers

PIECES_AT_ONCE = 2048  # On a CPU, so that a layer's numbers stay near the processor.
PIECES_KEPT = 8192  # In training, the layers of any more are worked out again in the backward pass, not kept.
SAFELY: dict[str, Any] = {"local_files_only": True, "trust_remote_code": False}


class Encoder(nn.Module):
    """Called with (S, T) pieces and their (S,) lengths, it gives (S, T, `width`) states."""

    def __init__(self, files: Files, segment: int) -> None:
        from transformers import AutoModel, AutoTokenizer, logging

        super().__init__()
        logging.set_verbosity_error()  # It would list the weights of a pretraining head, which we do not use.
        logging.disable_progress_bar()
        try:
            self.tokeniser: Any = AutoTokenizer.from_pretrained(files.folder, **SAFELY)
            # Named here, because a model's own settings could name code on the hub in its place.
            self.network, loading = AutoModel.from_pretrained(
                files.folder, attn_implementation="eager", dtype="float32", output_loading_info=True, **SAFELY
            )
        except Exception as error:  # Each kind of file fails in a way of its own.
            cause = str(error).strip().partition("\n")[0]
            raise UserError(
                f"{files.name} is not an encoder that transformers can load without running its code: {cause}"
            ) from error
        self._check(files.name, loading["missing_keys"], segment)
        self.width: int = self.network.config.hidden_size

    @torch.no_grad()
    def _check(self, name: str, missing: set[str], segment: int) -> None:
        """transformers makes up weights and vocabularies that it does not find, and the result would be noise."""
        if any("pooler" not in weight for weight in missing):
            raise UserError(f"Some of the weights of {name} are missing from its files.")
        if not self.tokeniser.is_fast or len(self.tokeniser) <= len(self.tokeniser.all_special_ids):
            raise UserError(
                f"{name} has no vocabulary that maps pieces to characters, such as tokenizer.json."
            )
        if self.network.config.is_encoder_decoder:
            raise UserError(
                f"{name} is made to write text. Choose an encoder, such as one of the BERT family."
            )
        try:
            self.network(torch.full((1, segment), len(self.tokeniser) - 1))
        except (RuntimeError, IndexError) as error:
            raise UserError(
                f"{name} can't read {segment} pieces at a time. Try a smaller segment."
            ) from error

    def forward(self, pieces: Tensor, lengths: np.ndarray) -> Tensor:
        size = max(1, (PIECES_AT_ONCE if pieces.is_cpu else PIECES_KEPT) // pieces.shape[1])
        states = []
        for first in range(0, len(pieces), size):
            part = pieces[first : first + size], lengths[first : first + size]
            if torch.is_grad_enabled() and first * pieces.shape[1] >= PIECES_KEPT:
                states.append(checkpoint(self._states, *part, use_reentrant=False))
            else:
                states.append(self._states(*part))
        return torch.cat(states)

    def _states(self, pieces: Tensor, lengths: np.ndarray) -> Tensor:
        used = pieces[:, : rounded_up(lengths.max(), 8)]
        with fast_linear_layers():
            states = self.network(used, attention_mask=~is_padding(used, lengths)).last_hidden_state
        return nn.functional.pad(states, (0, 0, 0, pieces.shape[1] - used.shape[1]))
