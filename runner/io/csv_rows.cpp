#include "runner/io/csv_rows.hpp"

#include <algorithm>

#include "runner/io/files.hpp"

namespace gridkiln {

std::string for_each_csv_row(const std::string& path, const std::function<void(std::string_view)>& visit) {
  const File file(path, File::Mode::read);
  std::string block(std::min<std::uint64_t>(file.size(), 1 << 20), '\0');
  std::string header;
  std::string row;
  bool is_in_header = true;
  bool is_quoted = false;  // a name may hold a line break
  for (std::uint64_t done = 0; !block.empty(); done += block.size()) {
    block.resize(file.read_at(done, block.data(), block.size()));
    std::string_view rest = block;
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
  }
  if (!row.empty()) visit(row);
  return header;
}

}  // namespace gridkiln
