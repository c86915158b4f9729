"""Uncompressed scan-line OpenEXR, from its published layout, as a reader that is not the product's."""

import struct

import numpy as np

TYPES = [np.dtype("<u4"), np.dtype("<f2"), np.dtype("<f4")]
MAGIC = struct.pack("<II", 20000630, 2)


def write_exr(path, channels, origin=(0, 0), display=None):
    names = sorted(channels)
    height, width = channels[names[0]].shape
    data = (*origin, origin[0] + width - 1, origin[1] + height - 1)
    listing = b"".join(
        name.encode() + b"\0" + struct.pack("<4i", TYPES.index(channels[name].dtype), 0, 1, 1)
        for name in names
    )
    attributes = [
        ("channels", "chlist", listing + b"\0"),
        ("compression", "compression", b"\0"),
        ("dataWindow", "box2i", struct.pack("<4i", *data)),
        ("displayWindow", "box2i", struct.pack("<4i", *(display or data))),
        ("lineOrder", "lineOrder", b"\0"),
        ("pixelAspectRatio", "float", struct.pack("<f", 1)),
        ("screenWindowCenter", "v2f", struct.pack("<2f", 0, 0)),
        ("screenWindowWidth", "float", struct.pack("<f", 1)),
    ]
    header = (
        MAGIC
        + b"".join(
            f"{name}\0{kind}\0".encode() + struct.pack("<i", len(value)) + value
            for name, kind, value in attributes
        )
        + b"\0"
    )
    rows = [b"".join(channels[name][y].tobytes() for name in names) for y in range(height)]
    offsets = len(header) + 8 * height + np.arange(height, dtype="<u8") * (8 + len(rows[0]))
    path.write_bytes(
        header
        + offsets.tobytes()
        + b"".join(struct.pack("<2i", origin[1] + y, len(row)) + row for y, row in enumerate(rows))
    )


def read_exr(path):
    """Returns the channels, the data window and the display window."""
    rest, attributes = path.read_bytes()[len(MAGIC) :], {}
    while rest[0]:
        name, _, rest = rest.split(b"\0", 2)
        (size,) = struct.unpack_from("<i", rest)
        attributes[name.decode()], rest = rest[4 : 4 + size], rest[4 + size :]
    assert attributes["compression"] == b"\0"
    data, display = (struct.unpack("<4i", attributes[name]) for name in ("dataWindow", "displayWindow"))
    width, height = data[2] - data[0] + 1, data[3] - data[1] + 1
    listing, fields = attributes["channels"], []
    while listing[0]:
        name, listing = listing.split(b"\0", 1)
        fields.append((name.decode(), TYPES[listing[0]], (width,)))
        listing = listing[16:]
    rows = np.frombuffer(rest[1 + 8 * height :], [(" head", "<i4", (2,)), *fields])
    return {name: rows[name] for name, _, _ in fields}, data, display
