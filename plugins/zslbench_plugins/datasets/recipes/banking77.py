"""Banking77: customers' questions to a bank, of 77 close intents."""

import csv
import io
from functools import partial

from zslbench.api import Dataset, DatasetRequest, FetchRequest
from zslbench_plugins.datasets.extract.samples import labelled_texts
from zslbench_plugins.datasets.recipes.embedded import MINILM, EmbeddedSet
from zslbench_plugins.datasets.recipes.pinned import Pinned

_pinned = partial(Pinned, "PolyAI-LDN/task-specific-datasets", "57ec275d8078af65b7731c2a98be812d844a6d6b")
TRAIN = _pinned(
    "banking_data/train.csv", "b06e26ac675513959a63135f11b94ea7786ed02da65db93a5650d8838cbc664b", 839_073
)
TEST = _pinned(
    "banking_data/test.csv", "d12d6e3bc4c3103966ae786dc435913c0c563dfa328f5a3646d0e62cfeeb474d", 239_961
)

SKETCH = (
    14.5561, -11.8697, 8.66479, 10.8016, 1.85442, -5.14278, -4.24331, 6.59288,
    -8.35033, -12.2309, -14.5531, -13.5848, 0.0836971, -20.5081, 2.32536, -4.41748,
)  # fmt: skip
FACTS = {
    "citation": "Banking77, by Casanueva et al., 2020",
    "terms": "CC BY 4.0",
    "source": TRAIN.origin,
    "default_aux": "text",
}
SET = EmbeddedSet("banking77", 1.1, FACTS, MINILM, SKETCH)


def load(request: DatasetRequest) -> Dataset:
    """13,083 questions of 77 intents (Casanueva et al., 2020; CC BY 4.0), once fetched."""
    return SET.load(request)


def fetch(request: FetchRequest) -> None:
    """Banking77's texts (CC BY 4.0), embedded by all-MiniLM-L6-v2."""
    if SET.begin(request):
        SET.embed(labelled_texts(_pairs(TRAIN.read(request)), _pairs(TEST.read(request))), request)


def _pairs(content: bytes) -> list[tuple[str, str]]:
    return [(row["text"], row["category"]) for row in csv.DictReader(io.StringIO(content.decode()))]
