"""The device's random numbers. They have a generator of their own, so the CPU's draws are the same as on a board."""

import torch

from torch_npu.npu.streams import Device

__all__ = ["get_rng_state", "initial_seed", "manual_seed", "manual_seed_all", "seed", "seed_all", "set_rng_state"]

generator = torch.ops.ptosim.default_generator()


def manual_seed(seed: int) -> None:
    generator.manual_seed(int(seed))


def seed() -> None:
    generator.seed()


manual_seed_all = manual_seed
seed_all = seed


def initial_seed() -> int:
    return int(generator.initial_seed())


def get_rng_state(device: Device = None) -> torch.Tensor:
    return generator.get_state()


def set_rng_state(new_state: torch.Tensor, device: Device = None) -> None:
    generator.set_state(new_state)
