"""CLINC150: short requests to an assistant, of 150 intents in 10 domains."""

import json
from functools import partial

from zslbench.api import Dataset, DatasetRequest, FetchRequest
from zslbench_plugins.datasets.extract.samples import labelled_texts
from zslbench_plugins.datasets.layouts.formats.csv_file import write_csv
from zslbench_plugins.datasets.recipes.embedded import MINILM, EmbeddedSet
from zslbench_plugins.datasets.recipes.pinned import Pinned

_pinned = partial(Pinned, "clinc/oos-eval", "828f8093932c8fe6ca7936c3d2e52903b1c523de")
TEXTS = _pinned(
    "data/data_full.json", "36923c3705a59e08fe9c3883d8bc2dd966ef93e22cb78ac41171782a698d56e0", 2_495_390
)
DOMAINS = _pinned(
    "data/domains.json", "b947b579d3b8e74b06f93b01083d8efaff2888b43a3e362533bd88a6e1211b3a", 3_818
)

# The unseen intents of Zhang et al., ACL 2022.
PUBLISHED = (
    "accept_reservations alarm balance book_flight card_declined carry_on change_accent change_speed "
    "distance expiration_date food_last interest_rate mpg play_music plug_type pto_used recipe reminder "
    "repeat report_fraud schedule_meeting shopping_list spelling sync_device tire_change traffic user_name "
    "vaccines whisper_mode yes"
)
UNSEEN_DOMAINS = ("banking", "credit_cards")  # together, so that no domain about money stays seen

SKETCH = (
    6.71432, -4.17945, -16.2016, -5.58965, -16.325, 6.11326, -10.5121, 2.73169,
    2.62083, -17.4145, -9.2799, -18.113, -17.4029, 12.1387, -15.3345, -4.02015,
)  # fmt: skip
FACTS = {
    "citation": "CLINC150, by Larson et al., 2019",
    "terms": "CC BY 3.0",
    "source": TEXTS.origin,
    "default_aux": "text",
}
SET = EmbeddedSet("clinc150", 2.5, FACTS, MINILM, SKETCH)


def load(request: DatasetRequest) -> Dataset:
    """22,500 requests of 150 intents (Larson et al., 2019; CC BY 3.0), once fetched."""
    return SET.load(request)


def fetch(request: FetchRequest) -> None:
    """CLINC150's texts (CC BY 3.0), embedded by all-MiniLM-L6-v2."""
    if not SET.begin(request):
        return
    parts, domains = json.loads(TEXTS.read(request)), json.loads(DOMAINS.read(request))
    if not (splits := SET.home(request) / "splits.csv").exists():
        unseen = [("published", intent) for intent in PUBLISHED.split()]
        unseen += [("domains", intent) for domain in UNSEEN_DOMAINS for intent in domains[domain]]
        write_csv(splits, ["split", "unseen_class"], unseen)
    SET.embed(labelled_texts(parts["train"] + parts["val"], parts["test"]), request)
