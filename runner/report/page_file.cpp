#include "runner/report/page_file.hpp"

#include "runner/base/files/files.hpp"
#include "runner/base/files/paths.hpp"
#include "runner/base/system/log.hpp"
#include "runner/base/text/units.hpp"

namespace gridkiln::report {

Html signature(ReportKind kind) {
  return Html().add("<!DOCTYPE html>\n<!-- gridkiln {} report -->\n",
                    kind == ReportKind::job ? "job" : "sweep");
}

Html icon_link(const Picture& icon) {
  if (icon.uri.empty()) return {};
  return Html().add("<link rel=\"icon\" sizes=\"{}x{}\" href=\"{}\">\n", icon.shown.width, icon.shown.height,
                    icon.uri);
}

bool is_page(const std::string& path, ReportKind kind) {
  const std::string start = signature(kind).text();
  return first_bytes(path, start.size()) == start;
}

bool may_write_page(const std::string& path) {
  // One that was cut short is still ours.
  const auto starts_like = [&](ReportKind kind) {
    const std::string start = signature(kind).text();
    const std::optional<std::string> found = first_bytes(path, start.size());
    return found && start.starts_with(*found);
  };
  return !exists(path) || starts_like(ReportKind::job) || starts_like(ReportKind::sweep);
}

bool may_write_page_or_warn(const std::string& path) {
  if (may_write_page(path)) return true;
  log::warn("there is no report, since {} is there and gridkiln did not write it", display_path(path));
  return false;
}

std::optional<Picture> read_icon(const std::string& path) {
  constexpr std::size_t kLongestHead = 24'000;  // an icon of noise takes half of it
  const std::string head = first_bytes(path, kLongestHead).value_or("");
  if (!head.starts_with(signature(ReportKind::job).text())) return std::nullopt;
  std::string_view rest = head;
  const auto take_until = [&](std::string_view mark) {
    const std::size_t end = rest.find(mark);
    const std::string_view taken = end == std::string_view::npos ? "" : rest.substr(0, end);
    rest.remove_prefix(end == std::string_view::npos ? rest.size() : end + mark.size());
    return taken;
  };
  take_until(R"(<link rel="icon" sizes=")");
  const std::optional<int> width = parse_count(take_until("x"));
  const std::optional<int> height = parse_count(take_until(R"(" href=")"));
  const std::string_view uri = take_until("\"");
  if (!width || !height || !uri.starts_with("data:image/")) return Picture{};
  return Picture{std::string(uri), {*width, *height}};
}

}  // namespace gridkiln::report
