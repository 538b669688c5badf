"""IAS: iterative attribute selection on generated, out-of-the-box data."""

from dataclasses import dataclass

import numpy as np

from zslbench.api import Fidelity, Learner, Needs, PostProcessor, Scorer, Share, Task, hookimpl
from zslbench_plugins.numerics.attribute_subsets import SHARES, attribute_count, kept_count, on_subset
from zslbench_plugins.numerics.avae import generate
from zslbench_plugins.numerics.bilinear_selection import bilinear_order
from zslbench_plugins.numerics.masked_selection import masked_order


@dataclass(frozen=True)
class IAS(PostProcessor):
    """Generates samples of the unseen classes, and greedily keeps the attributes that classify them best."""

    citation = "Xu, Tsang and Liu, Neural Computation 2020"
    fidelity = Fidelity.DEPARTS
    needs = Needs.UNSEEN_CLASSES
    space = {"keep": SHARES}

    keep: Share = 0.65

    def fit(self, base: Learner, task: Task, rng: np.random.Generator) -> Scorer:
        attributes, seed = attribute_count(task), int(rng.integers(2**63))
        inductive = task.limited_to(Needs.UNSEEN_CLASSES)
        rows, labels = inductive.memo(
            ("ias rows", seed), lambda: generate(task, task.unseen, max(20, 1000 // len(task.unseen)), seed)
        )
        order = None
        if Needs.TEST_ROWS not in base.needs:
            order = inductive.memo(
                ("ias order", seed, base),
                lambda: masked_order(base.fit(task), rows, labels, task.unseen, task.device),
            )
        refit = order is None
        if order is None:
            order = inductive.memo(("ias order", seed), lambda: bilinear_order(inductive, rows, labels))
        count = kept_count(self.keep, attributes)
        return on_subset(base, task, order.columns, count, refit=refit, losses=order.losses.tolist())


@hookimpl
def zslbench_postprocessors() -> dict[str, type[PostProcessor]]:
    return {"ias": IAS}
