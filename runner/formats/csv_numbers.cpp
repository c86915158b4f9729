#include "runner/formats/csv_numbers.hpp"

#include <algorithm>
#include <cmath>
#include <optional>
#include <stdexcept>
#include <tuple>
#include <utility>

#include "runner/base/mapped.hpp"
#include "runner/base/text/characters.hpp"
#include "runner/base/text/strings.hpp"
#include "runner/base/text/units.hpp"
#include "runner/base/text/utf8.hpp"
#include "runner/formats/csv.hpp"

namespace gridkiln {
namespace {

[[noreturn]] void fail_at_line(int line, const std::string& cause) {
  throw std::runtime_error("line " + std::to_string(line) + ": " + cause);
}

std::string in_quotes(std::string_view text) { return '"' + visible(std::string(shortened(text, 60))) + '"'; }

struct NumberColumns {
  CsvReader reader;  // below the header
  char separator;
  std::size_t width;
  std::size_t named;  // up to the last column with a name
  std::vector<std::size_t> places;
};

/// A name in its own case counts before those in another, since t and T may both be there.
std::optional<std::size_t> place_in(const CsvRow& header, const std::string& column) {
  for (const bool is_exact : {true, false}) {
    const auto matches = [&](const std::string& field) {
      return is_exact ? trimmed(field) == column : lower_case(trimmed(field)) == lower_case(column);
    };
    const auto count = std::ranges::count_if(header.fields, matches);
    if (count > 1) fail_at_line(header.line, "the header has more than one column " + in_quotes(column));
    if (count == 1) return std::ranges::find_if(header.fields, matches) - header.fields.begin();
  }
  return std::nullopt;
}

/// Whether it has the columns, and starts with a number or a date, however faulty it is otherwise.
bool is_row_of(const NumberColumns& table, const CsvRow& row) {
  if (row.fields.size() <= std::ranges::max(table.places)) return false;
  const std::string& first = row.fields[table.places[0]];
  const std::size_t digit = first.find_first_of("0123456789");
  return digit != std::string::npos && digit == first.find_first_not_of(" \t+-.,");
}

/// A title may name the columns too, so the header is the last such line above the numbers.
NumberColumns find_columns(std::string_view text, const std::string& separators,
                           const std::vector<std::string>& columns) {
  constexpr int kMostAboveHeader = 100;
  CsvRow likeliest;
  std::string lacking;
  std::tuple<std::size_t, bool, bool, std::size_t> best;
  std::optional<NumberColumns> without_numbers;
  for (const char separator : separators) {
    CsvReader reader(text, separator);
    std::optional<NumberColumns> found;
    for (int above = 0; above <= kMostAboveHeader; ++above) {
      const std::optional<CsvRow> row = reader.next_filled();
      if (!row) break;
      if (found && is_row_of(*found, *row)) return *found;
      std::vector<std::size_t> places;
      std::string missing;
      for (const std::string& column : columns) {
        const std::optional<std::size_t> place = place_in(*row, column);
        if (place && (places.empty() || *place != places[0])) {
          places.push_back(*place);
        } else if (missing.empty()) {
          missing = column;
        }
      }
      const std::size_t named =
          row->fields.rend() - std::find_if_not(row->fields.rbegin(), row->fields.rend(), is_blank_field);
      if (places.size() == columns.size()) found = {reader, separator, row->fields.size(), named, places};
      // In another encoding, only a name beyond ASCII fails to match.
      const bool is_garbled = !std::ranges::all_of(row->fields, is_utf8) &&
                              std::ranges::any_of(missing, [](unsigned char byte) { return byte >= 128; });
      const std::tuple merit{places.size(), is_garbled, above == 0, row->fields.size()};
      if (merit > best) std::tie(best, likeliest, lacking) = std::tie(merit, *row, missing);
    }
    if (!without_numbers) without_numbers = found;
  }
  if (without_numbers) return *without_numbers;
  if (likeliest.fields.empty()) throw std::runtime_error("it is empty");
  likeliest.fields.resize(std::min<std::size_t>(likeliest.fields.size(), 30));
  fail_at_line(likeliest.line, "the header lacks a column " + in_quotes(lacking) + "; it has " +
                                   join(mapped(likeliest.fields, in_quotes), ", ") +
                                   (std::get<1>(best) ? "; save the file as CSV UTF-8" : ""));
}

/// A field too few or too many may have moved the others.
void require_fitting_row(const CsvRow& row, const NumberColumns& table) {
  if (const std::string fault = row.fault_below_header(table.width); !fault.empty())
    fail_at_line(row.line, fault);
  const auto may_be_cut = [&](std::size_t place) {
    const std::string& next = row.fields[place + 1];
    return row.fields[place].find('.') == std::string::npos && !next.empty() &&
           next.find_first_not_of("0123456789") == std::string::npos;
  };
  const bool is_long = row.fields.size() > table.width && table.separator == ',' &&
                       std::any_of(table.places.begin() + 1, table.places.end(), may_be_cut);
  if (!is_long && row.fields.size() >= table.named) return;
  fail_at_line(row.line, "this row has " + counted(row.fields.size(), "field") + ", and the header " +
                             std::to_string(table.width) +
                             (is_long ? "; put quotes around a number with a decimal comma"
                                      : "; give every row all its separators"));
}

/// Reads numbers with either decimal mark, and sees to it that the file leaves no doubt of what a mark means.
class NumberReader {
 public:
  explicit NumberReader(char separator) : usual_mark_(separator == ';' ? ',' : '.') {}

