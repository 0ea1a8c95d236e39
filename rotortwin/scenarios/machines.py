"""Finds a machine by its built-in name, its file, or the Python that defines it."""

from importlib import import_module
from importlib.metadata import entry_points
from pathlib import Path

from rotortwin.errors import InputError, suggest
from rotortwin.files.document import Document
from rotortwin.files.misplaced import refuse_misplaced
from rotortwin.files.user_code import as_input_error, is_python, load_object, split_reference
from rotortwin.files.user_files import files_by_name, find_file
from rotortwin.scenarios.own_machines import check_machine, make_machine, source_of
from rotortwin.twin.machine import Machine

TWINS = Path(__file__).parents[1] / "twin"
KINDS = sorted(file.parent.name for file in TWINS.glob("*/file.py"))
"""The built-in ones. Each such module has `read(document) -> Machine`."""
ENTRY_POINTS = "rotortwin.machines"


def builtin_machines() -> dict[str, Path]:
    return files_by_name(TWINS, "*/builtin/*.yaml")


def find_machine(name: str | Path, folder: Path = Path()) -> Path:
    """Return the file of the built-in machine `name`, or that file, relative to `folder`."""
    if is_python(name):
        return split_reference(str(name), folder)[0]
    refuse_misplaced(name)
    return find_file(name, builtin_machines(), "machine", folder)


def anchored(name: str) -> str:
    """Return a name that means the same machine in a file in any folder."""
    path = find_machine(name)
    if path in builtin_machines().values():
        return path.stem
    return str(path.absolute()) + (
        f"::{split_reference(name, Path())[1]}" if is_python(name) else ""
    )


def machine_name(name: str | Path | Machine) -> str:
    """Return a built-in name, or a file's without its folder. A Python object has none."""
    return Path(name).name if isinstance(name, str | Path) else ""


def load_machine(name: str | Path | Machine, folder: Path = Path()) -> Machine:
    """Return the machine of a built-in name, a machine file, or `FILE.py::NAME`."""
    if not isinstance(name, str | Path):
        check_machine(name)
        return name
    if is_python(name):
        file, wanted = split_reference(str(name), folder)
        return make_machine(load_object(file, wanted), Document.of_code(file, 1, {}), file)
    return read_machine(Document(find_machine(name, folder)))


def machine_sources(name: str | Path | Machine, machine: Machine, folder: Path) -> list[Path]:
    """Return the files that decide what a machine does."""
    named = find_machine(name, folder) if isinstance(name, str | Path) else None
    paths = (named, source_of(type(machine)), *machine.files)
    return [path for path in paths if path and path.is_file()]


def read_machine(document: Document) -> Machine:
    kind = document.data.pop("kind", None)
    with document.at("kind"):
        refuse_misplaced(str(kind), ".py")
        if is_python(kind):
            file, name = split_reference(kind, document.path.parent)
            return make_machine(load_object(file, name), document, file)
        if str(kind).lower() not in KINDS:
            installed = {each.name.lower(): each for each in entry_points(group=ENTRY_POINTS)}
            if found := installed.get(str(kind).lower()):
                try:
                    make = found.load()
                except Exception as error:
                    raise as_input_error(error, f"the entry point {found.value}") from None
                return make_machine(make, document)
            cause = "'kind' is missing." if kind is None else f"unknown kind of machine {kind!r}."
            raise InputError(f"{cause} {suggest(str(kind), [*KINDS, *installed])}")
    with document.at():
        machine = import_module(f"rotortwin.twin.{kind.lower()}.file").read(document)
        if machine.files:  # its channels, settings and faults are the user's own
            check_machine(machine)
        return machine
