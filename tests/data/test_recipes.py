"""The datasets by name, on small stand-ins for their files that a loopback server offers."""

import copy
import csv
import io
import json
import wave
from dataclasses import replace
from functools import partial

import numpy as np
import pytest
import yaml
from PIL import Image
from scipy.io import savemat

import zslbench
from tests.data.layouts import as_csv, data_command, write_folder, write_xlsa, xlsa_variables, zipped
from tests.report.simulated import run, today
from zslbench.api import FetchRequest, InputError, Recipe
from zslbench.board.pages.contents import board
from zslbench.catalog.catalog import Catalog
from zslbench.library.comparison import Comparison
from zslbench_plugins.datasets.recipes import backbones, builtin, cub_resnet
from zslbench_plugins.datasets.recipes.declaration import Declaration, File, Part
from zslbench_plugins.datasets.recipes.pinned import digest_of

NAMES = [f"{colour}_{animal}" for colour in ("blue", "green", "grey", "red") for animal in ("bird", "fish")]
KEPT = [7, 8, 12, 15, 26, 39]  # by the seed 0, on every machine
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


def sizes(dataset):
    return {s.name + s.member: (len(s.train), len(s.test_seen), len(s.test_unseen)) for s in dataset.splits}


def pictures(paths):
    drawn = np.random.default_rng(len(paths)).integers(0, 256, (len(paths), 8, 8, 3), "u1")
    return {
        path: saved(partial(Image.fromarray(it).save, format="PNG"))
        for path, it in zip(paths, drawn, strict=True)
    }


def saved(save):
    save(stream := io.BytesIO())
    return stream.getvalue()


@pytest.fixture
def serve(server):
    """Serve files as GitHub would, and return their size and hash."""

    def add(repository, files):
        files = {path: body.encode() if isinstance(body, str) else body for path, body in files.items()}
        server.files |= {f"/{repository}/{path}": body for path, body in files.items()}
        packed = {f"repo{path}": body for path, body in server.files.items() if f"{repository}/" in path}
        server.files[f"/{repository}.zip"] = zipped(packed | {"repo/test/a/._1.png": "junk"})
        return {"size": sum(map(len, files.values())), "sha256": digest_of(files)}

    return add


@pytest.fixture
def offer(serve, monkeypatch):
    """Pin a built-in recipe to other content, given by the end of each declared path, and change its keys."""

    def pin(name, contents, **changes):
        declared = copy.deepcopy(builtin()[name]) | changes
        labels = [part.get("labels") for part in declared["rows"]]
        others = [declared.get("names_file"), declared.get("descriptions")]
        for file in filter(None, [*declared["rows"], *labels, *others]):
            for content in (content for end, content in contents.items() if file["path"].endswith(end)):
                files = content if isinstance(content, dict) else {file["path"]: content}
                file |= serve(file["repository"].partition("@")[0], files)
        monkeypatch.setitem(builtin(), name, declared)

    return pin


@pytest.fixture
def fetch(offer, model, tmp_path):
    """Banking77, with a tiny model as its default."""
    train = as_csv([["text", "category"], *pairs("a", "a photo of", "a\nsketch of")])
    test = as_csv([["text", "category"], *pairs("photo"), pairs("a")[0]])
    offer("banking77", {"train.csv": train, "test.csv": test}, backbone=model("sentences"))
    return lambda *options, data="data": data_command(
        "fetch", "banking77", "--data", tmp_path / data, *options
    )


def test_a_suite_fetches_what_it_needs_and_runs_on_the_class_names(fetch, tmp_path, capsys):
    (tmp_path / "suites.yaml").write_text(SUITES)
    options = {"suite": "board", "registry": tmp_path / "suites.yaml", "data": tmp_path, "progress": False}
    runs = zslbench.compare(datasets="banking77", **options)
    assert set(zip(runs["aux"], runs["split"], runs["status"], strict=True)) == {("text", "folds4", "ok")}
    assert "The copy of its authors" in capsys.readouterr().err and not (tmp_path / "clinc150").exists()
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


def test_the_default_backbones_features_are_held_against_the_recipes_own(fetch, offer, tmp_path, caplog):
    fetch()
    drifted = zslbench.load_dataset("banking77", data=tmp_path / "data")
    assert "differ from the recipe's" in caplog.text
    assert drifted.fingerprint == replace(drifted, recipe=None).fingerprint
    caplog.clear()
    offer("banking77", {}, sketch=Recipe.of("", drifted.features[:1]).sketch)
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
    server.files["/PolyAI-LDN/task-specific-datasets/banking_data/train.csv"] += b"more,red_fish\n"
    with pytest.raises(InputError, match=r"train\.csv: SHA256 hash"):
        fetch()
    assert not (tmp_path / "data/banking77").exists()


