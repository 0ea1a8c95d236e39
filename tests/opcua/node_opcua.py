"""Runs the scripts in node/, which use node-opcua."""

import asyncio
import json
import os
import shutil
import subprocess
from pathlib import Path

import pytest

from tests.opcua.parts import PASSWORD

SCRIPTS = Path(__file__).parent / "node"
needs_node = pytest.mark.skipif(
    not (shutil.which("node") and (SCRIPTS / "node_modules").is_dir()),
    reason="needs Node.js, and `npm ci --ignore-scripts --prefix tests/opcua/node`",
)


async def script(name, url, folder, *more):
    """Return what the script saw."""
    node = await asyncio.create_subprocess_exec(
        *("node", SCRIPTS / name, url, folder, *more),
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        env={**os.environ, "ROTORTWIN_PASSWORD": PASSWORD},
    )
    output, _ = await node.communicate()
    assert node.returncode == 0, output.decode()
    return json.loads((folder / "seen.json").read_text("utf-8"))
