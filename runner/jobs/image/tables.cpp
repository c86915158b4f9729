#include "runner/jobs/image/tables.hpp"

#include <fmt/compile.h>
#include <fmt/format.h>
#include <cmath>

#include "runner/base/text/strings.hpp"
#include "runner/formats/csv.hpp"

namespace gridkiln {
namespace {

constexpr std::array kStatisticColumns{"mean", "std", "min", "max", "sum"};
constexpr std::string_view kShapeColumns = "file,page,label,area,x,y,left,top,width,height";
constexpr std::string_view kCalibrationColumns = ",area_calibrated,unit";
constexpr std::size_t kRowBlockBytes = 1 << 20;

struct TableColumns {
  int channels = 1;
  bool is_calibrated = false;

  static TableColumns of_file(const std::string& path) {
    std::string text;
    for (std::size_t limit = 1024; text.find('\n') == std::string::npos; limit *= 2) {
      text = read_file(path, limit);
      if (text.size() < limit) break;
    }
    text = text.substr(0, text.find('\n'));
    TableColumns columns{0, text.ends_with(kCalibrationColumns)};
    for (const std::string& name : split(text, ',')) columns.channels += name.starts_with("mean") ? 1 : 0;
    return columns;
  }

  [[nodiscard]] std::string header() const {
    std::string text(kShapeColumns);
    for (int channel = 0; channel < channels; ++channel) {
      for (const char* name : kStatisticColumns)
        text += channels > 1 ? fmt::format(",{}_{}", name, channel) : fmt::format(",{}", name);
    }
    return text.append(is_calibrated ? kCalibrationColumns : "") + "\n";
  }
};

std::string text_field(const std::string& text) { return csv_field(as_utf8(text)); }

/// NaN, whose sign depends on the device, is an empty field.
void add_number(std::string& row, double value) {
  row += ',';
  if (!std::isnan(value)) row += number_text(value);
}

void add_statistics(std::string& row, const objects::Moments& moments, objects::SampleScale scale) {
  if (moments.count == 0) return void(row.append(kStatisticColumns.size(), ','));
  for (const double value :
       {moments.sum / moments.count, std::sqrt(moments.squares / moments.count),
        scale(from_order_key(moments.least)), scale(from_order_key(moments.greatest)), moments.sum})
    add_number(row, value);
}

/// Where field `number` starts, among fields that need no quotes; the row's size if it has no more.
std::size_t start_of_field(std::string_view row, std::size_t start, std::size_t number) {
  for (; number > 0; --number) start = std::min(row.find(',', start), row.size() - 1) + 1;
  return start;
}

class TableMerger {
 public:
  TableMerger(const File& table, TableColumns columns)
      : table_(table), columns_(columns), block_(columns.header()) {}

  void add(const RowFile& part, TableColumns own) {
    const std::size_t name_size = text_field(part.item).size();
    const std::int64_t before = summary_.objects;
    std::size_t start = own.header().size();
    std::string rest;
    File(part.path, File::Mode::read).for_each_block([&](std::uint64_t /*offset*/, std::string_view bytes) {
      rest += bytes;
      // Only the name may hold a line break.
      for (std::size_t end = rest.find('\n', start + name_size); end != std::string::npos;
           end = rest.find('\n', start + name_size)) {
        add_row(std::string_view(rest).substr(start, end + 1 - start), name_size + 1, own);
        start = end + 1;
      }
      const std::size_t taken = std::min(start, rest.size());
      rest.erase(0, taken);
      start -= taken;
    });
    summary_.counts.emplace_back(part.item, summary_.objects - before);
  }

  report::TableSummary finish() {
    flush();
    return std::move(summary_);
  }

