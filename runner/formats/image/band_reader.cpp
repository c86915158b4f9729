#include "runner/formats/image/band_reader.hpp"

#include <algorithm>

#include "runner/base/system/resources.hpp"

namespace gridkiln {

BandReader::BandReader(ImageOpener open, std::size_t bytes, Rows rows, int turned_bands)
    : open_(std::move(open)),
      bytes_(bytes),
      rows_(rows),
      turned_bands_(turned_bands),
      reader_(open_()),
      page_count_(reader_->page_count()) {}

const Page& BandReader::page(int number) {
  if (number != number_) turn_to(number, 0);
  return page_;
}

const Band& BandReader::band(int page, int row) {
  if (!band_ || band_->page != page || row < band_->top || row >= band_->end()) {
    band_.reset();
    if (this->page(page).orientation != 1 && rows_ == Rows::upright && blocks_) {
      read_turned_band(row);
    } else {
      for (turn_to(page, row); next_row_ <= row;) read_band();
    }
    if (page + 1 == page_count_ && !has_rows_left_) reader_.reset();
  }
  return band_.value();
}

void BandReader::turn_to(int page, int row) {
  if (reader_ && page == number_ && row >= next_row_) return;
  if (!reader_ || page <= number_ || has_rows_left_) {
    reader_ = open_();
    number_ = -1;
  }
  skip_pages(*reader_, page - number_ - 1);
  page_ = reader_->next_page();
  blocks_ = page_.format.bytes() > bytes_ ? reader_->blocks() : std::nullopt;
  number_ = page;
  next_row_ = 0;
  has_rows_left_ = true;
}

/// The next ones, as they are stored.
Raster BandReader::read_rows() {
  const PixelFormat& format = page_.format;
  std::optional<Rect> box;
  if (blocks_) {
    const int rows = round_up(static_cast<int>(divide_up(bytes_, format.row_bytes())), blocks_->size.height);
    box = {0, next_row_, format.size.width, std::min(rows, format.size.height - next_row_)};
  }
  Raster pixels = read_stored(*reader_, page_, box);
  next_row_ += pixels.format.size.height;
  has_rows_left_ = next_row_ < format.size.height;
  return pixels;
}

void BandReader::read_band() {
  band_.reset();
  Band& band = band_.emplace(Band{number_, next_row_, read_rows()});
  if (rows_ == Rows::upright) make_upright(band.pixels, page_.orientation);
}

void BandReader::read_turned_band(int row) {
  turn_to(number_, 0);
  const ImageSize size = upright_size(page_.format.size, page_.orientation);
  const int rows = divide_up(
      size.height, static_cast<int>(std::min(turned_bands_, divide_up(page_.format.bytes(), bytes_))));
  const int top = row / rows * rows;
  const auto stored = [&](Pixel upright) {
    return stored_position(upright, page_.format.size, page_.orientation);
  };
  const Pixel first = stored({0, top});
  const Pixel last = stored({size.width - 1, std::min(top + rows, size.height) - 1});
  const Rect wanted{std::min(first.x, last.x), std::min(first.y, last.y), std::abs(last.x - first.x) + 1,
                    std::abs(last.y - first.y) + 1};
  const PixelFormat format = with_size(page_.format, size_of(wanted));
  require_host_memory(format.bytes());
  Raster gathered(format);
  gathered.bits = page_.bits;
  gathered.no_data = stored_no_data(page_);
  while (next_row_ < wanted.y + wanted.height) {
    const int begin = next_row_;
    const Raster pixels = read_rows();
    for (int y = std::max(begin, wanted.y); y < std::min(next_row_, wanted.y + wanted.height); ++y)
      std::copy_n(&pixels.bytes[(y - begin) * pixels.format.row_bytes() + wanted.x * pixel_bytes(format)],
                  format.row_bytes(), &gathered.bytes[(y - wanted.y) * format.row_bytes()]);
  }
  make_upright(gathered, page_.orientation);
  band_ = Band{number_, top, std::move(gathered)};
}

}  // namespace gridkiln
