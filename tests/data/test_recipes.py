"""The datasets by name, on small stand-ins for their files that a loopback server offers."""

import io
import json
from dataclasses import replace

import numpy as np
import pytest
from PIL import Image
from scipy.io import savemat

import zslbench
from tests.data.layouts import as_csv, data_command, write_folder, write_xlsa, xlsa_variables, zipped
from tests.report.simulated import run, today
from zslbench.api import FetchRequest, InputError, Recipe
from zslbench.board.pages.contents import board
from zslbench.catalog.catalog import Catalog
from zslbench.library.comparison import Comparison
from zslbench_plugins.datasets.recipes import banking77, cifar100, clinc150, cub_resnet
from zslbench_plugins.datasets.recipes.pinned import digest_of

NAMES = [f"{colour}_{animal}" for colour in ("blue", "green", "grey", "red") for animal in ("bird", "fish")]
SUITES = """
suites:
  board:
    fetch_first: true
    runs:
      - {datasets: banking77, fetch: banking77, methods: cosine}
      - {datasets: clinc150, fetch: clinc150, methods: cosine}
      - {datasets: birds, features: net, methods: cosine}
"""


def pairs(*starts):
    return [[f"{start} {name.replace('_', ' ')}", name] for start in starts for name in NAMES]


def saved(save):
    save(stream := io.BytesIO())
    return stream.getvalue()


@pytest.fixture
def offer(server, monkeypatch):
    """Pin a recipe to other files, and serve them as GitHub would."""

    def pin(module, constant, content):
        old = getattr(module, constant)
        files = content if isinstance(content, dict) else {old.path: content.encode()}
        size = sum(map(len, files.values()))
        monkeypatch.setattr(module, constant, replace(old, sha256=digest_of(files), size=size))
        server.files |= {f"/{old.repository}/{path}": body for path, body in files.items()}
        packed = {f"repo-{old.commit}/{path}": body for path, body in files.items()}
        server.files[f"/{old.repository}.zip"] = zipped(packed | {"repo/test/a/._1.png": "junk"})

    return pin


@pytest.fixture
def fetch(offer, model, monkeypatch, tmp_path):
    """Banking77, with a tiny model as its default."""
    offer(banking77, "TRAIN", as_csv([["text", "category"], *pairs("a", "a photo of", "a\nsketch of")]))
    offer(banking77, "TEST", as_csv([["text", "category"], *pairs("photo"), pairs("a")[0]]))
    tiny = replace(banking77.SET.backbone, name=model("sentences"), revision=None)
    monkeypatch.setattr(banking77, "SET", replace(banking77.SET, backbone=tiny))
    return lambda *options, data="data": data_command(
        "fetch", "banking77", "--data", tmp_path / data, *options
    )


def test_a_suite_fetches_what_it_needs_and_runs_on_the_class_names(fetch, tmp_path, capsys):
    (tmp_path / "suites.yaml").write_text(SUITES)
    options = {"suite": "board", "registry": tmp_path / "suites.yaml", "data": tmp_path, "progress": False}
    runs = zslbench.compare(datasets="banking77", **options)
    assert set(zip(runs["aux"], runs["split"], runs["status"], strict=True)) == {("text", "folds4", "ok")}
    assert "Downloading 1.1 MB" in capsys.readouterr().err and not (tmp_path / "clinc150").exists()
    dataset = zslbench.load_dataset("Banking77", data=tmp_path)
    assert np.flatnonzero(dataset.held_out).tolist() == [0, *range(24, 33)]  # row 0 has a copy in the test
    assert dataset.provenance["terms"] == "CC BY 4.0"


def test_a_suites_name_fetches_what_can_be_got_and_the_board_marks_the_rest(tmp_path, caplog):
    (tmp_path / "suites.yaml").write_text(SUITES)
    catalog = Catalog.load(tmp_path / "suites.yaml")
    assert catalog.fetchers("board") == ["banking77", "clinc150"] and "gets birds net." in caplog.text
    records = [run("a", dataset=name) for name in ("birds", "banking77", "mine")]
    page = board(records, today(), out_of_reach=catalog.registry.suites["board"].out_of_reach)["README.md"]
    (header,) = [line for line in page.splitlines() if "<br>" in line]
    assert ["no download" in cell for cell in header.split("|")[2:5]] == [False, True, False]


def test_one_recipe_is_one_column_and_other_features_are_not(fetch, model, tmp_path):
    def experiment(data):
        runs = Comparison(tmp_path / data, "banking77", "cosine").runs()
        return {run.case.subject.experiment for run in runs}

    for data, size in (("ann", 32), ("bob", 3)):
        fetch("--backbone", model("siglip"), "--batch-size", size, data=data)
    features = np.load(path := tmp_path / "bob/banking77/siglip.npy")
    np.save(path, features * np.random.default_rng(0).normal(1, 1e-5, features.shape))
    assert experiment("ann") == experiment("bob")
    np.save(path, features[[1, 0, *range(2, len(features))]])
    assert experiment("ann") != experiment("bob")


