"""`cuprite run --trace`."""

import json
import unittest
from pathlib import Path
from typing import Any

from commands import BUILD, HEAD, CommandTest, kernel

PROBE = BUILD / "tests/driver/driver_probe"


class Trace(CommandTest):
    def trace(self, *command: str | Path, status: int = 0, **settings: str) -> list[Any]:
        path = self.folder / "trace.json"
        self.cuprite("run", "--trace", path, "--", *command, status=status, CUPRITE_BACKEND="cpu", **settings)
        return [event for event in json.loads(path.read_text())["traceEvents"] if event["ph"] == "X"]

    def test_calls_compiles_copies_and_launches(self) -> None:
        image = self.file("k.ptx", HEAD + kernel())
        events = {(event["cat"], event["name"]): event for event in self.trace(PROBE, image)}
        self.assertEqual(
            events["call", "cuInit"]["args"], {"call": "cuInit", "arguments": "0", "result": "CUDA_SUCCESS"}
        )
        self.assertIn(f"'{image}'", events["call", "cuModuleLoad"]["args"]["arguments"])
        address = events["call", "cuMemAlloc_v2"]["args"]["arguments"].split(" -> ")[1]
        self.assertTrue(events["copy", "cuMemcpyDtoH_v2"]["args"]["arguments"].endswith(address))
        launch, compilation = events["launch", "store"], events["compile", "store"]
        self.assertLess(launch["ts"], compilation["ts"])
        self.assertLess(compilation["ts"] + compilation["dur"], launch["ts"] + launch["dur"])
        self.assertNotIn("ptx", launch["args"] | compilation["args"])

    def test_has_the_ptx_of_what_fails(self) -> None:
        for category, body in ("compile", "wgmma.fence.sync.aligned;"), ("module", "what;"), ("launch", "trap;"):
            events = self.trace(PROBE, self.file("k.ptx", HEAD + kernel(body=body)), status=1, CUDA_LAUNCH_BLOCKING="1")
            (failure,) = (event for event in events if "ptx" in event["args"])
            self.assertEqual(failure["cat"], category)
            self.assertIn(body, failure["args"]["ptx"])

    def test_processes_share_the_file(self) -> None:
        events = self.trace("sh", "-c", 'cd /; for i in 1 2 3 4; do "$0" & done; wait', PROBE)
        self.assertEqual(len({event["pid"] for event in events if event["name"] == "cuCtxDestroy_v2"}), 4)

    def test_only_a_trace_is_overwritten(self) -> None:
        program = self.file("program", "#!/bin/sh\n")
        self.assertIn("not a trace", self.cuprite("run", "--trace", program, "true", status=125).stderr)
        self.assertEqual(program.read_text(), "#!/bin/sh\n")
        for _ in range(2):
            self.cuprite("run", f"--trace={self.folder}/again.json", "true")

    def test_file_that_cannot_be_written(self) -> None:
        done = self.cuprite("run", "--trace", self.folder / "absent/trace.json", "--", "true", status=125)
        self.assertIn("cannot write", done.stderr)


if __name__ == "__main__":
    unittest.main()
