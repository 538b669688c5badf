"""Users' methods, whose scorers hold what the libraries and the api give them."""

from functools import partial

import numpy as np
import torch

from zslbench.api import Method, PostProcessor, hookimpl, unit_rows


class Network(torch.nn.Module):
    def __init__(self, width, attributes):
        super().__init__()
        self.layers = torch.nn.Sequential(torch.nn.BatchNorm1d(width), torch.nn.Linear(width, attributes))
        self.activation, self.ending = torch.nn.functional.relu, torch.nn.Tanh

    def forward(self, rows):
        return self.ending()(self.activation(self.layers(rows) + 1))


class Torch(Method):
    def fit(self, task, rng):
        import torch.nn.functional as functional

        device = torch.device(task.device)
        network = Network(task.width, len(task.seen.columns)).to(device).eval()

        @torch.no_grad()
        def score(features, classes):
            mapped = functional.normalize(network(torch.tensor(features, device=device)))
            return mapped @ torch.tensor(classes.vectors, dtype=torch.float32, device=device).T

        return score


class Estimators(Method):
    def fit(self, task, rng):
        from sklearn.decomposition import PCA
        from sklearn.linear_model import LogisticRegression
        from sklearn.pipeline import make_pipeline
        from sklearn.preprocessing import Normalizer

        model = make_pipeline(PCA(4), LogisticRegression()).fit(task.features, task.labels)

        def score(features, classes):
            mixed = Normalizer().transform(model.predict_proba(features) @ task.seen.vectors)
            return mixed @ classes.vectors.T

        return score


class Sparse(Method):
    def fit(self, task, rng):
        from scipy.sparse import csr_array

        weights = csr_array(np.linalg.pinv(task.seen.vectors) @ task.class_means())
        return partial(cosines, weights=weights, scale=unit_rows, squash=np.tanh, kind=np.float32)


def cosines(features, classes, weights, scale, squash, kind):
    return squash(scale(features) @ scale(classes.vectors @ weights).T).astype(kind)


class Centred(PostProcessor):
    def fit(self, base, task, rng):
        fitted, similarity = base.fit(task), task.seen.similarity
        return lambda features, classes: (
            fitted(features, classes) - similarity(classes).mean(axis=0) * len(base.parts)
        )


@hookimpl
def zslbench_methods():
    return {"own-torch": Torch, "own-estimators": Estimators, "own-sparse": Sparse}


@hookimpl
def zslbench_postprocessors():
    return {"own-centred": Centred}
