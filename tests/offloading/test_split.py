import json
import math
import struct

import numpy as np
import pytest
import safetensors.numpy
import torch
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from PIL import Image
from torch import nn

from crowdveil.demo.scenes import MODEL
from offloading.split import wire
from offloading.split.card import read_model
from offloading.split.cuts import Stages, best_cut, best_exit, cut_latencies
from offloading.split.latency import LatencyModel, Layer, calibrate, profile
from offloading.split.network import Answer, ExitNetwork, photo_blocks
from offloading.split.photos import read_photo
from offloading.split.thresholds import choose_thresholds, exits_taken
from offloading.split.training import Training, flip_and_shift, judge_heads, train_jointly

TEN_MEGABITS = 10e6 / 8


def stages(reach=(1, 1, 1)):
    return Stages([0.01, 0.02, 0.04], [0.001, 0.002, 0.004], [100_000, 12_500, 6_250], reach)


@pytest.mark.parametrize(
    ("reach", "milliseconds"),
    [((1, 1, 1), [87, 26, 39, 70]), ((1, 0.4, 0.4), [83.4, 16.4, 21.6, 34])],
)
def test_known_latencies_of_each_cut(reach, milliseconds):
    assert 1000 * cut_latencies(stages(reach), TEN_MEGABITS) == pytest.approx(milliseconds)


def test_more_bandwidth_moves_the_cut_earlier():
    assert [best_cut(stages(), bandwidth) for bandwidth in (0, 1e5, 3e5, 1e6, 1e8)] == [
        3,
        3,
        2,
        1,
        0,
    ]


def test_the_cut_fits_the_allowance():
    cuts = [best_cut(stages(), 1e8, allowance=limit) for limit in (0, 6_250, 99_999, 100_000)]
    assert cuts == [3, 2, 1, 0]


def test_a_deadline_gets_the_most_accurate_exit_that_meets_it():
    plans = [
        best_exit(stages(), [0.7, 0.8, 0.9], limit, TEN_MEGABITS) for limit in (1, 0.024, 0.001)
    ]
    assert plans == [(2, 1), (1, 1), (0, 1)]


def test_negative_sizes_and_bandwidths_are_refused():
    with pytest.raises(ValueError, match="none negative"):
        Stages([1], [1], [-1], [1])
    with pytest.raises(ValueError, match="bandwidth"):
        best_cut(stages(), -1)


def test_any_blocks_train_jointly_and_exit_early_at_little_loss():
    """Points on either side of a wave: a linear head gets the far ones, a deep one the rest."""
    points = np.random.default_rng(0).uniform(-3, 3, (4000, 2)).astype(np.float32)
    labels = (points[:, 1] > np.sin(2 * points[:, 0])).astype(np.int64)
    deep = nn.Sequential(nn.Linear(2, 64), nn.Tanh(), nn.Linear(64, 64), nn.Tanh())
    network = ExitNetwork([nn.Identity(), deep], [2], classes=2)

    train_jointly(network, points[:2000], labels[:2000], Training(epochs=15, rate=0.05))
    validation = judge_heads(network, points[2000:3000], labels[2000:3000])
    network.thresholds = choose_thresholds(*validation, np.array([1, 10]), max_loss=0.01)

    answers = [network.finish(point) for point in points[3000:]]
    first, last = judge_heads(network, points[3000:], labels[3000:])[1].mean(axis=1)
    assert 0.8 < first < last - 0.04
    assert np.mean([answer.label for answer in answers] == labels[3000:]) >= last - 0.01
    assert np.mean([answer.exit == 0 for answer in answers]) > 0.5


@pytest.mark.parametrize("heads", [1, 2, 4, 9])
def test_thresholds_keep_the_loss_within_its_limit(heads):
    rng = np.random.default_rng(0)
    entropies = rng.random((heads, 500))
    correct = rng.random((heads, 500)) > entropies**2
    correct[-1] = True

    exits = exits_taken(entropies, choose_thresholds(entropies, correct, np.ones(heads), 0.03))

    assert correct[exits, np.arange(500)].mean() >= 0.97
    assert heads == 1 or (exits < heads - 1).mean() > 0.2


def test_a_split_run_is_exactly_the_unsplit_one():
    network = ExitNetwork(photo_blocks(2), (3, 32, 32), classes=10)
    photos = np.random.default_rng(0).integers(256, size=(30, 3, 32, 32), dtype=np.uint8)
    entropies, _ = judge_heads(network, photos, np.zeros(30))
    network.thresholds = np.quantile(entropies[:-1], 0.3, axis=1).tolist()
    whole = [network.finish(photo) for photo in photos]

    def split(photo, cut):
        sent = network.run(photo, stop=cut)
        if isinstance(sent, Answer):
            return sent
        return network.finish(wire.unpack(wire.pack(sent, quantise=False), sent.shape), cut)

    assert {answer.exit for answer in whole} == {0, 1, 2}
    for cut in range(4):
        assert [split(photo, cut) for photo in photos] == whole


