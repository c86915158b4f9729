#include "runner/jobs/simulation/recording/snapshot_writer.hpp"

#include "kernels/device/parallel.hpp"
#include "runner/base/files/paths.hpp"
#include "runner/formats/hdf5.hpp"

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

SnapshotWriter::SnapshotWriter(OutputFolder& folder, SnapshotSeries series, bool compresses)
    : folder_(folder),
      series_(std::move(series)),
      compresses_(compresses),
      spool_(folder, kTemperatureFile) {}

void SnapshotWriter::start() {
  spool_.start();
  if (compresses_) return;
  const PendingFile skeleton = folder_.create(kTemperatureFile);
  std::uint64_t offset = 0;
  write_with_hdf5(skeleton, [&](const std::string& path) { offset = write_plain_skeleton(path, series_); });
  if (skeleton.file().size() !=
      offset + series_.states.count() * series_.grid.cells() * cell_bytes(series_.precision)) {
    throw std::logic_error("this HDF5 library does not put the snapshots at the end of the file");
  }
  skeleton.file().for_each_block([&](std::uint64_t /*at*/, std::string_view block) { spool_.append(block); },
                                 offset);
}

void SnapshotWriter::append(const Field& field) {
  if (!compresses_) {
    spool_.append(field.bytes());
    return;
  }
  const GridSize chunk = chunk_size(series_.grid);
  const std::int64_t across = divide_up(series_.grid.width, chunk.width);
  const std::int64_t count = across * divide_up(series_.grid.height, chunk.height);
  std::vector<std::string> chunks;
  for (std::int64_t first = 0; first < count; first += std::ssize(chunks)) {
    chunks.resize(std::min<std::int64_t>(count - first, 4L * thread_count()));
    parallel_for(std::ssize(chunks), [&](std::int64_t index) {
      const std::int64_t number = first + index;
      chunks[index] = compress_chunk(field, {static_cast<int>(number % across) * chunk.width,
                                             static_cast<int>(number / across) * chunk.height});
    });
    for (const std::string& bytes : chunks) {
      const auto length = static_cast<std::uint32_t>(bytes.size());
      spool_.append(std::string(as_bytes(&length, sizeof length)) + bytes);
    }
  }
}

FileDigest SnapshotWriter::publish() {
  if (!compresses_) return spool_.publish();
  PendingFile pending = folder_.create(kTemperatureFile);
  std::uint64_t offset = 0;
  write_with_hdf5(pending, [&](const std::string& path) {
    write_compressed(path, series_, [&] {
      std::uint32_t length = 0;
      offset += spool_.file().read_at(offset, &length, sizeof length);
      std::string bytes(length, '\0');
      offset += spool_.file().read_at(offset, bytes.data(), length);
      return bytes;
    });
  });
  const Record record{.outputs = {{kTemperatureFile, sha256(pending.file())}}};
  folder_.publish(record, {&pending, 1});
  return record.outputs[0];
}

}  // namespace gridkiln
