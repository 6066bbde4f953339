"""The models by name, a user's own among them, and the four recipes that they are trained under."""

import sys
import traceback
from collections.abc import Mapping
from functools import cache
from pathlib import Path
from types import ModuleType
from typing import Any

from data_prep.corpus import Corpus
from data_prep.errors import UserError, check_choice
from data_prep.storage import digest
from data_prep.text.preprocessor import Preprocessor, preprocessor_for
from lib.coders.base import Coder
from lib.coders.evidence.coder import EvidenceCoder
from lib.coders.labels import Labels
from lib.coders.linear import FrequencyCoder, TfidfCoder
from lib.coders.neural import NeuralCoder
from lib.coders.pretrained.coder import PretrainedCoder
from lib.fingerprints import fingerprint, is_ours
from lib.models.base import Model
from lib.models.caml import Caml, DrCaml
from lib.models.discnet import BiGru, DiscNet, DiscNetRe
from lib.models.discnet_released import AsReleased
from lib.models.hypercore import HyperCore
from lib.models.isd import Isd
from lib.models.laat import JointLaat, Laat
from lib.models.msatt_kg import MsattKg
from lib.models.multirescnn import MultiResCnn
from lib.models.mvc import MvcLda, MvcRlda
from lib.models.ontological import OntologicalAttention
from lib.models.plm_icd import PlmIcd
from lib.models.pretrained import PretrainedModel
from lib.settings import Card, Settings
from lib.training.hardware import CPU, best_device

# A model's name, a class, or `FILE.py:CLASS`.
ModelChoice = str | type[Card]
# A recipe's name; a corpus, for its default; or a number of training notes, for the sized recipe.
Recipe = str | Corpus | int
_OURS: tuple[type[Card], ...] = (
    *(FrequencyCoder, TfidfCoder, Caml, DrCaml, MvcLda, MvcRlda, MultiResCnn, Laat, JointLaat, HyperCore),
    *(MsattKg, Isd, BiGru, DiscNet, DiscNetRe, OntologicalAttention, PlmIcd, EvidenceCoder),
)
MODELS = {model.name: model for model in _OURS}
# The other classes that this process was given, by `NAME@FINGERPRINT`. Nothing in a run folder can add to them.
_OWN_MODELS: dict[str, type[Card]] = {}
OWN_COLOURS = ("#7B3294", "#E7298A", "#01665E", "#543005")

# The same help for every model that has these settings. None of it is a part that one paper contributes.
SMALL = {
    "min_documents": 1,
    "vector_epochs": 20,
    "centre_vectors": True,
    "freeze_vectors": False,
    "vector_norm": 5.0,
    "vector_width": 64,
    "width": 64,
    "shortcut": True,
    "identity_start": True,
    "bias": "prior",
    "schedule": "constant",
    "sampled_labels": 768,
    "batch_size": 16,
    "epochs": 15,
    "patience": 3,
    "stop_on": "map",
}
_USUAL = {"learning_rate": 1e-2, "shared_rate": 0.1, "embedding_dropout": 0.2}
# Every network tries these four on CodiEsp-D's dev split: see `lib.study.trials`.
TRIALS = {
    "usual": _USUAL,
    "faster tables": _USUAL | {"learning_rate": 2e-2, "shared_rate": 0.05},
    "faster layers": _USUAL | {"shared_rate": 0.3},
    "more dropout": _USUAL | {"embedding_dropout": 0.4},
}

# With thousands of notes a model can do without our shortcuts, so that its parts work just as its paper has them.
BARE = {
    "shortcut": False,
    "identity_start": False,
    **TRIALS["faster layers"],
    "batch_size": 32,
    "min_documents": 2,
    "averaging": 2,
    "sampled_gradients": 64,
    "epochs": 100,
    "patience": 8,
}
# The papers cut text into words in different ways. Models that are compared must not, or that could be the cause.
SAME_TOKENS = {"tokens": "spacy", "lemmas": False, "max_tokens": 4000}

SMALL_CORPUS, LARGE_CORPUS = 500, 5000  # Training notes. The small recipe was chosen for the first.
PATIENT_NOTES = 3000  # Training stops when this many have been read with no gain on dev.


