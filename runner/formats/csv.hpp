#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace gridkiln {

/// Quoted if need be. Text that a spreadsheet would run as a formula gets a leading apostrophe.
std::string csv_field(std::string_view text);

constexpr std::string_view kCsvSeparators = "\t;,";

/// Those that a table may have. Excel reads and some programs write a first line such as `sep=;`, which this
/// empties.
std::string take_separators(std::string& text);

std::string trimmed(const std::string& field);
/// Spreadsheets write an empty row as its separators.
bool is_blank_field(const std::string& field);

struct CsvRow {
  int line = 0;  // where it starts, from 1
  std::vector<std::string> fields = {};
  std::string fault = {};  // what is wrong with its quotes, if anything

  /// That, or that it is wider than the header. Empty if it will do.
  [[nodiscard]] std::string fault_below_header(std::size_t width) const;
};

/// Reads RFC 4180 with `\n` line ends and any separator. A quote is special only at the start of a field, and
/// spaces around a quoted field are dropped.
class CsvReader {
 public:
  /// `text` must outlive it. With `\n` as the separator, each row is one field.
  CsvReader(std::string_view text, char separator) : rest_(text), separator_(separator) {}

  /// Nothing at the end.
  std::optional<CsvRow> next();
  std::optional<CsvRow> next_filled();

 private:
  std::string take_plain();
  std::string take_quoted(std::string& fault);

  std::string_view rest_;
  char separator_;
  int line_ = 1;
};

/// Of a table with commas, whatever its faults.
std::vector<std::vector<std::string>> parse_csv(std::string_view text);

/// Goes through a table of numbers, which need not fit in memory. Calls `visit`
/// with each row below the header, line break included, and returns the header.
std::string for_each_csv_row(const std::string& path, const std::function<void(std::string_view)>& visit);

}  // namespace gridkiln
