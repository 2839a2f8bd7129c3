"""Real models, each against the CPU device."""

import copy
import unittest
from typing import Any

import timm
import torch
import torch.nn.functional as F
import transformers
from devices import assert_close, check_training
from torch import nn

# cuDNN may convolve f32 as TF32, which has the precision of f16.
CONVOLUTION = 5e-3


class ResNet(unittest.TestCase):
    def setUp(self) -> None:
        torch.manual_seed(0)
        self.model = timm.create_model("hf_hub:timm/resnet18.a1_in1k", pretrained=True)

    def test_inference(self) -> None:
        image = F.interpolate(torch.randn(1, 3, 14, 14), size=224, mode="bicubic")
        with torch.inference_mode():
            expected = self.model.eval()(image)
            actual = self.model.cuda()(image.cuda())
        assert_close(actual, expected, CONVOLUTION)
        self.assertEqual(actual.topk(5).indices.tolist(), expected.topk(5).indices.tolist())

    def test_training_step(self) -> None:
        def loss(model: Any, images: Any, labels: Any) -> Any:
            return F.cross_entropy(model(images), labels)

        check_training(self.model.train(), loss, torch.randn(4, 3, 64, 64), torch.arange(4), tolerance=CONVOLUTION)


class GPT2(unittest.TestCase):
    def test_generation(self) -> None:
        name = "openai-community/gpt2"
        model = transformers.AutoModelForCausalLM.from_pretrained(name)
        prompt = transformers.AutoTokenizer.from_pretrained(name)("The capital of France is", return_tensors="pt")
        options = {"max_new_tokens": 8, "do_sample": False, "output_logits": True, "return_dict_in_generate": True}
        expected = model.generate(**prompt, **options)
        actual = model.cuda().generate(**prompt.to("cuda"), **options)
        self.assertEqual(actual.sequences.tolist(), expected.sequences.tolist())
        assert_close(actual.logits, expected.logits, 1e-4)


class PPO(unittest.TestCase):
    """An agent learns to walk to the origin. Its noise is drawn on the CPU, so that both devices see the same."""

    WALKERS, STEPS, AXES, WIDTH = 16, 4, 4, 1024
    SPREAD, DISCOUNT, CLIP = 0.3, 0.9, 0.2

    def act(self, policy: Any, places: Any) -> tuple[Any, Any]:
        outputs = policy(places)
        return torch.distributions.Normal(outputs[..., 1:], self.SPREAD), outputs[..., 0]

    def roll_out(self, policy: Any, start: Any, noises: Any) -> list[Any]:
        steps, places = [], start
        for noise in noises:
            choices, values = self.act(policy, places)
            moves = choices.mean + self.SPREAD * noise
            steps.append((places, moves, choices.log_prob(moves).sum(-1), values, -(places + moves).square().mean(-1)))
            places = places + moves
        return [torch.stack(column) for column in zip(*steps, strict=True)]

    def improve(self, policy: Any, optimiser: Any, rollout: list[Any]) -> Any:
        places, moves, old_likelihoods, old_values, rewards = rollout
        returns = rewards.clone()
        for step in reversed(range(self.STEPS - 1)):
            returns[step] += self.DISCOUNT * returns[step + 1]
        advantages = F.layer_norm(returns - old_values, returns.shape)
        choices, values = self.act(policy, places)
        ratios = (choices.log_prob(moves).sum(-1) - old_likelihoods).exp()
        gain = torch.minimum(ratios * advantages, ratios.clamp(1 - self.CLIP, 1 + self.CLIP) * advantages)
        loss = 0.5 * F.mse_loss(values, returns) - gain.mean()
        optimiser.zero_grad()
        loss.backward()
        nn.utils.clip_grad_norm_(policy.parameters(), 0.5)
        optimiser.step()
        return loss

    def train(self, untrained: Any, device: str) -> list[Any]:
        torch.manual_seed(1)
        policy = copy.deepcopy(untrained).to(device)
        optimiser = torch.optim.Adam(policy.parameters(), lr=1e-4, eps=1e-5)
        history = []
        for draws in torch.randn(3, 1 + self.STEPS, self.WALKERS, self.AXES).to(device):
            with torch.no_grad():
                rollout = self.roll_out(policy, draws[0], draws[1:])
            history += [*rollout, *(self.improve(policy, optimiser, rollout) for _ in range(2))]
        return [*history, self.weights(policy.cpu()) - self.weights(untrained)]

    def weights(self, policy: Any) -> Any:
        return nn.utils.parameters_to_vector(policy.parameters())

    def test_training(self) -> None:
        torch.manual_seed(0)
        hidden = [
            layer for size in (self.AXES, self.WIDTH, self.WIDTH) for layer in (nn.Linear(size, self.WIDTH), nn.Tanh())
        ]
        policy = nn.Sequential(*hidden, nn.Linear(self.WIDTH, 1 + self.AXES))
        self.assertGreater(len(self.weights(policy)), 2_000_000)
        actual = self.train(policy, "cuda")
        assert_close(actual, self.train(policy, "cpu"), 1e-3)
        self.assertGreater(actual[-1].abs().max(), 1e-4)


if __name__ == "__main__":
    unittest.main()
