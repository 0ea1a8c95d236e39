"""The `native:` and `qemu:` boards: a model's exported firmware, built on demand and cached."""

import hashlib
import json
import os
import shlex
import shutil
import subprocess
import tempfile
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from rotortwin.errors import BenchError
from rotortwin.firmware.c_model import translate
from rotortwin.firmware.export import Files, project, write_files
from rotortwin.firmware.targets import ARM_TOOLCHAIN, EMULATOR, HOST_TOOLCHAIN, TARGETS
from rotortwin.models.files import read_model
from rotortwin.system.caches import cache_folder
from rotortwin.system.children import without_passwords

_SHOWN_LINES = 15


def board_command(kind: str, model: Path) -> list[str]:
    """Return the command that serves a model on its standard input and output."""
    c_model = translate(read_model(model), model.stem)
    if kind == "native":
        files = project(c_model, TARGETS["host"])
        return [str(build(files, [*_host_compiler(), *HOST_TOOLCHAIN.flags], ".exe"))]
    files = project(c_model, TARGETS["cortex-m4"])
    emulator = _find([EMULATOR[0]], kind, "Install qemu (Debian: apt install qemu-system-arm)")
    compiler = _find([ARM_TOOLCHAIN.compiler], kind, ARM_TOOLCHAIN.advice)
    return [emulator, *EMULATOR[1:], str(build(files, [compiler, *ARM_TOOLCHAIN.flags], ".elf"))]


def build(files: Files, compiler: Sequence[str], suffix: str) -> Path:
    """Compile the C among `files`, unless this compiler has built these very files before."""
    version = _run([*compiler, "--version"])
    key = hashlib.sha256(json.dumps([compiler, version, dict(files)]).encode()).hexdigest()
    program = cache_folder() / "firmware" / f"{key[:32]}{suffix}"
    if program.is_file():
        return program
    try:
        program.parent.mkdir(parents=True, exist_ok=True)
        # Each build has its own folder, and only a whole program gets the name.
        with tempfile.TemporaryDirectory(dir=program.parent) as scratch:
            write_files(files, Path(scratch))
            sources = [name for name in files if name.endswith(".c")]
            _run([*compiler, *sources, "-lm", "-o", program.name], scratch)
            try:
                Path(scratch, program.name).replace(program)
            except PermissionError:  # on Windows: another run built it first, and is running it
                if not program.is_file():
                    raise
    except OSError as error:
        raise BenchError(
            f"cannot build the firmware in {program.parent}: {error.strerror}. "
            "Set ROTORTWIN_CACHE to a folder that you can write to."
        ) from None
    return program


def _host_compiler() -> list[str]:
    chosen = os.environ.get("CC", "").strip()
    names, options = [chosen] if chosen else [HOST_TOOLCHAIN.compiler, "gcc", "clang"], []
    if chosen and not shutil.which(chosen):
        with suppress(ValueError):
            names[0], *options = shlex.split(chosen)
    return [_find(names, "native", HOST_TOOLCHAIN.advice), *options]


def _find(names: Sequence[str], kind: str, advice: str) -> str:
    for name in names:
        if path := shutil.which(name):
            return str(Path(path).absolute())
    raise BenchError(
        f"a {kind}: board needs '{names[0]}', which is not on the PATH. {advice}. "
        "A builtin: board needs no tools."
    )


def _run(command: Sequence[str], folder: str | None = None) -> str:
    try:
        done = subprocess.run(
            command,
            cwd=folder,
            env=without_passwords(),
            stdin=subprocess.DEVNULL,
            capture_output=True,
        )
    except OSError as error:
        raise BenchError(f"cannot run {command[0]}: {error.strerror}.") from None
    if done.returncode:
        said = done.stderr.decode(errors="replace").splitlines()[:_SHOWN_LINES]
        raise BenchError("\n".join([f"{command[0]} could not build the firmware:", *said]))
    return done.stdout.decode(errors="replace")
