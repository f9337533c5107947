import io
import time
from concurrent.futures import CancelledError, ThreadPoolExecutor

import numpy as np
import pytest
import safetensors.numpy
import safetensors.torch
import torch
from PIL import Image
from torch.nn import functional

from benchmarks.edge.weights import random_weights
from crowdveil.demo.scenes import LABELS, MODEL, draw_scene
from offloading.split import wire
from offloading.split.background import BackgroundRun
from offloading.split.card import MAX_FILE_BYTES, MAX_TRAINED_LABELS, read_model, write_model
from offloading.split.cuts import Stages
from offloading.split.model import load_model
from offloading.split.network import Answer
from offloading.split.photos import read_photo
from offloading.split.pretrained import Backbone
from offloading.split.probes import PENALTIES, deal_folds, fit_probe, ridge
from offloading.split.thresholds import choose_thresholds
from tests.support.factories import jpeg

NOISE = np.random.default_rng(0).integers(256, size=(3, 224, 224), dtype=np.uint8)


@pytest.fixture(scope="module")
def weights(tmp_path_factory):
    return random_weights(tmp_path_factory.mktemp("weights"), width=1)


def scenes(count, seed):
    rng, labels = np.random.default_rng(seed), np.arange(count) % len(LABELS)
    return [read_photo(io.BytesIO(draw_scene(LABELS[n], rng)), 224) for n in labels], labels


