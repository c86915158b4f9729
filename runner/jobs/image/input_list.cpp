#include "runner/jobs/image/input_list.hpp"

#include <algorithm>
#include <tuple>

#include "runner/base/files/files.hpp"
#include "runner/base/files/paths.hpp"
#include "runner/base/mapped.hpp"
#include "runner/base/text/characters.hpp"
#include "runner/base/text/utf8.hpp"
#include "runner/formats/csv.hpp"

namespace gridkiln {
namespace {

/// A wrong root makes every line wrong, and a few of them say so as well as all.
constexpr std::size_t kMostBadLines = 10;

struct TableHeader {
  char separator = '\n';
  CsvRow row;
  std::vector<std::string> names;
};

/// The separator is the one that gives the header the column; failing that, the most columns. A table of one
/// column has none, so its paths may hold any of them.
TableHeader find_header(std::string_view text, const std::string& separators, const std::string& column) {
  std::vector<TableHeader> headers;
  for (const char separator : separators) {
    CsvReader reader(text, separator);
    const CsvRow row = reader.next_filled().value_or(CsvRow{1});
    headers.push_back({row.fields.size() > 1 ? separator : '\n', row, mapped(row.fields, trimmed)});
  }
  return std::ranges::max(headers, {}, [&](const TableHeader& header) {
    return std::tuple{header.row.fault.empty(), std::ranges::count(header.names, column) != 0,
                      header.names.size()};
  });
}

/// Reports the first few.
class BadLines {
 public:
  BadLines(const InputList& list, Diagnostics& diagnostics) : list_(list), diagnostics_(diagnostics) {}

  void add(const Location& where, const std::string& message) {
    if (++count_ <= kMostBadLines) diagnostics_.add(where, message);
  }

  void count_the_rest() const {
    if (count_ <= kMostBadLines) return;
    diagnostics_.add(list_.file.where, fmt::format("{} has mistakes in {} lines; the first {} are shown",
                                                   display_path(list_.file.path), count_, kMostBadLines));
  }

 private:
  const InputList& list_;
  Diagnostics& diagnostics_;
  std::size_t count_ = 0;
};

/// Nothing after reporting why not.
std::optional<std::string> text_of_list(const LocatedPath& file, Diagnostics& diagnostics) {
  try {
    std::string text = clean_text(read_file(file.path));
    if (text.find('\0') == std::string::npos) return text;
    diagnostics.add(file.where, display_path(file.path) + " is not text; save a spreadsheet as CSV");
  } catch (const FileError& error) {
    diagnostics.add(file.where, error.what());
  }
  return std::nullopt;
}

/// Empty if the header will do.
std::string fault_of_header(const TableHeader& header, const std::string& column) {
  if (!header.row.fault.empty()) return header.row.fault;
  if (header.names.empty()) return "the list is empty, and has no header with the column " + quote(column);
  const auto count = std::ranges::count(header.names, column);
  if (count == 0)
    return "the header has no column " + quote(column) + suggest(column, mapped(header.names, visible));
  return count > 1 ? "the header has more than one column " + quote(column) : "";
}

/// Empty if it has a path at `index`, of `width` columns.
std::string fault_of_row(const CsvRow& row, std::size_t index, std::size_t width) {
  if (std::string fault = row.fault_below_header(width); !fault.empty()) return fault;
  return index >= row.fields.size() || is_blank_field(row.fields[index]) ? "this row has no path" : "";
}

/// Empty unless the path lies below the root, as it is spelt or through links.
std::string item_below(const std::string& root, const std::string& path) {
  const auto below = [](const std::string& folder, const std::string& file) {
    return is_within(file, folder) && file != folder ? file.substr(folder == "/" ? 1 : folder.size() + 1)
                                                     : "";
  };
  const std::string item = below(root, path);
  return !item.empty() ? item
                       : below(real_path(root), absolute_path(name_of(path), real_path(parent_of(path))));
}

/// The likely reason, if there is one.
std::string hint_for_missing(const InputList& list, const std::string& written, bool is_first) {
  if (written.find('\\') != std::string::npos) return "; folders are separated by /";
  if (std::string hint = odd_character_hint(written); !hint.empty()) return hint;
  if (exists(absolute_path(written, parent_of(list.file.path))))
    return "; paths start at the root, " + display_path(list.root.path) + ", and not beside the list";
  const bool may_be_of_a_table = (is_first && extension_of(written).empty()) ||
                                 written.find_first_of(kCsvSeparators) != std::string::npos;
  return list.column.empty() && may_be_of_a_table ? "; for a table with a header, give `column`" : "";
}

}  // namespace

std::vector<LocatedPath> read_input_list(const InputList& list, Diagnostics& diagnostics) {
  std::optional<std::string> text = text_of_list(list.file, diagnostics);
  if (!text) return {};
  const auto source = std::make_shared<const Origin>(Origin{display_path(list.file.path), list.root.path});
  const std::string separators = take_separators(*text);
  const bool is_table = !list.column.empty();
  const TableHeader header =
      is_table ? find_header(*text, separators, list.column) : TableHeader{.row = {}, .names = {""}};
  if (const std::string fault = fault_of_header(header, list.column); !fault.empty()) {
    diagnostics.add({source, header.row.line, 1}, fault);
    return {};
  }
  const std::size_t index = std::ranges::find(header.names, list.column) - header.names.begin();

  CsvReader reader(*text, header.separator);
  if (is_table) reader.next_filled();
  std::vector<LocatedPath> paths;
  BadLines bad(list, diagnostics);
  while (std::optional<CsvRow> row = reader.next_filled()) {
    const Location where{source, row->line, 1};
    if (const std::string fault = fault_of_row(*row, index, header.names.size()); !fault.empty()) {
      bad.add(where, fault);
    } else {
      paths.push_back({std::move(row->fields[index]), where});
    }
  }
  bad.count_the_rest();
  return paths;
}

std::vector<InputFile> listed_inputs(const InputList& list, const ListedFilter& takes,
                                     Diagnostics& diagnostics) {
  const std::vector<LocatedPath> paths = read_input_list(list, diagnostics);
  const std::string& root = list.root.path;
  if (!paths.empty() && !is_folder(root)) {
    diagnostics.add(list.root.where, "the root " + quote(display_path(root)) + " is no folder");
    return {};
  }
  std::vector<InputFile> inputs;
  BadLines bad(list, diagnostics);
  for (const LocatedPath& written : paths) {
    std::string path = absolute_path(written.path, root);
    // Spaces around a path are hardly meant, but a name may have them.
    if (const std::string bare = trimmed(written.path); bare != written.path && !exists(path))
      path = absolute_path(bare, root);
    if (!takes(path, written.where)) continue;
    const auto refuse = [&](const std::string& cause) {
      bad.add(written.where, quote(display_path(path)) + cause);
    };
    if (!exists(path)) {
      refuse(" cannot be found" + hint_for_missing(list, written.path, &written == paths.data()));
    } else if (is_folder(path)) {
      refuse(" is a folder, and a list names files");
    } else if (std::string item = item_below(root, path); item.empty()) {
      refuse(" is not below the root " + quote(display_path(root)) +
             "; give a `root` that holds all the files");
    } else {
      inputs.push_back({absolute_path(item, root), std::move(item)});
    }
  }
  bad.count_the_rest();
  return inputs;
}

}  // namespace gridkiln
