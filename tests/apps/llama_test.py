"""Unmodified llama.cpp on Cuprite, against llama.cpp's own code for the CPU."""

import json
import math
import os
import re
import statistics
import tempfile
import unittest
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from harness import ROOT, Command, free_port, model, program, request, run, serving

WHERE = os.environ.get("CUPRITE_TEST_ON", "cpu")
OFFLOADED: Command = ["--gpu-layers", "99"]
WITHOUT_GPU: Command = ["--device", "none"]
QUESTION = "The capital of France is"
LONG_PROMPT = "Sphinx-of-black-quartz,-judge-my-vow.-" * 2  # a token for each byte
# The root mean square of the error, over that of the logits. Quantised weights make each side round its activations to
# 8 bits in its own way.
TOLERANCES = {"F16": 0.01, "Q8_0": 0.1, "Q4_K_M": 0.1}
PRECISIONS = ["F16", "Q8_0", "Q4_K_M"]
VOCABULARY, LETTER_TOKEN = 260, 3 + ord("a")
FLASH_ATTENTION = "Flash Attention was auto, set to enabled"


def llama(name: str, weights: Path, *options: str | Path) -> Command:
    return [program("llama", f"llama-{name}"), "--model", weights, *options]


@contextmanager
def server(weights: Path, options: Command, where: str = "cpu") -> Iterator[tuple[int, Path]]:
    """Gives the port and the log."""
    port = free_port()
    with tempfile.NamedTemporaryFile() as log:
        common: Command = ["--host", "127.0.0.1", "--port", str(port), "--ctx-size", "256", "--log-file", log.name]
        command = llama("server", weights, "--no-warmup", "--parallel", "1", *common, *options)
        with serving(command, port, "/health", where):
            yield port, Path(log.name)


def centred_logits(port: int, prompt: str, tokens: int) -> list[list[float]]:
    """Those after the prompt, and after each further token, which is forced to be the same."""
    forced = {"n_predict": tokens, "logit_bias": [[LETTER_TOKEN, 1000]], "temperature": 0, "n_probs": VOCABULARY}
    rows = []
    for step in request(port, "/completion", {"prompt": prompt} | forced)["completion_probabilities"]:
        row = [entry["logprob"] for entry in sorted(step["top_logprobs"], key=lambda entry: entry["id"])]
        mean = statistics.fmean(row)
        rows.append([value - mean for value in row])
    return rows


class Logits(unittest.TestCase):
    """They come from the server, because llama-debug turns off the fusion of kernels."""

    def compare(self, name: str, precision: str, prompt: str, *options: str) -> str:
        weights, tokens = model(name, precision), 4
        with server(weights, [*options, *WITHOUT_GPU]) as (port, _):
            expected = centred_logits(port, prompt, tokens)
        with server(weights, [*options, *OFFLOADED], WHERE) as (port, log_file):
            actual = centred_logits(port, prompt, tokens)
            log = log_file.read_text(errors="replace")
        errors = [math.dist(ours, theirs) / math.hypot(*theirs) for ours, theirs in zip(actual, expected, strict=True)]
        print(f"{name} {precision} on {WHERE}: relative errors", *(f"{error:.2g}" for error in errors))
        self.assertIn("offloaded 3/3 layers to GPU", log)
        self.assertEqual(len(errors), tokens)
        self.assertTrue(all(error < TOLERANCES[precision] for error in errors), errors)
        return log

    def test_single_tokens(self) -> None:
        self.assertIn(FLASH_ATTENTION, self.compare("tiny", "F16", "Sphinx", "--ubatch-size", "1"))

    def test_long_prompt(self) -> None:
        self.assertIn(FLASH_ATTENTION, self.compare("tiny", "F16", LONG_PROMPT))

    def test_quantised(self) -> None:
        self.compare("tiny", "Q4_K_M", LONG_PROMPT)

    def test_attention_by_cublas(self) -> None:
        self.compare("tiny", "F16", LONG_PROMPT, "--flash-attn", "off")

    def test_experts(self) -> None:
        self.compare("experts", "F16", LONG_PROMPT)

    def test_quantised_experts(self) -> None:
        self.compare("experts", "Q8_0", LONG_PROMPT)


class SmolLM(unittest.TestCase):
    def test_completion(self) -> None:
        for precision in PRECISIONS:
            options = ["--prompt", QUESTION, "--predict", "4", "--temp", "0", "--no-conversation", "--ctx-size", "256"]
            done = run(llama("completion", model("smollm", precision), *options, *OFFLOADED))
            print(f"{precision}: {done.stdout.strip()}")
            self.assertIn("offloaded 31/31 layers to GPU", done.stderr)
            self.assertIn(f"{QUESTION} Paris", done.stdout)

    def perplexity(self, precision: str, options: Command) -> float:
        """Each side rounds activations in its own way, which moves the figure for one short chunk by about 1%."""
        text: Command = ["--file", ROOT / "LICENSE-APACHE", "--ctx-size", "128", "--batch-size", "128", "--chunks", "4"]
        done = run(llama("perplexity", model("smollm", precision), "--no-warmup", *text, *options))
        return float(re.findall(r"Final estimate: PPL = ([0-9.]+)", done.stdout + done.stderr)[0])

    def test_perplexity(self) -> None:
        for precision in PRECISIONS:
            expected, actual = self.perplexity(precision, WITHOUT_GPU), self.perplexity(precision, OFFLOADED)
            print(f"{precision}: perplexity {actual}, and {expected} without the GPU")
            self.assertAlmostEqual(actual, expected, delta=expected / 100)

    def test_server(self) -> None:
        with server(model("smollm", "Q8_0"), OFFLOADED) as (port, _):
            answer = request(port, "/completion", {"prompt": QUESTION, "n_predict": 3, "temperature": 0})
        self.assertIn("Paris", answer["content"])


class Bench(unittest.TestCase):
    def test_bench(self) -> None:
        options = ["--n-prompt", "32", "--n-gen", "4", "--repetitions", "1", "--output", "json"]
        rows = json.loads(run(llama("bench", model("tiny", "F16"), *options)).stdout)
        self.assertEqual([(row["n_prompt"], row["n_gen"]) for row in rows], [(32, 0), (0, 4)])
        for row in rows:
            self.assertIn("CUDA", row["backends"])
            self.assertIn("Cuprite", row["gpu_info"])


if __name__ == "__main__":
    unittest.main()
