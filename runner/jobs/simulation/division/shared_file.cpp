#include "runner/jobs/simulation/division/shared_file.hpp"

#include <algorithm>

#include "kernels/device/parallel.hpp"
#include "runner/base/files/digest.hpp"
#include "runner/base/files/files.hpp"

namespace gridkiln {
namespace {

constexpr std::uint64_t kLargestPage = 64 << 10;
constexpr std::uint64_t kBytesAtOnce = 32 << 20;

/// Among a field's bytes.
struct ByteRange {
  std::uint64_t begin = 0;
  std::uint64_t end = 0;
};

/// The bytes need not be those of whole cells.
std::string_view bytes_in(const Field& field, ByteRange range) {
  const std::uint64_t size = cell_bytes(field.precision());
  return field
      .bytes(static_cast<std::int64_t>(range.begin / size),
             static_cast<std::int64_t>(divide_up(range.end, size)))
      .substr(range.begin % size, range.end - range.begin);
}

ByteRange digested_block(const Field& field, const FilePlace& place, std::uint64_t number) {
  return {number * place.digested_bytes,
          std::min<std::uint64_t>((number + 1) * place.digested_bytes, field.size())};
}

File open_shared(const FilePlace& place) {
  try {
    return {place.path, File::Mode::update, place.label};
  } catch (const FileError& error) {
    if (!error.is_missing()) throw;
    throw std::runtime_error(std::string(error.what()) + "; all ranks must share the output folder");
  }
}

}  // namespace

void store_share(const Field& field, const Box& part, const FilePlace& place, bool has_holes,
                 ranks::Message& account) {
  const std::uint64_t size = cell_bytes(field.precision());
  const std::uint64_t first = Box::of(field.grid()).offset_of(part.start_of_row(0)) * size;
  const ByteRange own{first, first + part.cells() * size};
  const std::uint64_t pages_begin = round_up(place.offset + own.begin, kLargestPage);
  const std::uint64_t pages_end = (place.offset + own.end) / kLargestPage * kLargestPage;
  const ByteRange written = pages_begin < pages_end
                                ? ByteRange{pages_begin - place.offset, pages_end - place.offset}
                                : ByteRange{own.begin, own.begin};
  // Runs start where blocks do, and are no shorter than a layer, which is read whole.
  const std::uint64_t run =
      round_up(std::max<std::uint64_t>(kBytesAtOnce, field.size() / field.grid()[field.axis()]),
               std::max<std::uint64_t>(place.digested_bytes, size));
  std::vector<std::string> digests(
      place.digested_bytes > 0 ? divide_up<std::uint64_t>(field.size(), place.digested_bytes) : 0);
  bool are_finite = true;
  File file = open_shared(place);
  for (std::uint64_t begin = own.begin, end = 0; begin < own.end; begin = end) {
    end = std::min(own.end, (begin / run + 1) * run);
    const std::string_view bytes = bytes_in(field, {begin, end});
    are_finite &= is_finite(bytes, field.precision(), has_holes);
    if (const std::uint64_t from = std::max(begin, written.begin), to = std::min(end, written.end);
        from < to) {
      file.write_at(place.offset + from, bytes.substr(from - begin, to - from));
      file.start_sync(place.offset + from, to - from);
    }
    parallel_for(std::ssize(digests), [&](std::int64_t number) {
      const ByteRange block = digested_block(field, place, number);
      if (block.begin >= begin && block.end <= end)
        digests[number] = sha256(bytes.substr(block.begin - begin, block.end - block.begin));
    });
  }
  if (written.begin < written.end) file.sync();
  file.close();
  account.put(written, are_finite, digests.size());
  for (const std::string& digest : digests) account.put(digest);
}

StoredCells store_the_rest(const Field& field, const FilePlace& place, std::span<ranks::Message> accounts) {
  // The accounts come first, since reading the field gives new orders.
  StoredCells stored;
  std::vector<ByteRange> gaps{{0, field.size()}};
  for (ranks::Message& account : accounts) {
    if (const auto written = account.next<ByteRange>(); written.begin < written.end) {
      gaps.back().end = written.begin;
      gaps.push_back({written.end, field.size()});
    }
    stored.is_finite &= account.next<bool>();
    stored.digests.resize(account.next<std::size_t>());
    for (std::string& digest : stored.digests) digest += account.next<std::string>();
  }
  // Opening it anew also makes a network file system show what the others wrote.
  File file = open_shared(place);
  for (const ByteRange gap : gaps) {
    if (gap.begin < gap.end) file.write_at(place.offset + gap.begin, bytes_in(field, gap));
  }
  file.close();
  for (std::size_t number = 0; number < stored.digests.size(); ++number) {
    if (stored.digests[number].empty())
      stored.digests[number] = sha256(bytes_in(field, digested_block(field, place, number)));
  }
  return stored;
}

}  // namespace gridkiln
