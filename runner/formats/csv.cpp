#include "runner/formats/csv.hpp"

#include <algorithm>
#include <charconv>
#include <iomanip>
#include <span>
#include <sstream>

#include "runner/base/files/files.hpp"

namespace gridkiln {
namespace {

/// A spreadsheet reads "-inf" and "-nan" as formulas, though from_chars takes them for numbers.
bool is_plain_number(std::string_view text) {
  double number = 0;
  return text.find_first_not_of("0123456789+-.eE") == std::string_view::npos &&
         std::from_chars(text.data(), text.data() + text.size(), number).ptr == text.data() + text.size();
}

/// Some spreadsheets trim a field first.
bool looks_like_formula(std::string_view text) {
  if (text.starts_with('\t') || text.starts_with('\r')) return true;
  const std::size_t first = text.find_first_not_of(" \t\r\n");
  return first != std::string_view::npos && text.find_first_of("=+-@") == first && !is_plain_number(text);
}

}  // namespace

std::string csv_field(std::string_view text) {
  std::string field = (looks_like_formula(text) ? "'" : "") + std::string(text);
  if (text.find_first_of(",\"\r\n") == std::string_view::npos) return field;
  return (std::ostringstream() << std::quoted(field, '"', '"')).str();
}

std::string take_separators(std::string& text) {
  constexpr std::size_t kLength = std::string_view("sep=;").size();
  if (!text.starts_with("sep=") || text.find('\n') != kLength) return std::string(kCsvSeparators);
  std::string named = text.substr(kLength - 1, 1);
  text.erase(0, kLength);  // the lines keep their numbers
  return named;
}

std::string trimmed(const std::string& field) {
  const std::size_t first = field.find_first_not_of(" \t");
  return first == std::string::npos ? "" : field.substr(first, field.find_last_not_of(" \t") + 1 - first);
}

bool is_blank_field(const std::string& field) {
  return field.find_first_not_of(" \t;,") == std::string::npos;
}

std::string CsvRow::fault_below_header(std::size_t width) const {
  if (!fault.empty() ||
      std::ranges::all_of(std::span(fields).subspan(std::min(width, fields.size())), is_blank_field))
    return fault;
  return "this row has " + std::to_string(fields.size()) + " fields, and the header " +
         std::to_string(width) + "; put quotes around a field that holds the separator";
}

std::optional<CsvRow> CsvReader::next_filled() {
  std::optional<CsvRow> row = next();
  while (row && row->fault.empty() && std::ranges::all_of(row->fields, is_blank_field)) row = next();
  return row;
}

std::optional<CsvRow> CsvReader::next() {
  if (rest_.empty()) return std::nullopt;
  CsvRow row{line_};
  for (bool is_last = false; !is_last;) {
    const std::size_t first = rest_.find_first_not_of(' ');
    const bool is_quoted = first != std::string_view::npos && rest_[first] == '"';
    if (is_quoted) rest_.remove_prefix(first + 1);
    row.fields.push_back(is_quoted ? take_quoted(row.fault) : take_plain());
    is_last = rest_.empty() || rest_[0] == '\n';
    if (!rest_.empty()) rest_.remove_prefix(1);
  }
  ++line_;
  return row;
}

std::string CsvReader::take_plain() {
  const std::string_view field = rest_.substr(0, rest_.find_first_of(std::string{separator_, '\n'}));
  rest_.remove_prefix(field.size());
  return std::string(field);
}

/// Starts after the opening quote.
std::string CsvReader::take_quoted(std::string& fault) {
  std::string field;
  for (;;) {
    const std::string_view part = rest_.substr(0, rest_.find('"'));
    field += part;
    line_ += static_cast<int>(std::ranges::count(part, '\n'));
    rest_.remove_prefix(part.size());
    if (rest_.empty()) {
      fault = "a quote is never closed";
      return field;
    }
    rest_.remove_prefix(1);
    if (!rest_.starts_with('"')) break;
    field += '"';
    rest_.remove_prefix(1);
  }
  if (take_plain().find_first_not_of(' ') != std::string::npos)
    fault = "text follows a closing quote; within quotes, a quote is written twice";
  return field;
}

std::vector<std::vector<std::string>> parse_csv(std::string_view text) {
  std::vector<std::vector<std::string>> rows;
  CsvReader reader(text, ',');
  while (std::optional<CsvRow> row = reader.next()) rows.push_back(std::move(row->fields));
  return rows;
}

std::string for_each_csv_row(const std::string& path, const std::function<void(std::string_view)>& visit) {
  std::string header;
  std::string row;
  bool is_in_header = true;
  bool is_quoted = false;  // a name may hold a line break
  File(path, File::Mode::read).for_each_block([&](std::uint64_t /*offset*/, std::string_view rest) {
    for (; is_in_header && !rest.empty(); rest.remove_prefix(1)) {
      header += rest[0];
      is_quoted = is_quoted != (rest[0] == '"');
      is_in_header = is_quoted || rest[0] != '\n';
    }
    for (std::size_t end = rest.find('\n'); end != std::string_view::npos; end = rest.find('\n')) {
      visit(row.append(rest.substr(0, end + 1)));
      row.clear();
      rest.remove_prefix(end + 1);
    }
    row += rest;
  });
  if (!row.empty()) visit(row);
  return header;
}

}  // namespace gridkiln
