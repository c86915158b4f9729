#include "runner/formats/image/band_reader.hpp"

#include <algorithm>

namespace gridkiln {

BandReader::BandReader(ImageOpener open, std::size_t bytes, Rows rows)
    : open_(std::move(open)),
      bytes_(bytes),
      rows_(rows),
      reader_(open_()),
      page_count_(reader_->page_count()) {}

const Page& BandReader::page(int number) {
  if (number != number_) turn_to(number, 0);
  return page_;
}

const Band& BandReader::band(int page, int row) {
  if (!band_ || band_->page != page || row < band_->top || row >= band_->end()) {
    for (turn_to(page, row); next_row_ <= row;) read_band();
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
  const bool is_cut = page_.format.bytes() > bytes_ && (page_.orientation == 1 || rows_ == Rows::stored);
  blocks_ = is_cut ? reader_->blocks() : std::nullopt;
  number_ = page;
  next_row_ = 0;
  has_rows_left_ = true;
}

void BandReader::read_band() {
  band_.reset();
  const PixelFormat& format = page_.format;
  std::optional<Rect> box;
  if (blocks_) {
    const int rows = round_up(static_cast<int>(divide_up(bytes_, format.row_bytes())), blocks_->size.height);
    box = {0, next_row_, format.size.width, std::min(rows, format.size.height - next_row_)};
  }
  Band& band = band_.emplace(Band{number_, next_row_, read_stored(*reader_, page_, box)});
  has_rows_left_ = band.end() < format.size.height;
  if (rows_ == Rows::upright) make_upright(band.pixels, page_.orientation);
  next_row_ = band.end();
}

}  // namespace gridkiln
