"""What every model has: a few settings, and a card that names it."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, fields, replace
from functools import cache
from typing import Annotated, Any, ClassVar, Literal, Self, dataclass_transform, get_args, get_type_hints

from data_prep.errors import UserError, check_choice


class Limits(dict[str, float]):
    """Bounds on a number, in the form that pydantic reads. So a model's file need not import pydantic."""

    __hash__ = object.__hash__  # type: ignore[assignment]

    def __get_pydantic_core_schema__(self, kind: type, schema_of: Any) -> dict[str, Any]:
        return {**schema_of(kind), **self}


Size = Annotated[int, Limits(ge=1)]
Count = Annotated[int, Limits(ge=0)]
Positive = Annotated[float, Limits(gt=0)]
Amount = Annotated[float, Limits(ge=0)]
Dropout = Annotated[float, Limits(ge=0, lt=1)]
Sizes = Annotated[tuple[Size, ...], Limits(min_length=1)]


@dataclass_transform(kw_only_default=True, frozen_default=True)
class _Fields:
    """Makes each subclass a frozen dataclass."""

    __pydantic_config__: ClassVar = {"allow_inf_nan": False, "protected_namespaces": ()}

    def __init_subclass__(cls) -> None:
        dataclass(frozen=True, kw_only=True)(cls)


@cache
def _parser(kind: type) -> Any:
    from pydantic import TypeAdapter

    return TypeAdapter(kind)


class Settings(_Fields):
    """The settings of every model.

    Attributes:
        model: The model's name.
        recipe: The recipe that the other settings started from.
        seed: Seeds the weights, the order of batches, dropout and sampling.
        max_tokens: A note is cut after this many tokens.
        min_documents: A word is in the vocabulary if this many texts hold it.
    """

    model: str
    recipe: Literal["paper", "small", "sized", "bare"] = "paper"
    seed: Count = 0
    max_tokens: Size = 2500
    min_documents: Size = 3

    def __post_init__(self) -> None:
        for message, broken in self.conflicts().items():
            if broken:
                raise UserError(message)

    def conflicts(self) -> dict[str, bool]:
        """For each rule on which settings go together, whether it is broken."""
        return {}

    def idle(self) -> dict[str, str]:
        """The settings that change nothing as the others stand, each with what it needs."""
        return {}

    @classmethod
    def names(cls) -> list[str]:
        return [field.name for field in fields(cls) if field.name != "model"]

    @classmethod
    def parse(cls, values: Mapping[str, Any]) -> Self:
        """From values that may be text, as typed after `--set`."""
        from pydantic import ValidationError

        values = dict(values)
        for name in values.keys() - {"model"}:
            check_choice(name, cls.names(), f"setting of {values['model'].partition('@')[0]}:")
            if isinstance(getattr(cls, name, None), tuple) and not isinstance(values[name], tuple | list):
                values[name] = str(values[name]).strip("()[], ").split(",")
        try:
            return _parser(cls).validate_python(values)  # type: ignore[arg-type]
        except ValidationError as error:
            fault = error.errors()[0]
        name = str(fault["loc"][0])
        if fault["type"] == "literal_error":
            check_choice(
                fault["input"], list(map(str, get_args(get_type_hints(cls)[name]))), f"value of {name}"
            )
        raise UserError(f"{name} can't be '{values.get(name)}'. {fault['msg']}.")

    def as_dict(self) -> dict[str, Any]:
        return asdict(self)

    def renamed(self, model: str) -> Self:
        return replace(self, model=model)

    def changed(self, changes: Mapping[str, object]) -> Self:
        """A copy with some settings changed."""
        return self.parse({**self.as_dict(), **changes, "model": self.model})


class Card:
    """What the study and the book know of a model.

    Attributes:
        name: What it is called in a command.
        label: What it is called in a table.
        colour: Its colour in every figure.
        version: Raised whenever the same settings and data would give other scores.
        Settings: The class of its settings.
        paper: The published values of settings, where they are not the defaults.
        small: What it needs under the small recipe, beyond the help that all models get.
        sized: The same for the sized recipe, which starts from the small one.
        on_cpu: What it needs, under any recipe, on a machine with no GPU.
        trial: Which of the small recipe's four trials of rates and dropout was its best on dev.
    """

    name: ClassVar[str]
    label: ClassVar[str]
    colour: ClassVar[str]
    version: ClassVar[int] = 1
    Settings: ClassVar[Any] = Settings
    paper: ClassVar[Mapping[str, Any]] = {}
    small: ClassVar[Mapping[str, Any]] = {}
    sized: ClassVar[Mapping[str, Any]] = {}
    on_cpu: ClassVar[Mapping[str, Any]] = {}
    trial: ClassVar[str] = "usual"