  double operator()(const std::string& field, const std::string& column, int line) {
    std::string text = trimmed(field);
    if (text.empty()) fail_at_line(line, in_quotes(column) + " has no value; fill it in, or delete the row");
    if (text.starts_with('+') && !text.starts_with("+-")) text.erase(0, 1);
    const std::size_t at = text.find_first_of(".,");
    const char mark = at != std::string::npos ? std::exchange(text[at], '.') : '\0';
    const std::optional<double> number = parse_number<double>(text);
    if (!number || !std::isfinite(*number))
      fail_at_line(line, in_quotes(column) + " is " + in_quotes(field) +
                             ", and must be a plain number, with no unit and no marks between thousands");
    if (mark == '\0') return *number;
    if (mark_ == '\0') std::tie(mark_, first_line_, first_) = std::tie(mark, line, field);
    if (mark != mark_)
      fail_at_line(line, in_quotes(field) + " has another decimal mark than " + in_quotes(first_) +
                             " in line " + std::to_string(first_line_) +
                             "; save it with no marks between thousands");
    may_part_thousands_ &= text.size() == at + 4 && std::abs(*number) >= 1 && std::abs(*number) < 1000;
    return *number;
  }

  void require_unambiguous() const {
    if (mark_ == '\0' || mark_ == usual_mark_ || !may_part_thousands_) return;
    fail_at_line(first_line_,
                 "the mark in " + in_quotes(first_) +
                     " may part decimals or thousands; save it with none between thousands, and not "
                     "with three decimals");
  }

 private:
  char usual_mark_;
  char mark_ = '\0';
  int first_line_ = 0;
  std::string first_;
  bool may_part_thousands_ = true;
};

}  // namespace

std::vector<std::vector<double>> read_csv_columns(const std::string& bytes,
                                                  const std::vector<std::string>& columns) {
  std::string text = clean_text(bytes);
  if (text.find('\0') != std::string::npos)
    throw std::runtime_error("it is not text; save a spreadsheet as CSV");
  const std::string separators = take_separators(text);
  NumberColumns table = find_columns(text, separators, columns);
  NumberReader number(table.separator);
  std::vector<std::vector<double>> values(columns.size());
  std::string before;
  while (std::optional<CsvRow> row = table.reader.next_filled()) {
    require_fitting_row(*row, table);
    for (std::size_t at = 0; at < columns.size(); ++at)
      values[at].push_back(number(row->fields.at(table.places[at]), columns[at], row->line));
    std::string& first = row->fields[table.places[0]];
    if (values[0].size() > 1 && values[0].back() <= values[0].end()[-2])
      fail_at_line(row->line, in_quotes(columns[0]) + " must ascend, but " + in_quotes(first) + " follows " +
                                  in_quotes(before));
    before = std::move(first);
  }
  number.require_unambiguous();
  if (values[0].empty()) throw std::runtime_error("it has no row below its header");
  return values;
}

}  // namespace gridkiln
