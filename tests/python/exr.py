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


def read_exr_parts(path):
    """For each part, the channels, the data window and the display window."""
    file = path.read_bytes()
    has_parts, at, headers = bool(file[5] & 0x10), len(MAGIC), []
    while not headers or (has_parts and file[at]):
        headers.append({})
        while file[at]:
            name, kind = file[at : at + 512].split(b"\0")[:2]
            at += len(name) + len(kind) + 6
            (size,) = struct.unpack_from("<i", file, at - 4)
            headers[-1][name.decode()], at = file[at : at + size], at + size
        at += 1
    at += has_parts
    for header in headers:
        assert header["compression"] == b"\0"
        data, display = (struct.unpack("<4i", header[name]) for name in ("dataWindow", "displayWindow"))
        width, height = data[2] - data[0] + 1, data[3] - data[1] + 1
        listing, fields = header["channels"], []
        while listing[0]:
            name, listing = listing.split(b"\0", 1)
            fields.append((name.decode(), TYPES[listing[0]], (width,)))
            listing = listing[16:]
        row = [(" head", "<i4", (2 + has_parts,)), *fields]
        rows = np.frombuffer(file, row, height, struct.unpack_from("<Q", file, at)[0])
        at += 8 * height
        yield {name: rows[name] for name, _, _ in fields}, data, display


def read_exr(path):
    (part,) = read_exr_parts(path)
    return part