def test_the_default_backbones_features_are_held_against_the_recipes_own(
    fetch, tmp_path, monkeypatch, caplog
):
    fetch()
    drifted = zslbench.load_dataset("banking77", data=tmp_path / "data")
    assert "differ from the recipe's" in caplog.text
    assert drifted.fingerprint == replace(drifted, recipe=None).fingerprint
    caplog.clear()
    monkeypatch.setattr(
        banking77, "SET", replace(banking77.SET, sketch=Recipe.of("", drifted.features[:1]).sketch)
    )
    fetch(data="again")
    assert "differ" not in caplog.text
    assert zslbench.load_dataset("banking77", data=tmp_path / "again").fingerprint != drifted.fingerprint


def test_downloads_outlive_a_failed_model_and_serve_a_second_one(fetch, model, server, tmp_path):
    with pytest.raises(InputError, match="Cannot load the text model"):
        fetch("--backbone", tmp_path)
    fetch()
    assert "--features siglip" in fetch("--backbone", model("siglip")) and len(server.asked) == 2
    assert zslbench.load_dataset("banking77", data=tmp_path / "data").features_name == "sentences"


def test_a_changed_download_is_refused(fetch, server, tmp_path):
    server.files[f"/{banking77.TRAIN.repository}/{banking77.TRAIN.path}"] += b"more,red_fish\n"
    with pytest.raises(InputError, match=r"train\.csv: SHA256 hash"):
        fetch()
    assert not (tmp_path / "data/banking77").exists()


@pytest.mark.parametrize("constant", ["IMAGES", "DESCRIPTIONS"])
@pytest.mark.parametrize(
    "source", ["{mirror}", "{mirror}/{name}.zip", "{tree}", "{tree}/{name}.zip", "{saved}"]
)
def test_every_form_of_from_gives_the_pinned_files(offer, server, tmp_path, constant, source):
    old = getattr(cifar100, constant)
    files = {"test/a/1.png": b"1", "test/b/2.png": b"2"} if constant == "IMAGES" else {old.path: b"3"}
    offer(cifar100, constant, files)
    pinned = getattr(cifar100, constant)
    on_disk = {f"tree{path}": body for path, body in server.files.items()}
    on_disk[f"saved/{old.repository.split('/')[1]}-{old.commit}.zip"] = server.files[f"/{old.repository}.zip"]
    for path, body in on_disk.items():
        (tmp_path / path).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / path).write_bytes(body)
    places = {"mirror": server.url, "tree": tmp_path / "tree", "saved": tmp_path / "saved"}
    request = FetchRequest((), tmp_path / "data", source.format(name=old.repository, **places))
    assert pinned.read_all(request) == files
    with pytest.raises(InputError, match=r"SHA-?256"):
        replace(pinned, sha256="0" * 64).read_all(request)


def test_clinc150_has_the_published_split_and_one_of_whole_domains(offer, model, tmp_path, monkeypatch):
    parts = {
        "train": pairs("a"),
        "val": pairs("a photo of"),
        "test": pairs("photo"),
        "oos_test": [["a", "oos"]],
    }
    offer(clinc150, "TEXTS", json.dumps(parts))
    offer(
        clinc150, "DOMAINS", json.dumps({"banking": NAMES[:2], "credit_cards": NAMES[2:3], "home": NAMES[3:]})
    )
    monkeypatch.setattr(clinc150, "PUBLISHED", " ".join(NAMES[-2:]))
    data_command("fetch", "clinc150", "--data", tmp_path, "--backbone", model("sentences"))
    dataset = zslbench.load_dataset("clinc150", data=tmp_path)
    sizes = {s.name: (len(s.train), len(s.test_seen), len(s.test_unseen)) for s in dataset.splits}
    assert sizes == {"published": (12, 6, 6), "domains": (10, 5, 9)} and list(dataset.class_names) == NAMES


@pytest.mark.slow
def test_the_real_text_files_are_the_pinned_ones(real_data, tmp_path):
    request = FetchRequest((), tmp_path, str(real_data / "open"))
    if not (real_data / "open/clinc").exists():
        pytest.skip("the data folder has no copies of the open sets")
    parts, domains = (json.loads(file.read(request)) for file in (clinc150.TEXTS, clinc150.DOMAINS))
    intents = {intent for _, intent in parts["test"]}
    assert len(intents.intersection(clinc150.PUBLISHED.split())) == 30
    assert sum(len(domains[domain]) for domain in clinc150.UNSEEN_DOMAINS) == 30
    assert [len(banking77._pairs(f.read(request))) for f in (banking77.TRAIN, banking77.TEST)] == [
        10003,
        3080,
    ]