def test_augmenting_moves_whole_photos():
    photos = torch.zeros(200, 3, 32, 32, dtype=torch.uint8)
    photos[:, :, 16, 10] = 1
    moved = flip_and_shift(photos)
    columns = moved[:, 0].nonzero()[:, 2]
    assert (moved.sum((1, 2, 3)) == 3).all()
    assert {10, 11, 21} <= set(columns.tolist())


def test_the_profile_counts_each_layer_exactly():
    network = ExitNetwork([nn.Conv2d(3, 8, 3), nn.ReLU()], (3, 10, 10), classes=2)
    layers = profile(network, repeats=2)
    assert layers[0].features == [1, 27 * 8 * 64, 300, 8 * 64, 28 * 8]
    assert [layer.stage for layer in layers if layer.kind in ("ReLU", "Linear")] == [0, 1, 1]
    assert len(calibrate(network)) == 2


def test_the_regression_predicts_layers_that_it_has_not_seen():
    def layer(kind, sizes):
        seconds = 1e-5 + (2e-9 * sizes[0] if kind == "Conv2d" else 1e-8 * sizes[2])
        return Layer(0, kind, *sizes, [seconds])

    sizes = np.random.default_rng(0).integers(1, 10**6, (24, 4)).tolist()
    layers = [layer(kind, row) for row in sizes for kind in ("Conv2d", "ReLU")]
    model = LatencyModel(layers[:-8])
    for unseen in layers[-8:]:
        assert model.layer_seconds(unseen) == pytest.approx(unseen.seconds, rel=1e-6)


@given(arrays(np.float32, (2, 3, 4), elements=st.floats(-1e3, 1e3, width=32)))
def test_quantising_errs_by_half_a_step(values):
    packed = wire.pack(values)
    assert len(packed) == wire.packed_size(values.shape)
    error = np.abs(wire.unpack(packed, values.shape) - values).max()
    assert error <= np.ptp(values) / 510 + 1e-3


def test_pixels_cross_the_wire_unchanged():
    pixels = np.arange(7, 200, dtype=np.uint8)
    assert (wire.unpack(wire.pack(pixels), pixels.shape) == pixels).all()


def with_header(header, body=b""):
    text = json.dumps(header).encode()
    return struct.pack("<Q", len(text)) + text + body


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (b"", "not valid safetensors"),
        (wire.pack(np.ones(4))[:-1], "not valid safetensors"),
        (struct.pack("<Q", 2**60) + b"{}", "not valid safetensors"),
        (
            with_header(
                {"values": {"dtype": "BF16", "shape": [4], "data_offsets": [0, 8]}}, bytes(8)
            ),
            "not valid safetensors",
        ),
        (wire.pack(np.ones((2, 2))), r"of shape \(4,\)"),
        (safetensors.numpy.save({"values": np.ones(4, np.uint8)}), "beside a `range`"),
        (wire.pack(np.full(4, math.nan), quantise=False), "finite"),
        (wire.pack(np.array([0, 0, 0, 1e30])), "finite"),
        (bytes(5000), "at most 1040 bytes"),
    ],
    ids=range(9),
)
def test_a_malformed_tensor_is_refused(data, message):
    with pytest.raises(ValueError, match=message):
        wire.unpack(data, [4])


def test_a_few_validation_inputs_are_no_ground_for_exiting_early():
    entropies, correct = np.random.default_rng(0).random((2, 20)), np.ones((2, 20), bool)
    assert choose_thresholds(entropies, correct, np.ones(2), max_loss=0.01) == [0]


@pytest.mark.parametrize(
    "change",
    [
        {"labels": {"a": 1, "b": 2}},
        {"labels": ["a", "b\0"]},
        {"labels": [["a"], ["b"]]},
        {"width": 10**6},
        {"shapes": []},
        {"reach": [1, 2, 3]},
        {"thresholds": [10**400, 0]},
        {"extra": 1},
    ],
)
def test_a_model_with_an_impossible_card_is_refused(change):
    card, weights = read_model(MODEL.read_bytes())
    text = np.frombuffer(json.dumps(vars(card) | change).encode(), np.uint8)
    with pytest.raises(ValueError, match="not a model file"):
        read_model(safetensors.numpy.save(weights | {"card": text}))


def test_a_sixteen_bit_photo_keeps_its_greys(tmp_path):
    Image.fromarray(np.full((40, 40), 100 * 256, np.uint16)).save(tmp_path / "thermal.png")
    assert (read_photo(tmp_path / "thermal.png", 32) == 100).all()