@pytest.mark.parametrize("path", ["test/*/*.png", "test/**/*.png", "texts.json"])
@pytest.mark.parametrize(
    "source", ["{mirror}", "{mirror}/{name}.zip", "{tree}", "{tree}/{name}.zip", "{saved}"]
)
def test_every_form_of_from_gives_the_pinned_files(serve, server, tmp_path, path, source):
    deep = {"test/3.png": b"3", "test/c/d/4.png": b"4"} if "**" in path else {}
    files = {"test/a/1.png": b"1", "test/b/2.png": b"2", **deep} if "*" in path else {path: b"3"}
    pinned = File(repository=f"ann/repo@{'0' * 40}", path=path, **serve("ann/repo", files)).pinned
    on_disk = {f"tree{path}": body for path, body in server.files.items()}
    on_disk[f"saved/repo-{pinned.commit}.zip"] = server.files["/ann/repo.zip"]
    for path, body in on_disk.items():
        (tmp_path / path).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / path).write_bytes(body)
    places = {"mirror": server.url, "tree": tmp_path / "tree", "saved": tmp_path / "saved"}
    request = FetchRequest((), tmp_path / "data", source.format(name="ann/repo", **places))
    assert pinned.read_all(request) == files
    with pytest.raises(InputError, match=r"SHA-?256"):
        replace(pinned, sha256="0" * 64).read_all(request)


def test_clinc150_has_its_splits_and_no_out_of_scope_rows(offer, model, tmp_path):
    parts = {
        "train": pairs("a"),
        "val": pairs("a photo of"),
        "test": pairs("photo"),
        "oos_test": [["a", "oos"]],
    }
    offer("clinc150", {".json": json.dumps(parts)}, splits={"published": NAMES[-2:], "domains": NAMES[:3]})
    data_command("fetch", "clinc150", "--data", tmp_path, "--backbone", model("sentences"))
    dataset = zslbench.load_dataset("clinc150", data=tmp_path)
    assert sizes(dataset) == {"published": (12, 6, 6), "domains": (10, 5, 9)}
    assert list(dataset.class_names) == NAMES


@pytest.mark.slow
def test_the_real_text_files_are_the_pinned_ones(real_data, tmp_path):
    request = FetchRequest((), tmp_path, str(real_data / "open"))
    if not (real_data / "open/clinc").exists():
        pytest.skip("the data folder has no copies of the open sets")
    parts = [part for name in ("clinc150", "banking77") for part in builtin()[name]["rows"]]
    clinc, *banking = (Part(**part).pinned.read(request) for part in parts)
    intents = {intent for _, intent in json.loads(clinc)["test"]}
    assert [len(intents.intersection(own)) for own in builtin()["clinc150"]["splits"].values()] == [30, 30]
    assert all(table.startswith(b"text,category") for table in banking)


def test_cifar100_runs_on_names_and_gets_its_descriptions_when_it_can(offer, model, server, tmp_path):
    offer("cifar100", {".png": pictures([f"test/{name}/{n}.png" for name in NAMES for n in range(5)])})
    command = ["fetch", "cifar100", "--data", tmp_path, "--backbone", model("siglip")]
    data_command(*command)
    assert not zslbench.load_dataset("cifar100", data=tmp_path).descriptions
    offer("cifar100", {".json": json.dumps({name.replace("_", " "): [name, "a fish"] for name in NAMES})})
    assert "40 reused" in data_command(*command)
    dataset = zslbench.load_dataset("cifar100", data=tmp_path)
    assert dataset.phrases[0] == ("blue_bird", "a fish") and dataset.held_out.sum() == 8
    assert "language model" in dataset.provenance["descriptions"]
    assert Catalog.load().information(dataset, None).note.startswith("class names")


def test_cub_resnet_is_rounded_and_labelled_as_the_official_splits_are(serve, server, tmp_path, monkeypatch):
    _, splits = xlsa_variables(per_class=2)
    splits["allclasses_names"] = splits["allclasses_names"][::-1]
    splits |= {"trainval_loc": np.arange(1, 13), "test_unseen_loc": np.arange(13, 17), "test_seen_loc": []}
    splits |= {"train_loc": None, "val_loc": None}

    def file(row):
        return saved(
            lambda to: savemat(to, {"feats": {"fc1000": np.float32([[row + 0.05], [-1.3], [-0.01]])}})
        )

    files = {f"features/resnet/class+{row // 2}/{row % 2}.mat": file(row) for row in range(16)}
    pin = serve(cub_resnet.FILES.repository, files)
    monkeypatch.setattr(cub_resnet, "FILES", replace(cub_resnet.FILES, **pin))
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


