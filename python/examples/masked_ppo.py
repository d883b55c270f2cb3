"""PPO with action masks, in PyTorch. One small network scores each action from its features.

The settings are those of ``vmsched train -agent ppo``.
"""

import argparse
from typing import Any

import gymnasium
import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

import vmsched

ENVS, ROLLOUT, MINIBATCH, EPOCHS, HIDDEN = 128, 64, 1024, 2, 32
GAMMA, LAMBDA, CLIP, ENTROPY, LEARNING_RATE = 0.99, 0.95, 0.2, 0.02, 3e-3
MASKED = -1e9


class Agent:
    def __init__(self, sample: Tensor) -> None:
        """``sample`` has the features of some legal actions, by which all are standardised."""
        width = sample.shape[-1]
        self.mean, self.deviation = sample.mean(0), sample.std(0).clamp(min=0.05)
        self.actor = nn.Sequential(nn.Linear(width, HIDDEN), nn.ReLU(), nn.Linear(HIDDEN, 1))
        self.critic = nn.Sequential(nn.Linear(width, HIDDEN), nn.ReLU(), nn.Linear(HIDDEN, 1))
        nn.init.zeros_(self.actor[-1].weight)
        nn.init.zeros_(self.critic[-1].weight)

    def standardise(self, features: NDArray[np.float32]) -> Tensor:
        return (torch.from_numpy(features) - self.mean) / self.deviation

    def log_probabilities(self, features: Tensor, masks: Tensor) -> Tensor:
        return self.actor(features).squeeze(-1).masked_fill(~masks, MASKED).log_softmax(-1)

    def value(self, features: Tensor, masks: Tensor) -> Tensor:
        weights = masks / masks.sum(-1, keepdim=True).clamp(min=1)
        return self.critic((features * weights.unsqueeze(-1)).sum(-2)).squeeze(-1)

    def __call__(self, features: NDArray[np.float32], masks: NDArray[np.bool_]) -> Any:
        """Returns the best action of each decision."""
        with torch.no_grad():
            return self.log_probabilities(self.standardise(features), torch.from_numpy(masks)).argmax(-1).numpy()


def collect(envs: Any, agent: Agent, observations: NDArray[np.float32]) -> tuple[list[Tensor], NDArray[np.float32]]:
    """Plays one rollout. Returns its features, masks, actions, log-probabilities, advantages and returns."""
    steps, results = [], []
    for _ in range(ROLLOUT):
        features, masks = agent.standardise(observations), torch.from_numpy(envs.action_masks())
        logs = agent.log_probabilities(features, masks)
        actions = torch.multinomial(logs.exp(), 1)
        observations, rewards, terminated, truncated, info = envs.step(actions.squeeze(1).numpy())
        for i in np.flatnonzero(truncated):  # the episode would have gone on, so its rest is estimated
            mask = torch.from_numpy(info["final_info"]["action_mask"][i])
            rewards[i] += GAMMA * agent.value(agent.standardise(info["final_obs"][i]), mask).item()
        steps.append((features, masks, actions, logs.gather(1, actions)))
        results.append((torch.from_numpy(rewards), torch.from_numpy(~(terminated | truncated))))

    features, masks, actions, logs = (torch.stack(column) for column in zip(*steps, strict=True))
    values = agent.value(features, masks)
    advantages, advantage = torch.zeros_like(values), torch.zeros(ENVS)
    later = agent.value(agent.standardise(observations), torch.from_numpy(envs.action_masks()))
    for t in reversed(range(ROLLOUT)):
        reward, goes_on = results[t]
        advantage = reward + GAMMA * goes_on * (later + LAMBDA * advantage) - values[t]
        advantages[t], later = advantage, values[t]
    rollout = [features, masks, actions, logs, advantages, advantages + values]
    return [column.flatten(0, 1) for column in rollout], observations


def loss(agent: Agent, minibatch: list[Tensor], entropy_weight: float) -> Tensor:
    features, masks, actions, old_logs, advantages, returns = minibatch
    logs = agent.log_probabilities(features, masks)
    ratios = (logs.gather(1, actions) - old_logs).exp().squeeze(1)
    advantages = (advantages - advantages.mean()) / (advantages.std() + 1e-8)
    gain = torch.min(ratios * advantages, ratios.clamp(1 - CLIP, 1 + CLIP) * advantages).mean()
    entropy = -(logs.exp() * logs).sum(-1).mean()
    return 0.5 * (agent.value(features, masks) - returns).square().mean() - gain - entropy_weight * entropy


def train(steps: int, seed: int, **settings: Any) -> Agent:
    torch.manual_seed(seed)
    envs: Any = gymnasium.make_vec("vmsched/Fading-v0", ENVS, observation="features", reward="risk", **settings)
    observations, _ = envs.reset(seed=seed)
    envs.action_space.seed(seed)
    sample = []
    for _ in range(200):
        sample.append(observations[envs.action_masks()])
        observations = envs.step(envs.action_space.sample())[0]
    agent = Agent(torch.from_numpy(np.concatenate(sample)))
    optimizer = torch.optim.Adam([*agent.actor.parameters(), *agent.critic.parameters()], fused=True)

    rounds = max(steps // (ENVS * ROLLOUT), 1)
    for done in range(rounds):
        left = 1 - done / rounds
        optimizer.param_groups[0]["lr"] = LEARNING_RATE * left
        with torch.no_grad():
            rollout, observations = collect(envs, agent, observations)
        for _ in range(EPOCHS):
            for picks in torch.randperm(ENVS * ROLLOUT).split(MINIBATCH):
                optimizer.zero_grad()
                loss(agent, [column[picks] for column in rollout], ENTROPY * left).backward()
                nn.utils.clip_grad_norm_(agent.actor.parameters(), 1)
                nn.utils.clip_grad_norm_(agent.critic.parameters(), 1)
                optimizer.step()
    envs.close()
    return agent


def score(agent: Agent, **settings: Any) -> vmsched.Report:
    rivals = ["first-fit", "best-fit"]
    return vmsched.evaluate({"ppo": agent}, "fading", beside=rivals, observation="features", batched=True, **settings)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trace", help="a CSV file of requests (default: synthetic)")
    parser.add_argument("--steps", type=int, default=2_000_000)
    parser.add_argument("--seed", type=int, default=1)
    arguments = parser.parse_args()
    print(score(train(arguments.steps, arguments.seed, trace=arguments.trace), trace=arguments.trace))