def test_cifar100_runs_on_names_and_gets_its_descriptions_when_it_can(offer, model, server, tmp_path):
    pictures = iter(map(Image.fromarray, np.random.default_rng(0).integers(0, 256, (40, 8, 8, 3), "u1")))
    paths = [f"test/{name}/{number}.png" for name in NAMES for number in range(5)]
    offer(cifar100, "IMAGES", {path: saved(lambda to: next(pictures).save(to, "PNG")) for path in paths})
    command = ["fetch", "cifar100", "--data", tmp_path, "--backbone", model("siglip")]
    data_command(*command)
    assert not zslbench.load_dataset("cifar100", data=tmp_path).descriptions
    offer(cifar100, "DESCRIPTIONS", json.dumps({name.replace("_", " "): [name, "a fish"] for name in NAMES}))
    assert "40 reused" in data_command(*command)
    dataset = zslbench.load_dataset("cifar100", data=tmp_path)
    assert dataset.phrases[0] == ("blue_bird", "a fish") and dataset.held_out.sum() == 8
    assert "language model" in dataset.provenance["descriptions"]
    assert Catalog.load().information(dataset, None).note.startswith("class names")


def test_cub_resnet_is_rounded_and_labelled_as_the_official_splits_are(offer, server, tmp_path):
    _, splits = xlsa_variables(per_class=2)
    splits["allclasses_names"] = splits["allclasses_names"][::-1]
    splits |= {"trainval_loc": np.arange(1, 13), "test_unseen_loc": np.arange(13, 17), "test_seen_loc": []}
    splits |= {"train_loc": None, "val_loc": None}

    def file(row):
        return saved(
            lambda to: savemat(to, {"feats": {"fc1000": np.float32([[row + 0.05], [-1.3], [-0.01]])}})
        )

    offer(
        cub_resnet,
        "FILES",
        {f"features/resnet/class+{row // 2}/{row % 2}.mat": file(row) for row in range(16)},
    )
    with pytest.raises(InputError, match="needs CUB's splits"):
        data_command("fetch", "cub-resnet", "--data", tmp_path)
    home = write_xlsa(tmp_path, {}, splits)
    (home / "res101.mat").unlink()
    (tmp_path / "standard_split/CUB").mkdir(parents=True)
    (tmp_path / "standard_split/CUB/att_splits.mat").write_bytes((home / "att_splits.mat").read_bytes())
    data_command("fetch", "cub-resnet", "--data", tmp_path)
    dataset = zslbench.load_dataset("cub-resnet", data=tmp_path)
    assert (dataset.name, dataset.features_name) == ("CUB", "resnet_fc1000")
    assert (
        dataset.features.tobytes() == np.float32([[row + 1 / 16, -21 / 16, 0] for row in range(16)]).tobytes()
    )
    assert dataset.labels.tolist() == [7 - row // 2 for row in range(16)]
    assert server.asked.count(f"/{cub_resnet.FILES.repository}.zip") == 1


@pytest.mark.parametrize("place", ["data/cifar100", "data/CIFAR100", "cifar100", "data/cub-resnet"])
def test_a_users_folder_keeps_a_name_that_came_later(server, tmp_path, monkeypatch, place):
    monkeypatch.chdir(tmp_path)
    folder = write_folder(tmp_path / place)
    dataset = zslbench.load_dataset(folder.name, data="data")
    assert (len(dataset.labels), dataset.default_aux) == (18, "attributes")
    if place.casefold() == "data/cifar100":
        with pytest.raises(InputError, match="is yours, so nothing was fetched"):
            data_command("fetch", "cifar100", "--data", "data")


def test_a_users_plugin_or_entry_keeps_a_name_that_came_later(tmp_path):
    (tmp_path / "mine.py").write_text(
        "import zslbench\n\n@zslbench.api.hookimpl\ndef zslbench_datasets():\n"
        "    return {'CLINC150': lambda request: zslbench.make_dataset([[1], [2]], 'a b'.split())}\n"
    )
    (tmp_path / "mine.yaml").write_text("plugins: mine.py\nentries: {cosine: sae, Residual: eszsl}\n")
    catalog = Catalog.load(tmp_path / "mine.yaml")
    assert catalog.dataset("clinc150", tmp_path).class_names == ("a", "b")
    assert [catalog.entry(name).spaces[0].name for name in ("cosine", "residual")] == ["sae", "eszsl"]


@pytest.mark.parametrize("name", ["clinc150", "cub-resnet"])
def test_a_dataset_that_is_not_there_names_its_command(tmp_path, name):
    with pytest.raises(InputError, match=f"zslbench data fetch {name}"):
        zslbench.load_dataset(name, data=tmp_path)
