"""A plugin-based benchmark harness for zero-shot learning.

The public surface is these names, `zslbench.api`, `zslbench.testing` and the command line.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from zslbench.library.comparison import compare, load_dataset
    from zslbench.library.make_dataset import make_dataset
    from zslbench.model.fitting import fit
    from zslbench.model.loading import load_model
    from zslbench.model.model import Model

__all__ = ["Model", "compare", "fit", "load_dataset", "load_model", "make_dataset"]
__version__ = "0.2.0"

_HOMES = {
    "compare": "library.comparison",
    "load_dataset": "library.comparison",
    "Model": "model.model",
    "fit": "model.fitting",
    "load_model": "model.loading",
    "make_dataset": "library.make_dataset",
}


def __getattr__(name: str) -> Any:
    """Import on first use, so that `zslbench --help` does not wait for numpy."""
    if name not in _HOMES:
        raise AttributeError(f"module 'zslbench' has no attribute {name!r}")
    return getattr(import_module(f"zslbench.{_HOMES[name]}"), name)
