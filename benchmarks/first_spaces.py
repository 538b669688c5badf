"""A plugin with the first release's spaces, so that both releases try the same settings."""

from dataclasses import dataclass
from typing import Any, ClassVar

from zslbench.api import Method, hookimpl
from zslbench_plugins.methods.sae import SAE
from zslbench_plugins.methods.stzsl.method import STZSL, TransductiveSTZSL


@dataclass(frozen=True)
class FirstSAE(SAE):
    space: ClassVar[Any] = [
        {"preprocess": ["none", "whiten"], "direction": [direction], "lam": values}
        for direction, values in (
            ("decoder", [0.01, 0.03, 0.1, 0.3, 1.0, 3.0, 10.0]),
            ("encoder", [0.01, 0.1, 1.0, 10.0, 100.0, 1000.0]),
        )
    ]


@dataclass(frozen=True, kw_only=True)
class FirstSTZSL(STZSL):
    """That release had no cap on r, and no generalised scores."""

    scores_seen = False
    space: ClassVar[Any] = [
        {"ridge": [1.0, 0.1, 10.0], "m_s": ["some", "few"]},
        {"c": [0.3]},
        {"m_s": ["many"]},
        {"beta": [0.3, 1.0]},
        {"class_map": ["identity"]},
    ]
    cap: bool = False


@dataclass(frozen=True, kw_only=True)
class FirstTransductiveSTZSL(TransductiveSTZSL):
    scores_seen = False
    space: ClassVar[Any] = [
        {"ridge": [1.0, 0.1, 10.0]},
        {"m_t": ["few"]},
        {"c": [0.3]},
        {"m_s": ["some"]},
        {"beta": [0.3]},
        {"class_map": ["identity"]},
    ]
    cap: bool = False


@hookimpl
def zslbench_methods() -> dict[str, type[Method]]:
    return {"first-sae": FirstSAE, "first-stzsl": FirstSTZSL, "first-stzsl-t": FirstTransductiveSTZSL}
