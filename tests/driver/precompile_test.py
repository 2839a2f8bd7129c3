"""Compiling ahead of need: `cuprite precompile`, an application's history, and what a waiting user is told."""

import os
import pty
import re
import shutil
import signal
import subprocess
import threading
import unittest
from itertools import islice
from pathlib import Path

from probing import BUILD, SIMULATED, ProbeTest, store_ptx

UNUSED_KERNEL = b".visible .entry unused() { ret; }\n"


class PrecompileTest(ProbeTest):
    def setUp(self) -> None:
        super().setUp()
        (self.folder / "app").mkdir()
        self.images = [self.file(f"app/{value}.ptx", store_ptx(value) + UNUSED_KERNEL) for value in (1, 2)]

    def settings(self, **more: str) -> dict[str, str]:
        return {**SIMULATED, "CUPRITE_CACHE_DIR": str(self.cache), **more}

    def precompile(self, *arguments: str | Path, **settings: str) -> subprocess.CompletedProcess[str]:
        command = [BUILD / "bin/cuprite", "precompile", *arguments]
        return subprocess.run(command, env=self.settings(**settings), capture_output=True, text=True, check=False)

    def counts(self, *arguments: str | Path, **settings: str) -> tuple[int, ...]:
        """How many were compiled, and how many were there already."""
        done = self.precompile(*arguments, **settings)
        found = re.search(r"compiled (\d+) kernels in .* already: (\d+)$", done.stdout)
        assert found and not done.returncode, done
        return tuple(map(int, found.groups()))

    def run_application(self, **settings: str) -> list[str]:
        run = self.probe(*self.images, **self.settings(CUPRITE_LOG="debug", **settings))
        self.assertEqual(run.outcomes, ["stored 1", "stored 2"])
        return [message for message in run.messages if re.search("compiler|decoding", message)]

    def upgrade(self) -> dict[str, str]:
        """Settings under which the compiler is of another build."""
        notes = subprocess.check_output(["readelf", "-n", BUILD / "bin/cuprite-compile"], text=True)
        build_id = bytes.fromhex(notes.partition("Build ID:")[2].split()[0])
        newer = Path(shutil.copy(BUILD / "bin/cuprite-compile", self.folder))
        newer.write_bytes(newer.read_bytes().replace(build_id, build_id[::-1]))
        return {"CUPRITE_COMPILER": str(newer)}

    def test_the_first_run_then_neither_parses_nor_compiles(self) -> None:
        self.file("app/notes.txt", b"not a module")
        self.assertEqual(self.counts(self.folder / "app"), (3, 0))
        self.assertEqual(self.run_application(), [])

    def test_it_goes_on_where_it_stopped(self) -> None:
        self.assertEqual(self.counts("--target", "GFX1100", self.images[0]), (2, 0))
        self.assertEqual(self.counts(*self.images), (1, 2))

    def test_what_has_run_can_be_compiled_for_another_gpu(self) -> None:
        self.run_application()
        self.assertEqual(self.counts("--all", "--target", "gfx942"), (2, 0))
        self.assertEqual(self.counts("--all", "--target", "gfx942"), (0, 2))

    def test_an_interruption_is_explained(self) -> None:
        compiler = str(BUILD / "tests/driver/faulty_compiler")
        settings = self.settings(CUPRITE_COMPILER=compiler, CUPRITE_LOG="info")
        command = [str(BUILD / "bin/cuprite"), "precompile", "--target", "gfx1100", *map(str, self.images)]
        with subprocess.Popen(command, env=settings, stderr=subprocess.PIPE, text=True) as process:
            assert process.stderr
            self.assertIn("starting the compiler", process.stderr.readline())
            process.send_signal(signal.SIGINT)
            self.assertIn("goes on from there", process.stderr.read())
        self.assertEqual(process.returncode, 130)

    def test_after_an_upgrade_just_what_has_run_is_compiled(self) -> None:
        self.run_application()
        newer = self.upgrade()
        self.assertEqual(self.counts(self.images[0], **newer), (1, 0))
        self.assertEqual(self.counts(**newer), (1, 1))
        self.assertEqual(self.run_application(**newer), [])
        self.assertEqual(self.counts("--all", *self.images, **newer), (3, 2))

    def compiles_while_paused(self, pauses_to_pass: int, count: int, **settings: str) -> None:
        """Holds the application between a look-up and its launch, until that many kernels have been compiled."""
        command = [BUILD / "tests/driver/driver_probe", *self.images]
        settings = self.settings(CUPRITE_LOG="info", PROBE_PAUSES="1", **settings)
        pipe = subprocess.PIPE
        with subprocess.Popen(command, env=settings, stdin=pipe, stdout=pipe, stderr=pipe, text=True) as process:
            assert process.stdin and process.stderr
            watchdog = threading.Timer(60, process.kill)
            watchdog.start()
            print(end="\n" * pauses_to_pass, file=process.stdin, flush=True)
            compiled = list(islice((line for line in process.stderr if "compiled store" in line), count))
            watchdog.cancel()
            output, later = process.communicate()
        self.assertEqual(len(compiled), count)
        self.assertIn("stored 2", output)
        self.assertEqual(later.count("compiled store"), 2 - count)

    def test_a_look_up_starts_the_compile(self) -> None:
        self.compiles_while_paused(0, 1)

    def test_the_first_miss_starts_all_that_the_application_used_before(self) -> None:
        self.run_application()
        self.compiles_while_paused(1, 2, **self.upgrade())

    def test_what_cannot_be_done_is_named(self) -> None:
        cases: list[tuple[list[str | Path], dict[str, str], str]] = [
            ([], {}, "no kernel is known to have run"),
            ([self.folder / "absent"], {}, "absent: No such file"),
            ([self.file("bad.ptx", store_ptx("%nowhere"))], {}, "%nowhere"),
            (["/bin/true"], {}, "no kernel with PTX"),
            (["--target", "gfx1", self.images[0]], {}, "cannot compile for gfx1"),
            ([self.images[0]], {"CUPRITE_SIM_GPU": "none"}, "--target"),
            ([self.images[0]], {"CUPRITE_CACHE_SIZE": "0"}, "no cache to fill"),
        ]
        for arguments, settings, cause in cases:
            with self.subTest(cause):
                done = self.precompile(*arguments, **settings)
                self.assertEqual(done.returncode, 1)
                self.assertIn(cause, done.stdout + done.stderr)

    def test_a_long_compile_shows_progress_on_a_terminal(self) -> None:
        compiler = str(BUILD / "tests/driver/faulty_compiler")
        terminal, end = pty.openpty()
        command = [BUILD / "tests/driver/driver_probe", self.images[0]]
        settings = self.settings(CUPRITE_COMPILER=compiler)
        with subprocess.Popen(command, env=settings, stdout=subprocess.DEVNULL, stderr=end) as process:
            os.close(end)
            shown = os.read(terminal, 4096).decode()
            process.kill()
        os.close(terminal)
        self.assertRegex(shown, r"compiling kernels .* 2 s so far, now number 1 \(store\)")


if __name__ == "__main__":
    unittest.main()