 private:
  void add_row(std::string_view row, std::size_t page_at, TableColumns own) {
    const std::size_t area_at = start_of_field(row, page_at, 2);
    ++summary_.areas[parse_number<std::int64_t>(row.substr(area_at, row.find(',', area_at) - area_at))
                         .value_or(0)];
    ++summary_.objects;
    if (own.channels == columns_.channels && own.is_calibrated == columns_.is_calibrated) {
      block_ += row;
    } else {
      constexpr std::size_t kFromArea = 7;
      const std::size_t gap =
          start_of_field(row, area_at, kFromArea + own.channels * kStatisticColumns.size()) - 1;
      const std::size_t missing = (columns_.channels - own.channels) * kStatisticColumns.size() +
                                  (own.is_calibrated == columns_.is_calibrated ? 0 : 2);
      block_.append(row.substr(0, gap)).append(missing, ',').append(row.substr(gap));
    }
    if (block_.size() >= kRowBlockBytes) flush();
  }

  void flush() {
    table_.write_at(size_, block_);
    table_.start_sync(size_, block_.size());
    size_ += block_.size();
    block_.clear();
  }

  const File& table_;
  TableColumns columns_;
  std::string block_;
  std::uint64_t size_ = 0;
  report::TableSummary summary_;
};

}  // namespace

RowWriter::RowWriter(const File& file, const std::string& item, std::optional<PixelArea> calibration)
    : file_(file), name_(text_field(item)), calibration_(std::move(calibration)) {
  if (!calibration_) return;
  std::erase(calibration_->unit, '\n');
  calibration_->unit = text_field(calibration_->unit);
}

void RowWriter::add_page(const Measure& measure, int number, PageWork& page) {
  const filters::ImageShape of = page.kept_shape(measure.of);
  const ImageSize size = page.shape().size;
  if (!page.effect().spoiler_of_labels.empty())
    throw filters::FilterError(page.effect().spoiler_of_labels +
                               " has changed the labels; measure before it, or label again");
  if (of.size != size)
    throw filters::FilterError(
        fmt::format("{} is {}, and the image is {}; keep one of that size, and name it in `of`", measure.of,
                    size_text(of.size), size_text(size)));
  std::string rows = number == 0 ? TableColumns{of.channels, calibration_.has_value()}.header() : "";
  if (number == 0) channels_ = of.channels;
  if (of.channels != channels_) throw filters::FilterError("the pages differ in their number of channels");

  const objects::SampleScale scale =
      measure.is_stored_scale ? page.stored_scale(measure.of) : objects::SampleScale{};
  const objects::Measures found = page.measure(measure.of, scale);
  const auto flush = [&] {
    file_.write_at(size_, rows);
    size_ += rows.size();
    rows.clear();
  };
  const filters::Affine map = page.placement().to_source;
  const double source_pixels = std::abs(map.xx * map.yy - map.xy * map.yx);
  for (std::size_t at = 0; at < found.shapes.size(); ++at) {
    const objects::Shape& shape = found.shapes[at];
    if (shape.area == 0) continue;
    const auto area = static_cast<double>(shape.area);
    fmt::format_to(std::back_inserter(rows), FMT_COMPILE("{},{},{},{}"), name_, number, at + 1, shape.area);
    for (const std::int64_t sum : {shape.sum_x, shape.sum_y})
      add_number(rows, static_cast<double>(sum) / area);
    fmt::format_to(std::back_inserter(rows), FMT_COMPILE(",{},{},{},{}"), shape.left, shape.top,
                   shape.right - shape.left, shape.bottom - shape.top);
    for (const std::vector<objects::Moments>& channel : found.moments)
      add_statistics(rows, channel[at], scale);
    if (calibration_) {
      add_number(rows, area * source_pixels * calibration_->area);
      rows += ',' + calibration_->unit;
    }
    rows += '\n';
    if (rows.size() >= kRowBlockBytes) flush();
  }
  flush();
}

report::TableSummary merge_tables(std::span<const RowFile> parts, const File& table) {
  std::vector<TableColumns> own;
  TableColumns all;
  for (const RowFile& part : parts) {
    own.push_back(TableColumns::of_file(part.path));
    all = {std::max(all.channels, own.back().channels), all.is_calibrated || own.back().is_calibrated};
  }
  TableMerger merger(table, all);
  for (std::size_t at = 0; at < parts.size(); ++at) merger.add(parts[at], own[at]);
  return merger.finish();
}

}  // namespace gridkiln
