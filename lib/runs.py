"""A run: one trained coder in a folder, with everything needed to trust it and to predict from it."""

import platform
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict
from functools import cached_property
from importlib.metadata import distributions
from pathlib import Path
from typing import Any

import numpy as np
import torch
from safetensors import SafetensorError, safe_open
from safetensors.numpy import load_file, save_file

from data_prep.codes import system_of
from data_prep.corpus import Corpus, Document
from data_prep.errors import UserError
from data_prep.storage import (
    cache_folder,
    cached,
    checksum,
    checksums,
    digest,
    new_folder,
    read_json,
    write_json,
)
from data_prep.text.preprocessor import VERSION, Preprocessor
from lib.coders.base import Coder
from lib.coders.labels import Labels
from lib.formats import first
from lib.habits import DeniedFindings, denied_findings, pairs_coded_together
from lib.metrics.official import DEPTH, official_scores
from lib.metrics.report import full_report
from lib.metrics.thresholds import tune_threshold
from lib.recipes import (
    MODELS,
    ModelChoice,
    coder_for,
    current_name,
    model_class,
    settled,
    untrained_coder,
)
from lib.settings import Card, Settings
from lib.training.criteria import dev_score
from lib.training.hardware import arithmetic, device_name
from lib.training.loop import Epoch, diverged

FORMAT_VERSION = 2
PACKAGES = ("icdbook", "torch", "numpy", "scikit-learn", "gensim", "spacy")
# A model that has learned only how common each code is lands this near to the frequency baseline's MAP.
LEAST_GAIN = 0.01
PAIRS = "pairs.safetensors"