def _for_size(small: Mapping[str, Any], notes: int) -> dict[str, Any]:
    """What the sized recipe changes in the small one, for a number of training notes."""
    is_large = notes >= LARGE_CORPUS
    # With more notes there are more steps, and so more noise adds up in each weight. Smaller steps offset that.
    slower = min(1, (SMALL_CORPUS / max(1, notes)) ** 0.5)
    return {
        "learning_rate": float(f"{slower * small.get('learning_rate', 1):.2g}"),
        "batch_size": 32 if is_large else 16,
        "min_documents": 2 if is_large else 1,
        "averaging": 2,
        "sampled_gradients": 64,
        "epochs": 100,
        # A small corpus has short epochs, and a model can need a few hundred steps to find its first words.
        "patience": min(max(3, PATIENT_NOTES // max(1, notes)), 10),
    }


@cache
def _run_file(path: Path, source: str) -> ModuleType:
    """Found again by its text, so that an edit is never missed as it can be with `import`."""
    module = ModuleType(f"own_model_{digest(source)}")
    module.__file__ = str(path)
    vars(module)["__source__"] = source
    sys.modules[module.__name__] = module
    sys.path.append(str(path.parent))  # For the user's other files.
    try:
        exec(compile(source, path, "exec"), vars(module))
    except Exception as error:
        lines = [
            frame.lineno for frame in traceback.extract_tb(error.__traceback__) if frame.filename == str(path)
        ]
        where = f", line {lines[-1]}" if lines else ""
        raise UserError(f"{path.name}{where}: {type(error).__name__}: {error}") from None
    return module


def model_class(model: ModelChoice) -> type[Card]:
    """The class that a user names."""
    if isinstance(model, str) and ".py" in model:
        file, _, name = model.rpartition(":")
        if not Path(file).expanduser().is_file():
            raise UserError(f"Give your model as FILE.py:CLASS. There is no file {file or model}.")
        path = Path(file).expanduser().resolve()
        found = vars(_run_file(path, path.read_text(encoding="utf-8-sig")))
        check_choice(
            name, [name for name in found if isinstance(found[name], type)], f"class of {path.name}:"
        )
        model = found[name]
    if isinstance(model, str):
        if model not in _OWN_MODELS:
            check_choice(model, MODELS, "model")
        return _OWN_MODELS.get(model) or MODELS[model]
    if not (isinstance(model, type) and issubclass(model, Card)):
        raise UserError("A model must be a subclass of `lib.models.base.Model`, or of one of our models.")
    return model


def current_name(model: type[Card]) -> str:
    """Its name in runs: `caml` if it is as we shipped it, and otherwise with a hash of its code, as `Mine@1a2b`."""
    name = model.name if model in _OURS else model.__name__
    if changes := fingerprint(model):
        name = f"{name}@{changes}"
        _OWN_MODELS[name] = model
    return name


def settled(corpus: Corpus, settings: Settings) -> Settings:
    """The settings as a run records them. The model may have been edited since they were made."""
    model = model_class(settings.model)
    if not isinstance(settings, model.Settings):
        raise UserError(f"These are not settings of {settings.model}. Make them with `settings_for`.")
    return coder_class(model).settled(corpus, settings.renamed(current_name(model)))


def _declared(name: str, attribute: str, otherwise: str) -> str:
    """A user's class does not inherit the label or the colour of the model that it will be compared with."""
    model = MODELS.get(name.partition("@")[0]) or _OWN_MODELS.get(name, Card)
    return vars(model).get(attribute, otherwise)


def label_of(name: str) -> str:
    return _declared(name, "label", name.partition("@")[0])


def colour_of(name: str) -> str:
    return _declared(name, "colour", OWN_COLOURS[sum(name.partition("@")[0].encode()) % len(OWN_COLOURS)])


def _reads_words(model: type[Card]) -> bool:
    """The evidence coder and a pretrained encoder have ways of their own to cut up text."""
    return coder_class(model) in (NeuralCoder, TfidfCoder)


def settings_for(
    model: ModelChoice,
    recipe: Recipe,
    changes: Mapping[str, object] | None = None,
    where_possible: Mapping[str, object] | None = None,
    same_tokens: bool = False,
) -> Any:
    """A model's settings under a recipe.

    Args:
        model: A name such as `caml`, your own class, or `FILE.py:CLASS`.
        recipe: `paper`, `small` or `bare`; or a corpus, for the recipe that is its default.
        changes: Settings to change, `recipe` too. One that the model lacks, or that would change nothing, is refused.
        where_possible: Changes meant for several models. They come last, and those that this one lacks are passed over.
        same_tokens: For a comparison: under the sized recipe, read the tokens that every model reads under `bare`.
    """
    card, changes = model_class(model), dict(changes or {})
    names = card.Settings.names()

    def known(values: Mapping[str, object]) -> dict[str, object]:
        return {name: value for name, value in values.items() if name in names}

    shared = known(where_possible or {})
    name = recipe_name(recipe, changes | shared)
    values: dict[str, object] = {"recipe": name, **card.paper}
    if name in ("small", "sized"):
        values |= {**known(SMALL | TRIALS[card.trial]), **card.small}
    if name == "bare":
        values |= {**known(SMALL | BARE), **card.small}
    if name == "sized":
        if isinstance(recipe, str):
            raise UserError(
                "The sized recipe follows a corpus. Give the corpus in place of the recipe's name."
            )
        notes = recipe if isinstance(recipe, int) else len(recipe.split("train"))
        values |= known(_for_size(values, notes)) | dict(card.sized)
    if (name == "bare" or (name == "sized" and same_tokens)) and _reads_words(card):
        values |= known(SAME_TOKENS)
    if card.on_cpu and best_device() == CPU:
        values |= card.on_cpu
    if not is_ours(card.Settings) and (
        lost := vars(card.Settings).keys() & {*SMALL, *_USUAL, *card.paper, *_for_size({}, 1)}
    ):
        raise UserError(
            f"The recipes set {min(lost)}. Give its value in your model's `sized`, `small` or `paper`, not in Settings."
        )
    if "model" in changes:
        raise UserError("The model is not a setting.")
    start = card.Settings.parse(values | {"model": card.name if card in _OURS else current_name(card)})
    settings = start.changed(changes | shared)
    for name, needs in settings.idle().items():
        if name in shared:
            settings = settings.changed({name: getattr(start, name)})
        elif name in changes and getattr(settings, name) != getattr(start, name):
            raise UserError(f"{name} would change nothing here. It needs {needs}.")
    return settings


def recipe_name(recipe: Recipe, changes: Mapping[str, object] | None = None) -> str:
    """The recipe that `settings_for` will use. MIMIC's default is `paper`, and any other corpus's is `sized`."""
    if not isinstance(recipe, str):
        recipe = "paper" if isinstance(recipe, Corpus) and recipe.kind == "mimic" else "sized"
    return str((changes or {}).get("recipe", recipe))


def network_class(model: type[Model], settings: Settings) -> type[Model]:
    """The class itself; or for `equations=released`, the same with the released code's departures."""
    if getattr(settings, "equations", "") != "released" or not issubclass(model, BiGru):
        return model
    return AsReleased if model is BiGru else type(model.__name__, (model, AsReleased), {})


def coder_class(model: type[Card]) -> Any:
    """The kind of coder that a network needs round it. Any other model is a coder itself."""
    if issubclass(model, Model):
        return PretrainedCoder if issubclass(model, PretrainedModel) else NeuralCoder
    return model


def coder_for(model: type[Card], settings: Settings, labels: Labels, preprocessor: Preprocessor) -> Coder:
    network = [network_class(model, settings)] if issubclass(model, Model) else []
    return coder_class(model)(settings, labels, preprocessor, *network)


def untrained_coder(corpus: Corpus, settings: Settings) -> Coder:
    """The settings' model, with the labels and the vocabulary of a corpus's training notes."""
    model = model_class(settings.model)
    labels = coder_class(model).labels_for(corpus, settings)
    return coder_for(model, settings, labels, preprocessor_for(corpus, settings))
