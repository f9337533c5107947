"""The photo check's two errors: copies that it misses, and honest photos that it flags.

No threshold was chosen on these photos. They come from two Debian packages, unpacked in the data
folder with `dpkg -x`: opencv-doc and lomiri-wallpapers-16.04.
"""

from functools import cache
from itertools import combinations
from pathlib import Path

import numpy as np
from PIL import Image

from benchmarks.evidence.alterations import EDITED, RECODED, REFRAMED, retaken, saved
from benchmarks.harness import Bench
from crowdveil.campaigns.readings.evidence.photo_hashes import (
    Appearance,
    appearance_of,
    bands_near,
    bands_of,
    is_copy,
)
from crowdveil.campaigns.readings.photos import reencode

OPENCV, WALLPAPERS = "usr/share/doc/opencv-doc/examples", "usr/share/backgrounds"
DRAWN = "umang_by_Abhishek_Mudgal.jpg"  # a wash of colour, and no photo
LONGEST_SIDE = 1600  # as phones send them
SPREADS, RETAKES = (0.01, 0.02, 0.05), 8

MOVED = [
    ["aero1.jpg", "aero3.jpg"],
    ["aloeL.jpg", "aloeR.jpg"],
    ["graf1.png", "graf3.png"],
    ["left.jpg", "right.jpg"],
    ["leuvenA.jpg", "leuvenB.jpg"],
]
# Two cameras side by side on a stand, before which someone holds up a board in 13 ways.
FIXED = [[f"{side}{n:02}.jpg" for side in ("left", "right") for n in range(1, 15) if n != 10]]
FILMED = [["basketball1.png", "basketball2.png"], ["rubberwhale1.png", "rubberwhale2.png"]]
SINGLE = [
    *("apple.jpg", "baboon.jpg", "board.jpg", "box_in_scene.png", "building.jpg", "butterfly.jpg"),
    *("chicky_512.png", "fruits.jpg", "home.jpg", "licenseplate_motion.jpg", "messi5.jpg"),
    *("orange.jpg", "smarties.png", "squirrel_cls.jpg", "stuff.jpg", "sudoku.png"),
]


@cache
def opened(path: Path) -> Image.Image:
    with Image.open(path) as image:
        image.thumbnail((LONGEST_SIDE, LONGEST_SIDE))
        return image.convert("RGB")


def scenes(bench: Bench) -> list[Image.Image]:
    """Opens one photo of each scene."""
    examples = bench.need(OPENCV)
    names = SINGLE + [group[0] for group in MOVED + FIXED + FILMED]
    paths = [examples / "data" / name for name in names]
    paths += bench.need_all(f"{OPENCV}/text/scenetext0*.jpg")
    paths += bench.need_all(f"{OPENCV}/text/scenetext_segmented_word0?.jpg")
    paths += bench.need_all(f"{WALLPAPERS}/*_by_*.jpg")
    return [opened(path) for path in paths if path.name != DRAWN]


def received(image: Image.Image) -> Appearance:
    """Takes a photo the whole way: encoded on the phone, and again on the server."""
    return appearance_of(reencode({"photo": saved(image)})["photo"])


def matches(first: Appearance, second: Appearance) -> bool:
    """Tells whether the index finds the first photo for the second, and then holds them alike."""
    if not (first.hash and second.hash and is_copy(second.hash, [first.hash])):
        return False
    filed = zip(bands_of(first.hash), bands_near(second.hash), strict=True)
    return any(band in searched for band, searched in filed)


def share(flags: list[bool]) -> str:
    return f"{sum(flags):,} of {len(flags):,} ({np.mean(flags):.1%})"


def copies(bench: Bench) -> None:
    photos = scenes(bench)
    originals = [received(photo) for photo in photos]
    missed = {
        name: [
            not matches(original, received(alter(photo)))
            for photo, original in zip(photos, originals, strict=True)
        ]
        for name, alter in bench.progress([*(RECODED | EDITED | REFRAMED).items()], "Altering")
    }
    bench.table("Copies", ["Alteration", "Missed"], [(x, share(missed[x])) for x in missed])
    bench.console.print(f"Taken for dark or blank: {share([not x.hash for x in originals])}")
    recoded = [miss for name in RECODED for miss in missed[name]]
    claim = "Under 1% of re-encoded or resized copies are missed"
    bench.target(claim, share(recoded), bool(np.mean(recoded) < 0.01))


def places(bench: Bench) -> None:
    folder, rng = bench.need(OPENCV) / "data", np.random.default_rng(bench.seed)
    real = {"The camera moved": MOVED, "Fixed cameras": FIXED, "Neighbouring video frames": FILMED}
    groups = {
        name: [[received(opened(folder / file)) for file in place] for place in files]
        for name, files in real.items()
    }
    for spread in bench.progress(SPREADS, "Retaking"):
        groups[f"Simulated, aimed within {spread:.0%}"] = [
            [received(retaken(scene, rng, spread)) for _ in range(RETAKES)]
            for scene in scenes(bench)
        ]
    flagged = {
        name: [matches(*pair) for place in group for pair in combinations(place, 2)]
        for name, group in groups.items()
    }
    rows = [(name, share(flags)) for name, flags in flagged.items()]
    bench.table("Different photos of one place", ["Pairs", "Taken for copies"], rows)


def unrelated(bench: Bench) -> None:
    """Sends CIFAR-10's test images to one campaign, so that each is held against all before it."""
    pixels = np.load(bench.need("data/cifar10/cifar10_test.npz"))["x"]
    seen = [received(Image.fromarray(each)) for each in bench.progress(pixels, "Hashing")]
    hashes = [each.hash for each in seen if each.hash]
    copied = [is_copy(each, hashes[:place]) for place, each in enumerate(hashes)]
    rows = [("Seen before", share(copied)), ("Dark or blank", share([not x.hash for x in seen]))]
    bench.table("Unrelated photos", ["Flag", "Photos"], rows)
    # Without this, a check that flagged every photo would miss no copy, and pass.
    flagged = copied + [True] * (len(seen) - len(hashes))
    claim = "Under 0.1% of unrelated photos are flagged"
    bench.target(claim, share(flagged), bool(np.mean(flagged) < 0.001))
