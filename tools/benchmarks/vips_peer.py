"""The benchmark's 224x224 crops with libvips: vips_peer.py INPUTS OUTPUTS"""

import os
import sys

from peer_pool import convert_all


def convert(source: str, target: str) -> None:
    import pyvips  # in the workers only, since its threads do not survive a fork

    covering = pyvips.Image.thumbnail(source, 256, height=256, crop="centre")
    # The others save 4:2:0, which libvips would not at this quality.
    covering.crop(16, 16, 224, 224).jpegsave(target, Q=95, subsample_mode="on")


if __name__ == "__main__":
    os.environ["VIPS_CONCURRENCY"] = "1"  # the processes already fill the cores
    convert_all(convert, *sys.argv[1:])
