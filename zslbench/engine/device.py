"""`--device`."""

from zslbench.api.errors import InputError, find_name


def resolve_device(choice: str) -> str:
    """`cpu` or `cuda`. Asking for the CPU does not import torch."""
    choice = find_name("device", choice, ["cpu", "cuda", "auto"])
    if choice == "cpu":
        return choice
    import torch

    if choice == "cuda" and not torch.cuda.is_available():
        raise InputError(f"torch {torch.__version__} finds no CUDA GPU here. Use --device cpu or auto.")
    return "cuda" if torch.cuda.is_available() else "cpu"
