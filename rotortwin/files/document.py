"""YAML files whose errors name the file, the line and the cause."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Literal, TypeVar, get_origin

from pydantic import BaseModel, ConfigDict, TypeAdapter, ValidationError, model_validator
from pydantic_core import ErrorDetails, PydanticCustomError
from ruamel.yaml.error import StreamMark
from ruamel.yaml.nodes import MappingNode, Node, SequenceNode

from rotortwin.errors import InputError, suggest
from rotortwin.files.user_files import FORMAT, LocatedError, check_format
from rotortwin.files.yaml_tree import read_yaml

Key = str | int
Locate = Callable[[Any], Any]
"""Returns a context that gives an InputError the line of a key."""
_SPACE_ADVICE = "Write a space after the colon."


def advice_on_key(key: object, known: Sequence[str]) -> str:
    if ":" in str(key):
        return _SPACE_ADVICE
    return suggest(str(key), known)


def check_keys(given: Iterable[object], known: Sequence[str], refusal: str, at: Locate) -> None:
    for key in given:
        if key not in known:
            with at(key):
                raise InputError(f"{refusal} '{key}'. {advice_on_key(key, known)}")


def read_flag(value: object) -> bool:
    try:
        return TypeAdapter(bool).validate_python(value)
    except ValidationError:
        raise InputError(f"expected true or false, not {value!r:.40}.") from None


class Section(BaseModel):
    """A mapping in a user's file. A key that it does not know is an error."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    @model_validator(mode="before")
    @classmethod
    def _check_keys(cls, data: object) -> object:
        if not isinstance(data, dict):
            return data
        fields = {field.alias or name: field for name, field in cls.model_fields.items()}
        choices = {}
        for key, value in data.items():
            if key not in fields:
                context = {"key": str(key), "advice": advice_on_key(key, list(fields))}
                raise PydanticCustomError("unknown_key", "unknown key '{key}'. {advice}", context)
            if isinstance(value, str) and get_origin(fields[key].annotation) is Literal:
                choices[key] = value.lower()
        return data | choices


S = TypeVar("S", bound=Section)


class Document:
    """A YAML file that holds one mapping. `data` is that, in lower-case keys, less `format`."""

    def __init__(self, path: Path) -> None:
        self.path, self.name = path, str(path)
        data, self._root = read_yaml(path)
        if not isinstance(data, dict):
            raise self.error((), "expected keys and values, such as 'duration: 20 s'.")
        with self.at("format"):
            check_format(data.pop("format", FORMAT))
        self._refuse_empty_values(data, ())
        self.data: dict[Any, Any] = data

    def _refuse_empty_values(self, value: object, keys: tuple[Key, ...]) -> None:
        """A default in the place of a forgotten value would pass unseen."""
        if isinstance(value, dict | list):
            for key, item in value.items() if isinstance(value, dict) else enumerate(value):
                if item is None and isinstance(value, dict):
                    advice = _SPACE_ADVICE if ":" in str(key) else "Give a value, or remove it."
                    raise self.error((*keys, key), f"'{key}' is empty. {advice}")
                self._refuse_empty_values(item, (*keys, key))

    @classmethod
    def of_code(cls, path: Path, line: int, data: dict[str, Any]) -> "Document":
        """Return the keys that a line of Python gives, as if a file held them."""
        document = cls.__new__(cls)
        document.path, document.name, document.data = path, str(path), data
        document._root = Node(None, None, StreamMark(None, 0, line - 1, 0), None)
        return document

    def read(self, section: type[S]) -> S:
        try:
            return section.model_validate(self.data)
        except ValidationError as error:
            raise self.error(*explain(error.errors()[0])) from None

    def error(self, keys: Sequence[Key], cause: str) -> InputError:
        return LocatedError(f"{self.place(keys)}: {cause}")

    def place(self, keys: Sequence[Key]) -> str:
        """Return the file and line of the value that `keys` lead to, or of its parent."""
        return f"{self.name}:{_line(self._root, keys)}"

    @contextmanager
    def at(self, *keys: Key) -> Iterator[None]:
        """Give this place to any InputError that has none yet."""
        try:
            yield
        except LocatedError:
            raise
        except InputError as error:
            raise self.error(keys, str(error)) from None


def _line(node: Node | None, keys: Sequence[Key]) -> int:
    line = node.start_mark.line if node else 0
    for key in keys:
        if isinstance(node, SequenceNode) and isinstance(key, int) and key < len(node.value):
            node = node.value[key]
            line = node.start_mark.line
        elif isinstance(node, MappingNode):
            for name, value in node.value:
                if name.value == str(key):
                    node, line = value, name.start_mark.line
    return line + 1


def explain(error: ErrorDetails) -> tuple[Sequence[Key], str]:
    keys = error["loc"]
    name = next((key for key in reversed(keys) if isinstance(key, str)), None)
    prefix = f"{name}: " if name else ""
    match error["type"]:
        case "unknown_key":
            return (*keys, error["ctx"]["key"]), error["msg"]
        case "missing":
            return keys, f"'{name}' is missing."
        case "value_error":
            return keys, f"{prefix}{error['ctx']['error']}"
        case "model_type" | "dict_type":
            return keys, f"{prefix}expected keys and values, not {error['input']!r:.60}."
    cause = error["msg"].replace("Input should be", "should be")
    return keys, f"{prefix}{cause}, not {error['input']!r:.60}."