class Run:
    """A run folder, read lazily. It holds no code, and opening it runs none.

    Args:
        model: For a run of your own model, its class or `FILE.py:CLASS`. Only `settings` and `coder` need it.

    Attributes:
        record: The content of `run.json`.
        threshold: The logit, tuned on dev, from which a code is assigned.
        metrics: For `dev` and `test`, every metric by name.
    """

    def __init__(self, folder: str | Path, model: ModelChoice | None = None) -> None:
        self.folder, self._given_model = Path(folder), model
        with self._reading():
            self.record: dict[str, Any] = read_json(self.folder / "run.json")
            if self.record["format_version"] > FORMAT_VERSION:
                raise UserError(f"{self.folder} was written by a newer icdbook. Upgrade to read it.")
            self.model_name: str = self.record["settings"]["model"]
            self.threshold: float = self.record["threshold"]
            self.metrics: dict[str, dict[str, float]] = self.record["metrics"]
            self.history = [Epoch(**epoch) for epoch in self.record["history"]]

    @contextmanager
    def _reading(self) -> Iterator[None]:
        try:
            yield
        except (torch.OutOfMemoryError, torch.AcceleratorError):
            raise
        except (OSError, ValueError, LookupError, TypeError, RuntimeError, SafetensorError) as error:
            raise UserError(
                f"{self.folder} is not a whole run: a file is missing or damaged. Train it again."
            ) from error

    def _refuse_unless(self, matches: bool, name: str) -> None:
        if not matches:
            raise UserError(
                f"{self.folder} is not a whole run: {name} is not the file that it was trained with. "
                "Put that file back, or train it again."
            )

    def check_files(self, *names: str) -> None:
        """Refuse a file that was changed, or that belongs to another run. Format 1 has no checksums."""
        with self._reading():
            for name, expected in self.record.get("checksums", {}).items():
                if name in names or not names:
                    self._refuse_unless(checksum(self.folder / name) == expected, name)

    @cached_property
    def labels(self) -> Labels:
        self.check_files("labels.json")
        with self._reading(), safe_open(self.folder / "dev_scores.safetensors", "np") as scores:
            labels = Labels(**read_json(self.folder / "labels.json"))
            sizes = {len(labels.titles), *map(len, labels.nodes), *map(len, labels.counts)}
            fits = sizes == {scores.get_slice("logits").get_shape()[1]}
            self._refuse_unless(fits and labels.codes == sorted(set(labels.codes)), "labels.json")
        return labels

    @cached_property
    def _model_and_settings(self) -> tuple[type[Card], Any]:
        name = self.model_name.partition("@")[0]
        if self._given_model and "@" not in self.model_name:
            raise UserError(f"{self.folder} is a run of our model {name}, so it takes no model of yours.")
        if self.record["format_version"] == 1:
            with self._reading():
                return first.model_and_settings(self.record["settings"])
        if not self._given_model and name not in MODELS:
            raise UserError(
                f"{self.folder} is a run of your own model {name}. A run holds no code, so name it again: "
                f"add --model FILE.py:{name}, or in Python use Run(folder, {name})."
            )
        model = model_class(self._given_model or name)
        settings = model.Settings.parse(self.record["settings"])
        return model, settings.renamed(current_name(model)) if "@" in self.model_name else settings

    @property
    def settings(self) -> Any:
        return self._model_and_settings[1]

    @cached_property
    def coder(self) -> Coder:
        self.check_files("vocabulary.json", "sections.safetensors", "weights.safetensors")
        model, settings = self._model_and_settings
        with self._reading():
            preprocessor, weights = (
                Preprocessor.load(self.folder),
                load_file(self.folder / "weights.safetensors"),
            )
        coder = coder_for(model, settings, self.labels, preprocessor)
        if current_name(model) != self.model_name and self.record["format_version"] > 1:
            self._restore_if_the_same(coder, weights)
        else:
            with self._reading():
                coder.restore(first.weights_of(weights) if self.record["format_version"] == 1 else weights)
        self._refuse_unless(preprocessor.is_sorted() and coder.fits_vocabulary(), "vocabulary.json")
        return coder

    def _restore_if_the_same(self, coder: Coder, weights: dict[str, np.ndarray]) -> None:
        """The model's code was edited. That does no harm if it still gives the same scores."""
        try:
            coder.restore(weights)
            same = np.allclose(_probe(coder), self.record["probe"], atol=1e-4, rtol=1e-4)
        except (KeyError, RuntimeError):
            same = False
        if not same:
            raise UserError(
                f"The code of {self.model_name.partition('@')[0]} has changed since {self.folder} was trained, and no "
                "longer gives its scores. Put the old code back, or train it again."
            )

    @cached_property
    def system(self) -> str:
        """The name of its code system, such as `icd10`. Format 1 does not record it, but its tree shows it."""
        return self.record["corpus"].get("system") or system_of(self.labels.codes, self.labels.nodes[-1])

    @property
    def denied_findings(self) -> DeniedFindings:
        return DeniedFindings(*self.record.get("denied_findings", (0, 0)))

    @cached_property
    def pairs(self) -> np.ndarray | None:
        """The codes that training notes have together. Format 1 does not record them."""
        if PAIRS not in self.record.get("checksums", ()):
            return None
        self.check_files(PAIRS)
        return load_file(self.folder / PAIRS)["pairs"]

    def coded_together(self, first: int, second: int) -> bool:
        """Whether any training note has both of two label columns."""
        assert self.pairs is not None
        number = min(first, second) * len(self.labels.codes) + max(first, second)
        return bool(self.pairs.searchsorted(number, "right") > self.pairs.searchsorted(number))

    @property
    def warning(self) -> str:
        """Empty, unless the model is of no use."""
        own, baseline = self.metrics["dev"]["map"], self.record.get("frequency_map")
        if baseline is None or self.model_name == "frequency" or own >= baseline + LEAST_GAIN:
            return ""
        return (
            f"This model is no better than code frequency: its dev MAP is {own:.3f}, and giving every note the "
            f"commonest codes scores {baseline:.3f}. Do not rely on its codes."
        )

    def scores(self, split: str) -> np.ndarray:
        """The stored (notes, labels) logits of `dev` or `test`, in the corpus's order."""
        self.check_files(f"{split}_scores.safetensors")
        with self._reading():
            return load_file(self.folder / f"{split}_scores.safetensors")["logits"]


