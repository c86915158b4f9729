"""The rows of large_images.py with libvips: large_peer.py ROW INPUT OUTPUT"""

import sys

SIGMA, SHARP_SIGMA, AMOUNT, CROP, SCALE, TILE = 4, 2, 1, 512, 0.1, 512
CUT = 0.001  # the least that libvips takes: a Gaussian's height at 3.7 sigma, where gridkiln's ends at 4


def main(row: str, source: str, target: str) -> None:
    import pyvips  # here, so that the benchmark can take the figures above without it

    image = pyvips.Image.new_from_file(source)
    if row == "crop":
        image = image.crop((image.width - CROP) // 2, (image.height - CROP) // 2, CROP, CROP)
    elif row == "shrink":
        image = image.resize(SCALE)  # by default it averages boxes first, and takes Lanczos for the rest
    else:
        # Its whole-number convolution is the fast one, and rounds where gridkiln does not.
        smooth = image.gaussblur(SIGMA, min_ampl=CUT)
        image = (smooth + (smooth - smooth.gaussblur(SHARP_SIGMA, min_ampl=CUT)) * AMOUNT).cast("uchar")
    image.tiffsave(target, tile=True, tile_width=TILE, tile_height=TILE, bigtiff=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