def test_a_users_cache_of_features_keeps_a_name_that_came_later(tmp_path):
    (tmp_path / "dtd").mkdir()
    np.save(tmp_path / "dtd/features.npy", np.eye(4, 3))
    (tmp_path / "dtd/labels.txt").write_text("a\na\nb\nb\n")
    assert zslbench.load_dataset("dtd", data=tmp_path).class_names == ("a", "b")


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


def tensor(values):
    import torch

    return saved(partial(torch.save, torch.as_tensor(values)))


def prompts(section, names):
    return (
        f"## Other\nclasses = [\n    'no',\n]\n## {section}\n\n```bash\nclasses = {repr(names)[:-1]},\n]\n```"
    )


def cache(classes, shots):
    """Tip-Adapter's files, with three `val` rows a class. Column 0 is the label, and column 1 marks a key."""
    val, keys = (np.repeat(np.arange(classes), count) for count in (3, shots))
    rows = [np.c_[y, np.full(len(y), n), np.arange(len(y))].astype("f2") for n, y in enumerate((val, keys))]
    return {
        "val_f.pt": tensor(rows[0]),
        "val_l.pt": tensor(val),
        f"keys_{shots}shots.pt": tensor(rows[1].T),
        f"values_{shots}shots.pt": tensor(np.eye(classes, dtype="f2")[keys]),
    }


def test_ready_features_get_keys_in_equal_shares_and_class_vectors_of_another_space(
    offer, model, tmp_path, monkeypatch
):
    names = ["red fish", "blue bird", "red bird", "blue fish", "grey fish"]
    described = json.dumps({name.upper(): ["a", name] for name in sorted(names)})
    offer("cars", cache(5, 16) | {".md": prompts("StanfordCars", names), ".json": described})
    data_command("fetch", "cars", "--data", tmp_path)
    dataset = zslbench.load_dataset("cars", data=tmp_path)
    assert [dataset.class_names[label] for label in dataset.labels] == [
        names[int(n)] for n in dataset.features[:, 0]
    ]
    assert sizes(dataset) == {"published": (3 * 14, 3 * 4, 2 * 18)}
    (split,) = dataset.splits
    assert set(dataset.features[split.test_unseen, 0]) == {3, 4}
    assert dataset.features[split.test_seen, 1].sum() == 3 * 3
    assert [dataset.class_names[label] for label in dataset.class_order] == names

    monkeypatch.setitem(backbones.BACKBONES, "siglip", backbones.Backbone(model("siglip")))
    monkeypatch.setattr(backbones, "user_cache_path", lambda name: tmp_path / "cache")
    by_name, by_text = (Catalog.load().identified(dataset, aux) for aux in (None, "text-siglip:descriptions"))
    assert [by_name.texts[0], by_text.texts[0]] == [("a photo of a blue bird.",), ("a", "blue bird")]
    assert not by_name.information.joint
    assert all(isinstance(part, str) for part in by_name.identity)  # so no rounding can change it
    with pytest.raises(InputError, match="or a template"):
        Catalog.load().information(dataset, "text-siglip:photo")
    with pytest.raises(InputError, match="takes no --backbone"):
        data_command("fetch", "cars", "--data", tmp_path, "--backbone", "other")


def test_sun395_is_joined_by_name_to_the_official_attributes_and_test_classes(offer, tmp_path):
    names = ["abbey", "bow window indoor", "ice cream parlor", "canal urban", "dock", "butcher's shop"]
    official = ["dock", "zoo", "canal_urban", "butchers_shop", "bow_window_indoor", "abbey"]
    offer("sun395", cache(6, 8) | {".md": prompts("SUN397", names)})
    for home, unseen in (("xlsa17/data/SUN", official[:3]), ("standard_split/SUN", official[3:])):
        (tmp_path / home).mkdir(parents=True)
        (tmp_path / home / "testclasses.txt").write_text("\n".join(unseen))
    values = np.arange(12).reshape(2, 6) / 7
    variables = {"allclasses_names": np.array(official, object)[:, None], "original_att": values}
    savemat(tmp_path / "xlsa17/data/SUN/att_splits.mat", variables)
    data_command("fetch", "sun395", "--data", tmp_path)
    dataset = zslbench.load_dataset("sun395", data=tmp_path)
    assert np.array_equal(Catalog.load().information(dataset, None).values, values.T[[5, 4, 3, 2, 0]])
    unseen = {split.name: set(dataset.features[split.test_unseen, 0]) for split in dataset.splits}
    assert unseen == {"SS": {0, 1, 5}, "PS": {3, 4}}