def _probe(coder: Coder) -> list[float]:
    """A few logits of two made-up notes, which show whether a model's code still computes the same."""
    words = coder.preprocessor.words[2:]
    scores = coder.scores([" ".join(words[:: 1 + len(words) // size]) for size in (12, 120)])
    return scores[:, :: 1 + scores.shape[1] // 16].ravel().tolist()


def run_key(corpus_key: str, settings: Settings) -> str:
    """The name of a run, in the cache and in the stored study. It covers all that decides the run's result."""
    return digest(corpus_key, settings.as_dict(), model_class(settings.model).version, VERSION)


def checkpoint_of(corpus: Corpus, settings: Settings) -> Path:
    """Where an unfinished run keeps its last epoch."""
    return cache_folder("checkpoints") / f"{run_key(corpus.key, settings)}.safetensors"


def _is_whole(folder: Path) -> bool:
    try:
        Run(folder).check_files()
    except UserError:
        return False
    return True


def _opened(folder: Path, settings: Settings) -> Run:
    return Run(folder, model_class(settings.model) if "@" in settings.model else None)


def cached_run(corpus: Corpus, settings: Settings) -> Run:
    """The run for these settings and data, trained now unless it is in the cache. A killed run resumes."""
    settings = settled(corpus, settings)
    key, checkpoint = run_key(corpus.key, settings), checkpoint_of(corpus, settings)
    folder = cached("runs", key, lambda draft: _write_run(corpus, settings, draft, checkpoint), _is_whole)
    checkpoint.unlink(missing_ok=True)
    return _opened(folder, settings)


def finished_run(corpus: Corpus, settings: Settings) -> Run | None:
    settings = settled(corpus, settings)
    folder = cache_folder("runs") / run_key(corpus.key, settings)
    return _opened(folder, settings) if _is_whole(folder) else None


def train_run(corpus: Corpus, settings: Settings, folder: Path) -> Run:
    """Train into a new folder, which appears only once the run is whole."""
    settings = settled(corpus, settings)
    with new_folder(Path(folder)) as draft:
        _write_run(corpus, settings, draft)
    return _opened(folder, settings)


def _versions() -> dict[str, str]:
    """Of Python, and of those of `PACKAGES` that are installed: a model with no word vectors needs no gensim."""
    installed = {name: found.version for name in PACKAGES for found in distributions(name=name)}
    return {"python": platform.python_version(), **installed}


def _write_run(corpus: Corpus, settings: Any, folder: Path, checkpoint: Path | None = None) -> None:
    corpus.check_trainable()
    start, model = time.perf_counter(), model_class(settings.model)
    coder = untrained_coder(corpus, settings)
    labels = coder.labels
    notes = {
        split: coder.encode([document.text for document in corpus.split(split)])
        for split in ("train", "dev", "test")
    }
    history, dev_scores = coder.fit(corpus, notes["train"], notes["dev"], checkpoint)

    metrics = {}
    for split in ("dev", "test"):
        scores = dev_scores if split == "dev" and dev_scores is not None else coder.score_notes(notes[split])
        gold = labels.gold(corpus.split(split))
        if not np.isfinite(scores).all():
            raise diverged(settings, "scores", len(history))
        if split == "dev":
            threshold = tune_threshold(scores, gold)
            by_frequency = np.broadcast_to(np.array(labels.counts[0], np.float32), scores.shape)
            frequency_map = dev_score("map", by_frequency, gold)
        metrics[split] = full_report(scores, gold, threshold)
        if corpus.kind == "open" and corpus.system.name != "mesh":  # MEDLINE is no shared task.
            metrics[split] |= official_report(corpus, corpus.split(split), labels, scores, threshold)
        save_file({"logits": np.ascontiguousarray(scores)}, folder / f"{split}_scores.safetensors")
    coder.preprocessor.save(folder)
    save_file(coder.weights(), folder / "weights.safetensors")
    save_file({"pairs": pairs_coded_together(corpus, labels)}, folder / PAIRS)
    write_json(folder / "labels.json", asdict(labels))
    record = {
        "format_version": FORMAT_VERSION,
        "model_version": model.version,
        "settings": settings.as_dict(),
        "corpus": {
            "name": corpus.name,
            "kind": corpus.kind,
            "system": corpus.system.name,
            "fingerprint": corpus.fingerprint,
            "key": corpus.key,
        },
        "versions": _versions(),
        "device": device_name(coder.device),
        "arithmetic": arithmetic(),
        "threads": torch.get_num_threads(),
        "sizes": coder.sizes(),
        "seconds": time.perf_counter() - start,
        "truncated": {split: sum(note.truncated for note in encoded) for split, encoded in notes.items()},
        "threshold": threshold,
        "history": [epoch._asdict() for epoch in history],
        "metrics": metrics,
        "frequency_map": frequency_map,
        "denied_findings": denied_findings(corpus),
        "probe": _probe(coder),
        "checksums": checksums(folder),
    }
    write_json(folder / "run.json", record)


def official_report(
    corpus: Corpus, documents: Sequence[Document], labels: Labels, scores: np.ndarray, threshold: float
) -> dict[str, float]:
    """The shared task's scores of some notes' (notes, L) logits."""
    valid = [corpus.valid_codes is None or code in corpus.valid_codes for code in labels.codes]
    codes = np.array(labels.codes)[valid]
    rows = {document.doc_id: row for document, row in zip(documents, scores[:, valid], strict=True)}
    official = official_scores(
        gold={document.doc_id: document.codes for document in documents},
        ranked={key: codes[np.argsort(-row, kind="stable")[:DEPTH]].tolist() for key, row in rows.items()},
        assigned={key: codes[row >= threshold].tolist() for key, row in rows.items()},
    )
    return {f"official_{name}": value for name, value in official.items()}