def as_published(weights, pixels):
    """ResNet-18's last features, with its batch normalisations where the paper has them."""

    def layer(x, conv, norm, stride):
        kernel = weights[f"{conv}.weight"]
        x = functional.conv2d(x, kernel, stride=stride, padding=kernel.shape[-1] // 2)
        parts = ("running_mean", "running_var", "weight", "bias")
        return functional.batch_norm(x, *(weights[f"{norm}.{part}"] for part in parts))

    x = (pixels.transpose(1, 2, 0) / 255 - [0.485, 0.456, 0.406]) / [0.229, 0.224, 0.225]
    x = torch.tensor(x.transpose(2, 0, 1)[None], dtype=torch.float32)
    x = functional.max_pool2d(layer(x, "conv1", "bn1", 2).relu(), 3, 2, 1)
    for name in (f"layer{group}.{block}" for group in (1, 2, 3, 4) for block in (0, 1)):
        halves = f"{name}.downsample.0.weight" in weights
        inner = layer(x, f"{name}.conv1", f"{name}.bn1", 1 + halves).relu()
        if halves:
            x = layer(x, f"{name}.downsample.0", f"{name}.downsample.1", 2)
        x = (x + layer(inner, f"{name}.conv2", f"{name}.bn2", 1)).relu()
    return x.mean((0, 2, 3)).numpy()


def test_the_folded_network_computes_what_the_published_one_does(weights):
    expected = as_published(safetensors.torch.load_file(weights / "model.safetensors"), NOISE)
    assert Backbone(str(weights)).features(NOISE)[-1] == pytest.approx(expected, abs=0.01)
    assert expected.std() > 0.2


def test_a_stored_model_labels_unseen_photos_alike_at_every_cut(weights):
    backbone, (photos, labels), (unseen, wanted) = (
        Backbone(str(weights)),
        scenes(60, 0),
        scenes(15, 1),
    )
    trained = backbone.train(list(map(backbone.features, photos)), labels, LABELS, max_loss=0.05)
    network, card = load_model(trained.file)

    whole = [network.finish(photo) for photo in unseen]

    assert np.mean([answer.label for answer in whole] == wanted) > 0.6
    assert card.accuracy[-1] == trained.correct.mean() > 0.6
    for cut in (1, 2):
        sent = [network.run(photo, stop=cut) for photo in unseen]
        assert [x if isinstance(x, Answer) else network.finish(x, cut) for x in sent] == whole


def test_ridge_solves_its_normal_equations():
    rng = np.random.default_rng(0)
    features, wanted = rng.normal(3, 2, (12, 20)), rng.random((12, 2))
    features /= features.std(axis=0)  # so that each is scaled by √20
    centred = features - features.mean(axis=0)
    for penalty, weight, bias in zip(PENALTIES, *ridge(features, wanted), strict=True):
        expected = np.linalg.solve(
            centred.T @ centred + 20 * penalty * np.eye(20), centred.T @ wanted
        )
        assert weight == pytest.approx(expected)
        assert (features @ weight + bias).mean(axis=0) == pytest.approx(wanted.mean(axis=0))


def test_held_out_accuracy_is_chance_where_a_head_only_knows_its_groups():
    rng, groups = np.random.default_rng(0), np.arange(300) // 5
    features, labels = rng.normal(size=(60, 80))[groups], groups % 2

    def accuracy(groups):
        probe = fit_probe(features, labels, 2, deal_folds(labels, groups, rng))
        return np.mean(probe.held_out_logits.argmax(axis=1) == labels)

    assert accuracy(groups) < 0.7
    assert accuracy(np.arange(300)) > 0.95


def test_identical_photos_give_finite_heads():
    labels = np.arange(10) % 2
    probe = fit_probe(np.ones((10, 4)), labels, 2, np.arange(10) // 2)
    assert np.isfinite(probe.weight).all()


def test_a_head_that_costs_more_than_it_saves_is_closed_and_never_run():
    entropies = np.tile(np.linspace(0.1, 1, 1000), (2, 1))
    correct = np.array([entropies[0] < 0.3, [True] * 1000])
    cheap, dear = (
        choose_thresholds(entropies, correct, np.array([0, 10]), 0.01, np.array([cost, 0]))
        for cost in (1, 5)
    )
    assert (round(cheap[0], 1), dear) == (0.3, [0])

    network, _ = load_model(MODEL.read_bytes())
    network.thresholds = [0, 0]
    network.heads[0].register_forward_hook(lambda *_: pytest.fail("it ran"))
    assert network.finish(NOISE[:, :32, :32]).exit == 2


def test_the_stages_ahead_count_only_inputs_that_got_there():
    stages = Stages([1, 2, 3], [1, 1, 1], [9, 8, 7], [1, 0.5, 0.1])
    assert stages.onward_from(1) == Stages([2, 3], [1, 1], [8, 7], [1, 0.2])


def test_a_photo_crosses_the_wire_as_a_small_jpeg():
    (pixels,), _ = scenes(1, 0)
    packed = wire.pack_photo(pixels)
    assert len(packed) < pixels.size / 5
    assert np.abs(wire.unpack(packed, pixels.shape) - pixels).mean() < 3


def png():
    Image.new("RGB", (224, 224)).save(file := io.BytesIO(), "PNG")
    return file.getvalue()


@pytest.mark.parametrize(
    "data", [b"", png(), jpeg((225, 224)), jpeg((224, 224))[:-300]], ids=range(4)
)
def test_anything_but_a_whole_jpeg_of_the_right_size_is_refused(data):
    with pytest.raises(ValueError, match="whole JPEG of shape"):
        wire.unpack(safetensors.numpy.save({"jpeg": np.frombuffer(data, np.uint8)}), NOISE.shape)


def test_a_small_network_is_written_as_the_first_release_wrote_it():
    assert write_model(*read_model(MODEL.read_bytes())) == MODEL.read_bytes()


def test_an_abandoned_run_stops_at_its_next_layer():
    (network, _), ran = load_model(MODEL.read_bytes()), []
    first, *later = (layer for layer in network.modules() if isinstance(layer, torch.nn.Conv2d))
    with ThreadPoolExecutor(1) as thread:
        thread.submit(time.sleep, 0.1)
        run = BackgroundRun(network, NOISE[:, :32, :32], thread)
        first.register_forward_hook(lambda *_: run.__exit__())
        later[0].register_forward_hook(lambda *_: ran.append(True))
        with pytest.raises(CancelledError):
            run.answer()
    assert not ran


def test_weights_that_are_missing_or_of_another_kind_are_named(tmp_path):
    with pytest.raises(ValueError, match="there is no file"):
        Backbone(str(tmp_path / "absent"))
    for content in (b"junk", MODEL.read_bytes()):
        (tmp_path / "model.safetensors").write_bytes(content)
        with pytest.raises(ValueError, match="does not hold the weights of a ResNet-18"):
            Backbone(str(tmp_path))


def test_train_exits_starts_from_a_folder_of_weights(crowdveil, weights, tmp_path):
    for colour in ("red", "blue"):
        (tmp_path / colour).mkdir()
        for number in range(5):
            (tmp_path / colour / f"{number}.jpg").write_bytes(jpeg((50 + number, 40), colour))
    command = "train-exits", tmp_path, "--out", tmp_path / "m", "--pretrained", weights

    status, out, _ = crowdveil(*command)

    assert (status, read_model((tmp_path / "m").read_bytes())[0].side) == (0, 224)
    assert "100.0% get the right label" in out
    assert "--side does not apply" in crowdveil(*command, "--side", 64)[2]


@pytest.mark.slow
def test_the_published_network_comes_by_name_learns_from_few_photos_and_fits_a_file():
    backbone, (photos, labels), (unseen, wanted) = Backbone(), scenes(30, 0), scenes(30, 1)
    features = list(map(backbone.features, photos))

    network, _ = load_model(backbone.train(features, labels, LABELS).file)

    assert np.mean([network.finish(photo).label for photo in unseen] == wanted) > 0.75
    most = [f"{number:0200}" for number in range(MAX_TRAINED_LABELS)]
    assert len(backbone.train(features, labels, most).file) < MAX_FILE_BYTES