def test_fewrels_two_sources_get_one_text_format(offer, model, tmp_path):
    sentence = "A bird (red), Ann's. The relation between bird and {}."
    lines = [json.dumps({"input": sentence.format(n), "label": NAMES[n % 2]}) for n in range(4)]
    tokens = ["A", "bird", "(", "red", ")", ",", "Ann", "'s", "."]
    own = {f"P{p}": [{"tokens": tokens, "h": ["bird"], "t": [str(n)]} for n in (p, p + 2)] for p in (4, 5)}
    contents = {".jsonl": "\n".join(lines), "val_wiki.json": json.dumps(own)}
    offer("fewrel", contents, names={"P4": NAMES[2], "P5": NAMES[3]}, splits={"published": NAMES[2:4]})
    command = ["fetch", "fewrel", "--data", tmp_path, "--backbone", model("sentences")]
    with pytest.raises(InputError, match=r"pid2name\.json: the source has gone"):
        data_command(*command)
    offer("fewrel", {"pid2name.json": json.dumps({f"P{n}": [name, "a kin"] for n, name in enumerate(NAMES)})})
    data_command(*command)
    texts = [row[0] for row in csv.reader((tmp_path / "fewrel/samples.csv").read_text().splitlines()[1:])]
    assert sorted(texts) == [sentence.format(n) for n in range(8)]
    assert zslbench.load_dataset("fewrel", data=tmp_path).phrases[0] == ("blue_bird: a kin",)


def test_grocery_keeps_its_test_photos_apart_and_has_its_descriptions(offer, model, tmp_path):
    homes = {"Kiwi": "Fruit/Kiwi", "Anjou": "Fruit/Pear/Anjou"}
    contents = {
        f"{part}/**/*.jpg": pictures(
            [f"dataset/{part}/{home}/{n}.jpg" for home in homes.values() for n in range(count)]
        )
        for part, count in (("train", 13), ("test", 6))
    }
    top = "dataset/iconic-images-and-descriptions"
    contents[".txt"] = {f"{top}/{home}/{name}_Description.txt": f"a {name}\n" for name, home in homes.items()}
    offer("grocery", contents)
    data_command("fetch", "grocery", "--data", tmp_path, "--backbone", model("siglip"))
    dataset = zslbench.load_dataset("grocery", data=tmp_path)
    assert dataset.held_out.tolist() == [False] * 22 + [True] * 10
    assert dataset.descriptions == ["a Anjou", "a Kiwi"]


def test_esc50_is_cut_into_clips_and_its_folds_are_a_family(offer, model, tmp_path):
    pytest.importorskip("soundfile")

    def write(seed, stream):
        with wave.open(stream, "wb") as sound:
            sound.setparams((1, 1, 800, 0, "NONE", ""))
            sound.writeframes(np.random.default_rng(seed).bytes(5 * 5 * 800))

    files = {f"sound_files/10{n}-Name.wav": saved(partial(write, n)) for n in range(4)}
    folds = {"published 1": NAMES[:2], "published 2": NAMES[2:4]}
    offer("esc50", {".wav": files}, names=NAMES[:4], splits=folds)
    data_command("fetch", "esc50", "--data", tmp_path, "--backbone", model("whisper"))
    dataset = zslbench.load_dataset("esc50", data=tmp_path)
    assert [(split.name, split.member) for split in dataset.splits] == [
        ("published", "1"),
        ("published", "2"),
    ]
    assert np.flatnonzero(dataset.held_out).tolist() == [4, 9, 14, 19]


@pytest.fixture
def declare(serve, tmp_path):
    """Write a registry with the recipe `Moths`, of one file and any labels, and return the option for it."""

    def pin(path, content):
        return {"repository": f"ann/moths@{'0' * 40}", "path": path, **serve("ann/moths", {path: content})}

    def write(path, content, labels=None, cap=None, **keys):
        part = pin(path, content) | {"labels": labels and pin("y.txt", labels), "cap": cap}
        keys = {key: pin(*value) if isinstance(value, tuple) else value for key, value in keys.items()}
        recipe = {"citation": "Ann", "terms": "MIT", "copy_of": "Ann", "rows": [part], **keys}
        (tmp_path / "mine.yaml").write_text(yaml.safe_dump({"recipes": {"Moths": recipe}}))
        return ["--registry", tmp_path / "mine.yaml"]

    return write


