"""`crowdveil train-exits`: from a folder of labelled photos to a model file for an edge node."""

from argparse import ArgumentParser, Namespace
from functools import partial
from pathlib import Path

import numpy as np
from rich.console import Console
from rich.progress import track

from offloading.split.card import PRETRAINED, PRETRAINED_SIDE, SIDES, WIDTHS, read_model
from offloading.split.photos import LabelledPhotos, PhotoFolder, list_folder, read_photo

SMALL_NETWORK = {"epochs": 40, "side": 32, "width": 8}  # its options, and their defaults
NOTES = Console(stderr=True, markup=False, soft_wrap=True)
progress = partial(track, console=NOTES, transient=True)


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("folder", type=Path, help="holds a folder of photos for each label")
    parser.add_argument("--out", type=Path, required=True, metavar="MODEL", help="safetensors")
    parser.add_argument(
        "--pretrained",
        nargs="?",
        const=PRETRAINED,
        metavar="WEIGHTS",
        help="start from a ResNet-18, which needs far fewer photos: a folder, or a name on the "
        f"model hub (alone: {PRETRAINED})",
    )
    parser.add_argument(
        "--max-loss",
        type=float,
        default=1,
        metavar="POINTS",
        help="of accuracy that early exits may cost (default: 1)",
    )
    parser.add_argument("--seed", type=int, default=0)
    small = parser.add_argument_group("without --pretrained")
    small.add_argument("--epochs", type=int, help="passes over the photos (default: 40)")
    small.add_argument("--side", type=int, help="pixels that photos are scaled to (default: 32)")
    small.add_argument("--width", type=int, help="scales every layer (default: 8)")


def run(args: Namespace) -> int:
    check(args)
    photos = list_folder(args.folder)
    if left_out := photos.left_out:
        NOTES.print(f"Left out {len(left_out)} files of other kinds, such as {left_out[0]}.")
    model = train_heads(photos, args) if args.pretrained else train_small_network(photos, args)
    args.out.write_bytes(model)
    card, _ = read_model(model)
    print(
        f"Wrote {args.out}: {len(card.labels)} labels, from {len(photos.labels):,} photos.\n"
        f"Of photos held back from training, {card.accuracy[-1]:.1%} get the right label, "
        f"and {1 - card.reach[-1]:.0%} exit early."
    )
    return 0


def train_heads(photos: PhotoFolder, args: Namespace) -> bytes:
    from offloading.split.pretrained import Backbone

    backbone = Backbone(args.pretrained)
    features = [
        backbone.features(read_photo(path, PRETRAINED_SIDE))
        for path in progress(photos.paths, "Reading")
    ]
    options = {"max_loss": args.max_loss / 100, "seed": args.seed}
    return backbone.train(features, photos.labels, photos.names, **options).file


def train_small_network(photos: PhotoFolder, args: Namespace) -> bytes:
    epochs, side, width = (getattr(args, name) or usual for name, usual in SMALL_NETWORK.items())
    pixels = np.stack([read_photo(path, side) for path in progress(photos.paths, "Reading")])

    from offloading.split.model import train_model

    return train_model(
        LabelledPhotos(pixels, photos.labels, photos.names),
        width=width,
        epochs=epochs,
        max_loss=args.max_loss / 100,
        seed=args.seed,
        progress=partial(progress, description="Training"),
    )


def check(args: Namespace) -> None:
    """Checks the options before any work, so that a slip does not cost a whole training."""
    limits = {"side": SIDES, "width": WIDTHS, "epochs": range(1, 10_001), "seed": range(2**32)}
    for name, allowed in limits.items():
        if (given := getattr(args, name)) is None:
            continue
        if args.pretrained and name in SMALL_NETWORK:
            raise ValueError(f"--{name} does not apply with --pretrained")
        if given not in allowed:
            raise ValueError(f"--{name} must be from {allowed[0]} to {allowed[-1]}")
    if not 0 <= args.max_loss <= 100:
        raise ValueError("--max-loss must be from 0 to 100")
    if args.out.is_dir() or not args.out.parent.is_dir():
        raise ValueError(f"--out must be a file in a folder that exists, not {args.out}")
