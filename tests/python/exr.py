"""Uncompressed scan-line OpenEXR, from its published layout, as a reader that is not the product's."""

import struct

import numpy as np

TYPES = [np.dtype("<u4"), np.dtype("<f2"), np.dtype("<f4")]
MAGIC = 20000630


def header_and_rows(channels, origin, display, name, extra):
    """Only the parts of a file with several have a `name`."""
    names = sorted(channels)
    height, width = channels[names[0]].shape
    data = (*origin, origin[0] + width - 1, origin[1] + height - 1)
    listing = b"".join(
        key.encode() + b"\0" + struct.pack("<4i", TYPES.index(channels[key].dtype), 0, 1, 1) for key in names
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
    attributes += extra
    if name:
        attributes += [
            ("name", "string", name.encode()),
            ("type", "string", b"scanlineimage"),
            ("chunkCount", "int", struct.pack("<i", height)),
        ]
    header = b"".join(
        f"{key}\0{kind}\0".encode() + struct.pack("<i", len(value)) + value for key, kind, value in attributes
    )
    rows = [b"".join(channels[key][y].tobytes() for key in names) for y in range(height)]
    return header + b"\0", [struct.pack("<2i", origin[1] + y, len(row)) + row for y, row in enumerate(rows)]


def write_exr_parts(path, parts, display=None, extra=()):
    """Each part is its channels and its origin."""
    has_parts = len(parts) > 1
    start, chunks = struct.pack("<II", MAGIC, 2 | 0x1000 * has_parts), []
    for number, (channels, origin) in enumerate(parts):
        header, rows = header_and_rows(channels, origin, display, f"part{number}" * has_parts, extra)
        start += header
        chunks += [struct.pack("<i", number) * has_parts + row for row in rows]
    start += b"\0" * has_parts
    offsets = len(start) + 8 * len(chunks) + np.cumsum([0, *map(len, chunks[:-1])])
    path.write_bytes(start + offsets.astype("<u8").tobytes() + b"".join(chunks))


def write_exr(path, channels, origin=(0, 0), display=None, extra=()):
    """`extra` has the name, type and bytes of further attributes."""
    write_exr_parts(path, [(channels, origin)], display, extra)


def read_exr_parts(path):
    """For each part, the channels, the data window and the display window."""
    file = path.read_bytes()
    has_parts, at, headers = bool(file[5] & 0x10), 8, []
    while not headers or (has_parts and file[at]):
        headers.append({})
        while file[at]:
            name, kind = file[at : at + 512].split(b"\0")[:2]
            at += len(name) + len(kind) + 6
            (size,) = struct.unpack_from("<i", file, at - 4)
            headers[-1][name.decode()], at = file[at : at + size], at + size
        at += 1
    at += has_parts
    for number, header in enumerate(headers):
        assert header["compression"] == b"\0"
        data, display = (struct.unpack("<4i", header[name]) for name in ("dataWindow", "displayWindow"))
        width, height = data[2] - data[0] + 1, data[3] - data[1] + 1
        listing, fields = header["channels"], []
        while listing[0]:
            name, listing = listing.split(b"\0", 1)
            fields.append((name.decode(), TYPES[listing[0]], (width,)))
            listing = listing[16:]
        row = [(" head", "<i4", (2 + has_parts,)), *fields]
        offsets = np.frombuffer(file, "<u8", height, at)
        rows = np.frombuffer(file, row, height, int(offsets[0]))
        assert (np.diff(offsets) == rows.itemsize).all()
        assert (rows[" head"][:, -2] == np.arange(data[1], data[3] + 1)).all()
        assert not has_parts or (rows[" head"][:, 0] == number).all()
        at += 8 * height
        yield {name: rows[name] for name, _, _ in fields}, data, display


def read_exr(path):
    (part,) = read_exr_parts(path)
    return part
