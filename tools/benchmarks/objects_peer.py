"""Counts and measures nuclei with scikit-image or OpenCV: objects_peer.py PEER INPUTS OUTPUTS

Each writes uncompressed labels, and then one table, OUTPUTS.csv, with the columns that gridkiln has."""

import sys
from pathlib import Path
from typing import Any

import numpy as np
from peer_pool import convert_all

SIGMA, MIN_DISTANCE = 2, 7
HEADER = "file,label,area,x,y,left,top,width,height,mean,std,min,max,sum\n"
ROW = ",%d,%d,%.10g,%.10g,%d,%d,%d,%d,%.10g,%.10g,%d,%d,%d\n"


def write_rows(target: str, frame: Any, labels: Any) -> None:
    """Sorts the objects' pixels once, which is several times as fast as regionprops."""
    places = np.flatnonzero(labels > 0)
    numbers = labels.ravel()[places]
    places = places[np.argsort(numbers, kind="stable")]
    area = np.bincount(numbers)[1:]
    starts = area.cumsum() - area
    y, x = np.divmod(places, frame.shape[1])
    values = frame.ravel()[places].astype(float)
    (left, top, least), (right, bottom, most), (sum_x, sum_y, total) = (
        [fold.reduceat(column, starts) for column in (x, y, values)]
        for fold in (np.minimum, np.maximum, np.add)
    )
    std = np.sqrt(np.add.reduceat(values**2, starts) / area - (total / area) ** 2)
    shapes = [
        np.arange(len(area)) + 1,
        area,
        sum_x / area,
        sum_y / area,
        left,
        top,
        right - left + 1,
        bottom - top + 1,
    ]
    rows = np.column_stack([*shapes, total / area, std, least, most, total]).tolist()
    name = Path(target).name
    Path(f"{target}.csv").write_text("".join(name + ROW % tuple(row) for row in rows))


def with_skimage(source: str, target: str) -> None:
    import tifffile
    from scipy import ndimage
    from skimage import feature, filters, measure, segmentation

    frame = tifffile.imread(source)
    smooth = ndimage.gaussian_filter(frame, SIGMA, output=np.float32, mode="nearest")
    # Labelling the background fills holes sooner than binary_fill_holes does.
    outside = measure.label(
        np.pad(smooth <= filters.threshold_otsu(smooth), 1, constant_values=True), connectivity=1
    )
    mask = outside[1:-1, 1:-1] != 1
    distance = ndimage.distance_transform_edt(mask)
    peaks = feature.peak_local_max(distance, min_distance=MIN_DISTANCE, exclude_border=False)
    markers = np.zeros(mask.shape, np.int32)
    markers[tuple(peaks.T)] = np.arange(len(peaks)) + 1
    labels = segmentation.watershed(-distance, markers, mask=mask, connectivity=2).astype(np.uint16)
    tifffile.imwrite(target, labels)
    write_rows(target, frame, labels)


def with_opencv(source: str, target: str) -> None:
    import cv2
    from image_peer import buffers, save, smooth

    cv2.setNumThreads(0)  # the processes already fill the cores
    frame: Any = cv2.imread(source, cv2.IMREAD_UNCHANGED)
    (framed,) = buffers(1, (frame.shape[0] + 2, frame.shape[1] + 2), np.uint8)
    above, labels = buffers(2, frame.shape, np.uint16)
    framed.fill(0)
    np.copyto(
        framed[1:-1, 1:-1], cv2.threshold(smooth(frame), 0, 1, cv2.THRESH_OTSU, above)[1], casting="unsafe"
    )
    cv2.floodFill(framed, None, (0, 0), (2,))
    cv2.connectedComponents((framed[1:-1, 1:-1] != 2).view(np.uint8), labels, 8, cv2.CV_16U)
    save(target, labels)
    write_rows(target, frame, labels)


def main(peer: str, inputs: str, outputs: str) -> None:
    convert_all({"skimage": with_skimage, "opencv": with_opencv}[peer], inputs, outputs)
    with open(f"{outputs}.csv", "w") as table:
        table.write(HEADER)
        table.writelines(part.read_text() for part in sorted(Path(outputs).glob("*.csv")))


if __name__ == "__main__":
    main(*sys.argv[1:])
