"""`cuprite cache`."""

import os
import time
import unittest

from commands import BUILD, HEAD, CommandTest, kernel


class Cache(CommandTest):
    def setUp(self) -> None:
        super().setUp()
        image = self.file("k.ptx", HEAD + kernel())
        self.cuprite("run", BUILD / "tests/driver/driver_probe", image, CUPRITE_BACKEND="cpu")
        self.entries = sorted(self.cache.glob("*/*"))
        self.assertGreater(len(self.entries), 1)

    def test_show_and_clear_touch_only_entries(self) -> None:
        notes = self.entries[0].with_name("notes.txt")
        notes.write_text("mine")
        shown = self.report("cache")
        self.assertEqual((shown["folder"], shown["entries"]), (str(notes.parent), len(self.entries)))
        self.assertGreaterEqual(shown["bytes"], sum(entry.stat().st_size for entry in self.entries))
        cleared = self.report("cache", "clear")
        self.assertEqual((cleared["entries"], cleared["removed"]), (0, len(self.entries)))
        self.assertEqual(list(self.cache.glob("*/*")), [notes])

    def test_verify_finds_damage_and_prune_removes_it(self) -> None:
        self.assertEqual(self.report("cache", "verify")["damaged"], 0)
        self.entries[0].write_bytes(self.entries[0].read_bytes()[:-1])
        self.assertEqual(self.report("cache", "verify", status=1)["damaged"], 1)
        self.assertEqual(self.report("cache", "prune")["removed"], 1)
        self.assertEqual(sorted(self.cache.glob("*/*")), self.entries[1:])

    def test_prune_by_age_and_size(self) -> None:
        long_ago = time.time() - 10 * 86400
        os.utime(self.entries[0], (long_ago, long_ago))
        self.cuprite("cache", "verify")  # which is no use of an entry
        self.assertEqual(self.report("cache", "prune", "--days", "11", "--size", "1")["removed"], 0)
        self.assertEqual(self.report("cache", "prune", "--days", "9")["removed"], 1)
        self.assertEqual(self.report("cache", "prune", "--size", "0")["entries"], 0)

    def test_what_it_refuses(self) -> None:
        for arguments in ["erase"], ["clear", "--days", "1"], ["prune", "--size", "big"], ["show", "clear"]:
            self.cuprite("cache", *arguments, status=2)
        self.assertIn("no cache", self.cuprite("cache", status=1, CUPRITE_CACHE_SIZE="0").stderr)
        self.assertEqual(sorted(self.cache.glob("*/*")), self.entries)


if __name__ == "__main__":
    unittest.main()
