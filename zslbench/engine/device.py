"""Resolves `--device`."""

from zslbench.api.errors import InputError, find_name

DEVICES = ["cpu", "cuda", "auto"]


def resolve_device(choice: str, place: int | None = None) -> str:
    """`cpu` or `cuda`. A worker's number `place` selects one of the machine's GPUs, round-robin."""
    choice = find_name("device", choice, DEVICES)
    if choice == "cpu":
        return choice
    import torch

    if not torch.cuda.is_available():
        if choice == "cuda":
            raise InputError(f"torch {torch.__version__} finds no CUDA GPU here. Use --device cpu or auto.")
        return "cpu"
    if place is not None:
        torch.cuda.set_device(place % torch.cuda.device_count())
    return "cuda"
