#include "runner/jobs/simulation/recording/snapshot_writer.hpp"

#include "runner/base/files/paths.hpp"
#include "runner/formats/hdf5.hpp"
#include "runner/jobs/simulation/recording/chunks.hpp"
#include "runner/jobs/simulation/recording/skeleton_cache.hpp"

namespace gridkiln {
namespace {

/// HDF5's errors know only the temporary name.
template <class Write>
void write_with_hdf5(const PendingFile& pending, Write write) {
  try {
    write(pending.file().path());
  } catch (const hdf5::Error& error) {
    if (error.code != 0) throw FileError("write", pending.file().label(), error.code);
    throw std::runtime_error("cannot write " + display_path(pending.file().label()) + ": " + error.what());
  }
}

}  // namespace

SnapshotWriter::SnapshotWriter(OutputFolder& folder, SnapshotSeries series)
    : folder_(folder), series_(std::move(series)), spool_(folder, kTemperatureFile) {}

void SnapshotWriter::start() {
  spool_.start();
  const SimulationSettings& settings = series_.settings;
  if (is_chunked(settings.recording)) return;
  if (const std::optional<std::string> known = recall_skeleton(series_)) return spool_.append(*known);
  const PendingFile skeleton = folder_.create(kTemperatureFile);
  std::uint64_t offset = 0;
  write_with_hdf5(skeleton, [&](const std::string& path) { offset = write_plain_skeleton(path, series_); });
  if (skeleton.file().size() != offset + settings.recording.snapshots.count() * settings.field_bytes()) {
    throw std::logic_error("this HDF5 library does not put the snapshots at the end of the file");
  }
  const auto take = [&](std::uint64_t /*at*/, std::string_view block) {
    spool_.append(block);
    if (block.size() == offset) remember_skeleton(series_, block);
  };
  skeleton.file().for_each_block(take, offset);
}

void SnapshotWriter::append(const Field& field, std::optional<std::int64_t> checked_state) {
  const Recording& recording = series_.settings.recording;
  const bool has_holes = series_.settings.has_holes;
  const auto require = [&](bool are_finite) {
    if (!are_finite && checked_state) throw NotFinite(recording.axes, *checked_state);
  };
  const ByteSink take = [&](std::string_view bytes) { spool_.append(bytes); };
  if (field.owners() != nullptr && recording.compresses) {
    require(field.owners()->deflate(field, take));
  } else if (is_chunked(recording)) {
    require(encode_chunks(field, Box::of(field.grid()), recording.compresses, has_holes, take));
  } else if (field.owners() != nullptr) {
    require(field.owners()->store(field, {spool_.path(), spool_.file().label(), spool_.size()}).is_finite);
    spool_.grow(field.size());
  } else {
    for (const Box& box : field.slabs()) {
      const Slab slab = field.read(box);
      require(is_finite(slab, has_holes));
      take(slab.bytes());
    }
  }
}

FileDigest SnapshotWriter::publish() {
  if (!is_chunked(series_.settings.recording)) return spool_.publish();
  PendingFile pending = folder_.create(kTemperatureFile);
  std::uint64_t offset = 0;
  write_with_hdf5(pending, [&](const std::string& path) {
    write_chunked(path, series_, [&] {
      std::uint32_t length = 0;
      offset += spool_.file().read_at(offset, &length, sizeof length);
      std::string bytes(length, '\0');
      offset += spool_.file().read_at(offset, bytes.data(), length);
      return bytes;
    });
  });
  spool_.close();
  Sha256 hash;
  hash.add(pending.file(), 0, pending.file().size());
  const Record record{.outputs = {{kTemperatureFile, hash.digest()}}};
  folder_.publish(record, {&pending, 1});
  return record.outputs[0];
}

}  // namespace gridkiln
