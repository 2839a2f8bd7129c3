"""Runs `cuprite` in a folder of its own, with only the settings that a test gives."""

import json
import os
import subprocess
import tempfile
import unittest
from collections.abc import Sequence
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ["BUILD"])
SIMULATED = {"LD_LIBRARY_PATH": f"{BUILD}/sim"}
HEAD = ".version 8.0\n.target sm_90\n.address_size 64\n"

Words = Sequence[str | Path]


def kernel(name: str = "store", body: str = "") -> str:
    """A kernel that stores 7, after the body."""
    return f""".visible .entry {name}(
    .param .u64 p
)
{{
    .reg .b64 %p;
    .reg .b32 %r;
    ld.param.u64 %p, [p];
    {body}
    st.u32 [%p], 7;
    ret;
}}
"""


class CommandTest(unittest.TestCase):
    def setUp(self) -> None:
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory(suffix=' a "b" é')))
        self.cache = self.folder / "cache"
        self.command: Words = [BUILD / "bin/cuprite"]

    def file(self, name: str, contents: str | bytes) -> Path:
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(contents.encode() if isinstance(contents, str) else contents)
        return path

    def library(self, name: str, source: str, *options: str | Path) -> Path:
        path = self.file(name, "")
        command: Words = ["cc", "-shared", "-fPIC", "-x", "c", "-", "-x", "none", "-o", path, *options]
        subprocess.run(command, input=source, text=True, check=True)
        return path

    def cuprite(self, *arguments: str | Path, status: int = 0, **settings: str) -> subprocess.CompletedProcess[str]:
        usual = {"PATH": os.defpath, "CUPRITE_CACHE_DIR": str(self.cache), "ROCM_PATH": str(self.folder)}
        done = subprocess.run(
            [*self.command, *arguments], env=usual | settings, capture_output=True, text=True, timeout=600, check=False
        )
        self.assertEqual(done.returncode, status, done.stdout + done.stderr)
        return done

    def report(self, command: str, *arguments: str | Path, status: int = 0, **settings: str) -> Any:
        return json.loads(self.cuprite(command, "--json", *arguments, status=status, **settings).stdout)
