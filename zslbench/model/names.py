"""An allowlist of the classes, functions and modules that a model file may name, and a table of renames.

A name is checked before anything is imported for it. List nothing here that opens files or connections.
"""

import importlib
from collections.abc import Mapping
from dataclasses import dataclass, field
from types import ModuleType

# What users' files call something, and its name today. Either is "module" or "module:Name", and covers all
# that lies inside. Never remove a line; if a name moves again, change its right side.
RENAMED: dict[str, str] = {
    "zslbench_plugins.methods.iap:_IAPScorer": "zslbench_plugins.numerics.posteriors:IndirectScorer",
    "zslbench_plugins.methods.joint:_whitener": "zslbench_plugins.numerics.covariance:whitener",
    "zslbench_plugins.numerics.candidates": "zslbench_plugins.numerics.transduction",
}


def _names(prefix: str, **by_module: str) -> frozenset[str]:
    return frozenset(f"{prefix}.{key}:{name}" for key, names in by_module.items() for name in names.split())


def _modules(prefix: str, names: str) -> frozenset[str]:
    return frozenset(f"{prefix}.{name}" for name in names.split())


FOR_ANY_ENTRY = _names(
    "zslbench.api",
    arrays="unit_rows",
    classes="Classes",
    learner="Fitted Learner _reusing",
    method="AttributeTerms",
    preprocessing="Transform",
    rows="Rows",
    task="Task",
    whitening="ThinWhitener",
)
FOR_BUILT_IN_NETWORKS = _names(
    "torch.nn.modules", activation="LeakyReLU ReLU Sigmoid Tanh", container="Sequential", linear="Linear"
)
FOR_ESTIMATORS = {"zslbench.api.regressor:Regression.fit", "scipy.sparse"} | _modules(
    "sklearn",
    "_loss base calibration cluster compose covariance cross_decomposition decomposition "
    "discriminant_analysis dummy ensemble feature_extraction feature_selection frozen gaussian_process "
    "impute isotonic kernel_approximation kernel_ridge linear_model manifold metrics mixture model_selection "
    "multiclass multioutput naive_bayes neighbors neural_network pipeline preprocessing random_projection "
    "semi_supervised svm tree utils._bunch utils._metadata_requests",
)
FOR_USERS_CODE = (
    FOR_ESTIMATORS
    | _modules("torch", "nn.modules nn.functional utils._contextlib autograd.grad_mode")
    | _names(
        "zslbench.api",
        arrays="chunks",
        auxiliary="ClassGraph ClassVectors",
        dataset="Split",
        errors="InputError NotApplicable find_name near_matches",
        limits="check_size",
        method="Fidelity Method Part PostProcessor",
        metric="Predictions",
        names="clean_name match_classes",
        task="Needs",
    )
)
WHOLE_MODULES = ("math", "numpy", "torch", "torch.nn", "torch.nn.functional")  # which a user's code may hold

_SCORING_FOLDERS = {"methods", "postprocessors", "numerics"}  # of the built-ins' package
_NEVER_IN_A_SCORER = {"studies", "plots", "lazy", "tests", "externals", "_plot"}  # as part of a module's name
_ONLY_CLASSES = ("sklearn", "scipy", "torch.nn.modules")


class NotData(Exception):
    """A scorer cannot be saved as data, or cannot be rebuilt from what was saved."""


@dataclass(frozen=True)
class Names:
    """The allowlist for one entry's model file."""

    allowed: frozenset[str]
    own: frozenset[str] = frozenset()  # the user's modules, which are trusted whole
    moved: Mapping[str, str] = field(default_factory=dict)  # today's module of each part, by its stored one

    def today(self, module: str, name: str) -> tuple[str, str]:
        stored = f"{module}:{name}"
        old = max((old for old in RENAMED if _covers(old, stored)), key=len, default="")
        if not old:
            return self.moved.get(module, module), name
        module, _, name = (RENAMED[old] + stored.removeprefix(old)).partition(":")
        return module, name

    def is_own(self, module: str, name: str) -> bool:
        return self.today(module, name)[0] in self.own

    def home(self, module: str, name: str, is_class: bool) -> tuple[ModuleType, str]:
        """The module that holds a stored class or function, and its name there. NotData if not allowed."""
        module, name = self.today(module, name)
        is_allowed = (
            any(_covers(each, f"{module}:{name}") for each in self.allowed)
            and not _NEVER_IN_A_SCORER & set(module.split("."))
            and (is_class or not module.startswith(_ONLY_CLASSES))
        )
        if not (is_allowed or module in self.own):
            raise NotData(f"it holds {name} from {module}, which a model file may not name")
        return importlib.import_module(module), name


def of_built_ins(modules: set[str]) -> frozenset[str]:
    """The allowlist entries for the built-in modules that may define a scorer."""
    inside = {name: name.split(".")[1:] for name in modules}
    return frozenset(f"{name}:" for name, path in inside.items() if path and path[0] in _SCORING_FOLDERS)


def _covers(outer: str, name: str) -> bool:
    """Whether `name` is `outer` or lies inside it. "module:" leaves the module's submodules out."""
    return name == outer or name.startswith(outer if outer.endswith(":") else (f"{outer}.", f"{outer}:"))