def moths(tmp_path, data="data"):
    return Catalog.load(tmp_path / "mine.yaml").dataset("moths", tmp_path / data)


def test_a_registrys_texts_are_renamed_and_lose_their_copies_and_small_classes(declare, model, tmp_path):
    rows = [*pairs("a", "photo")[:4], *pairs("photo", "a photo of")[:2], ["a sketch", "0"], ["fish", "0.txt"]]
    rows += [["A  Blue bird", "blue_bird"], ["photo blue fish", "blue_bird"], ["a red", "blue_fish"]]
    lines = "\n".join(json.dumps({"input": text, "label": label}) for text, label in rows)
    keys = {"text_column": "input", "class_column": "label", "strip": r"\.txt$", "names": {"0": "other"}}
    options = declare("texts.json", lines, fewest=2, backbone=model("sentences"), **keys)
    printed = data_command("fetch", "moths", "--data", tmp_path / "data", *options)
    assert "6 rows of 3 classes. Copies left out: 3." in printed and "sketch: [" in printed
    dataset = moths(tmp_path)
    assert dataset.class_names == ("blue_bird", "blue_fish", "other") and dataset.held_out.sum() == 3


def test_a_cap_keeps_the_same_rows_in_any_order_and_others_for_another_seed(declare, tmp_path):
    def kept(order, seed, data):
        features = saved(lambda to: np.save(to, np.c_[order, order]))
        table = ("table.csv", "class,spots\nb,1\na,2\n")
        labels, keys = "\n".join(str(n % 2) for n in order), {"attributes": table, "names": ["b", "a"]}
        options = declare("x.npy", features, labels, cap=3, seed=seed, backbone="net", **keys)
        data_command("fetch", "Moths", "--data", tmp_path / data, *options)
        dataset = moths(tmp_path, data)
        assert dataset.table("attributes").values.tolist() == [[2], [1]]
        return sorted(dataset.features[:, 0].tolist())

    rows = np.arange(40)
    assert kept(rows, 0, "ann") == kept(rows[::-1], 0, "bob") == KEPT
    assert kept(rows, 1, "cy") != KEPT


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"colour": "red"}, "mine.yaml, at recipes > Moths: Unknown key 'colour'"),
        ({"terms": ""}, "Moths > terms: Field required"),
        ({"strip": "("}, "Moths > strip"),
        ({"labels": "0\n1"}, "name the `backbone` of these ready features"),
        ({"labels": "0\n1", "backbone": "net"}, "must hold one matrix with a row for each of 2 labels"),
        ({"class_column": "kind"}, "^texts.csv needs a header row"),
        ({"names": ["a", "b"]}, "is no number from 0 to 1"),
        ({"splits": {"own": ["red_fsh"]}}, "did you mean 'red_fish'"),
        ({"fewest": 9}, "Fewer than 2 classes"),
    ],
)
def test_a_faulty_recipe_gets_one_message_and_leaves_no_folder(declare, tmp_path, keys, message):
    options = declare("texts.csv", as_csv([["text", "class"], *pairs("a")]), **keys)
    with pytest.raises(InputError, match=message):
        data_command("fetch", "moths", "--data", tmp_path / "data", *options)
    assert not (tmp_path / "data/Moths").exists()


def test_a_source_that_has_gone_stops_no_other_dataset(fetch, tmp_path):
    with pytest.raises(InputError, match=r"Could not fetch mtop\. Cannot download .* the source has gone"):
        data_command("fetch", "mtop", "banking77", "--data", tmp_path)
    assert len(zslbench.load_dataset("banking77", data=tmp_path).class_names) == len(NAMES)


def test_a_source_that_has_gone_fails_only_its_own_runs_of_a_suite(fetch, tmp_path):
    (tmp_path / "suites.yaml").write_text(SUITES.replace("clinc150", "mtop"))
    options = {"suite": "board", "registry": tmp_path / "suites.yaml", "data": tmp_path, "progress": False}
    runs = zslbench.compare(datasets=["mtop", "banking77"], **options).groupby("dataset").first()
    assert dict(runs["status"]) == {"banking77": "ok", "mtop": "failed"}
    assert "the source has gone" in runs["reason"]["mtop"]
    with pytest.raises(InputError, match="the source has gone"):
        zslbench.compare(datasets="mtop", **options)


def test_every_built_in_that_embeds_has_a_sketch_and_a_note_on_its_backbone():
    noted = {note.backbone for note in Catalog.load().registry.pretraining}
    for declared in (Declaration(**content) for content in builtin().values()):
        assert declared.is_ready or len(declared.sketch) == 16
        assert backbones.backbone_of(declared.backbone).name in noted
