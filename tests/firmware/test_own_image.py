"""The recipe of docs/reference/firmware/own-image.md, on a UART that qemu emulates."""

import shutil
import subprocess
from pathlib import Path

import pytest

from rotortwin import api
from rotortwin.firmware.export import link_library, write_project

ROOT = Path(__file__).parents[2]
pytestmark = pytest.mark.skipif(
    not all(map(shutil.which, ["qemu-system-arm", "arm-none-eabi-gcc", "make"])),
    reason="needs qemu, make and the Arm toolchain",
)


def built(folder, limit):
    shutil.copytree(ROOT / "examples/stm32", folder, dirs_exist_ok=True)
    write_project(link_library(), folder / "rotortwin-link", force=True)
    source = folder / "main.c"
    source.write_text(source.read_text().replace("LIMIT_A 3.0f", f"LIMIT_A {limit}f"))
    subprocess.run(["make", "-s"], cwd=folder, check=True)
    return folder


@pytest.mark.parametrize("limit, outcome", [(3.0, "pass"), (9.0, "fail")])
def test_an_image_is_judged_through_its_uart_and_loses_no_byte(tmp_path, limit, outcome):
    folder = built(tmp_path, limit)
    assert (folder / "board.yaml").read_text() in (
        ROOT / "docs/reference/firmware/own-image.md"
    ).read_text()
    result = api.run(folder / "overload.yaml", folder / "board.yaml", clock="lockstep", seed=1)
    assert (result.outcome, result.score.windows.no_answer) == (outcome, 0), result.reasons
    assert result.info.board.virtual


def test_an_image_that_is_given_as_a_program_is_told_where_it_belongs(tmp_path):
    image = built(tmp_path, 3.0) / "firmware.elf"
    with pytest.raises(api.InputError, match=r"firmware image.*-kernel .*firmware.elf"):
        api.run("som-tour", f"exec:{image}")
