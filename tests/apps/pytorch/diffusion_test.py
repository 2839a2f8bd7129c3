"""Stable Diffusion 1.5's architecture, shrunk and with seeded weights, against the CPU device."""

import gc
import string
import unittest
from typing import Any

import diffusers
import peft
import torch
import torch.nn.functional as F
import transformers
from devices import assert_close, check_training

WIDTH = 32
PROMPT = "an astronaut riding a horse"
# cuDNN may convolve f32 as TF32, which has the precision of f16.
TOLERANCE = 5e-3


def make_pipeline() -> Any:
    torch.manual_seed(0)
    letters = string.ascii_lowercase
    words = ["<|startoftext|>", "<|endoftext|>", *letters, *(f"{letter}</w>" for letter in letters)]
    text = transformers.CLIPTextConfig(
        vocab_size=len(words),
        bos_token_id=0,
        eos_token_id=1,
        hidden_size=WIDTH,
        intermediate_size=4 * WIDTH,
        num_hidden_layers=2,
        num_attention_heads=4,
    )
    unet = diffusers.UNet2DConditionModel(
        sample_size=16,
        block_out_channels=(WIDTH, 2 * WIDTH, 2 * WIDTH),
        down_block_types=("CrossAttnDownBlock2D", "CrossAttnDownBlock2D", "DownBlock2D"),
        up_block_types=("UpBlock2D", "CrossAttnUpBlock2D", "CrossAttnUpBlock2D"),
        layers_per_block=1,
        attention_head_dim=2,
        norm_num_groups=8,
        cross_attention_dim=WIDTH,
    )
    vae = diffusers.AutoencoderKL(
        block_out_channels=(WIDTH, WIDTH),
        down_block_types=("DownEncoderBlock2D",) * 2,
        up_block_types=("UpDecoderBlock2D",) * 2,
        norm_num_groups=8,
    )
    pipeline = diffusers.StableDiffusionPipeline(
        tokenizer=transformers.CLIPTokenizer({word: n for n, word in enumerate(words)}, [], model_max_length=77),
        text_encoder=transformers.CLIPTextModel(text).eval(),
        unet=unet,
        vae=vae,
        scheduler=diffusers.PNDMScheduler(
            beta_start=0.00085, beta_end=0.012, beta_schedule="scaled_linear", skip_prk_steps=True, steps_offset=1
        ),
        safety_checker=None,
        feature_extractor=None,
        requires_safety_checker=False,
    )
    pipeline.set_progress_bar_config(disable=True)
    return pipeline


def draw(pipeline: Any, prompt: str = PROMPT) -> Any:
    noise = torch.randn(1, 4, 16, 16, generator=torch.Generator().manual_seed(0)).to(pipeline.dtype)
    return pipeline(prompt, latents=noise, num_inference_steps=3, output_type="pt").images


class StableDiffusion(unittest.TestCase):
    def test_image(self) -> None:
        expected = draw(make_pipeline())
        # The prompt must matter by more than the tolerance, or a faulty text encoder would pass.
        self.assertGreater((expected - draw(make_pipeline(), "a cat")).abs().max(), 0.1)
        assert_close(draw(make_pipeline().to("cuda")), expected, 1 / 255)
        assert_close(draw(make_pipeline().to("cuda", torch.float16)), expected, 8 / 255)

    def test_lora_step(self) -> None:
        pipeline = make_pipeline()
        with torch.no_grad():
            text, _ = pipeline.encode_prompt(PROMPT, "cpu", 1, do_classifier_free_guidance=False)
        pipeline.unet.requires_grad_(False)
        attention = ["to_q", "to_k", "to_v", "to_out.0"]
        pipeline.unet.add_adapter(peft.LoraConfig(r=4, target_modules=attention, init_lora_weights=False))

        def loss(unet: Any, latents: Any, noise: Any, step: Any, text: Any) -> Any:
            return F.mse_loss(unet(pipeline.scheduler.add_noise(latents, noise, step), step, text).sample, noise)

        check_training(
            pipeline.unet, loss, *torch.randn(2, 1, 4, 16, 16), torch.tensor([500]), text, tolerance=TOLERANCE
        )

    def test_the_memory_comes_back(self) -> None:
        def free_after_use() -> int:
            draw(make_pipeline().to("cuda"))
            held = torch.cuda.mem_get_info()[0]
            gc.collect()
            torch.cuda.empty_cache()
            free = int(torch.cuda.mem_get_info()[0])
            self.assertGreater(free, held)
            return free

        self.assertEqual(free_after_use(), free_after_use())


if __name__ == "__main__":
    unittest.main()
