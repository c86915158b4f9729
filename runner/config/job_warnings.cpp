#include "runner/config/job_warnings.hpp"

#include <algorithm>

#include "runner/base/text/strings.hpp"
#include "runner/config/node.hpp"

namespace gridkiln::config {
namespace {

constexpr std::size_t kPointsNamed = 3;
constexpr std::size_t kMostWarningsKept = 200;

}  // namespace

std::vector<std::vector<Warning>> warnings_by_document(const std::vector<Warning>& warnings,
                                                       const std::vector<Document>& documents) {
  std::vector<std::vector<Warning>> dealt(documents.size());
  if (documents.empty()) return dealt;
  const auto first_line = [](const Document& document) { return document.root->where.line; };
  for (const Warning& warning : warnings) {
    const auto next =
        std::ranges::upper_bound(documents.begin() + 1, documents.end(), warning.line, {}, first_line);
    dealt[next - documents.begin() - 1].push_back(warning);
  }
  return dealt;
}

JobWarnings::JobWarnings(std::vector<Warning> shared, Diagnostics& diagnostics)
    : shared_(std::move(shared)), diagnostics_(diagnostics) {
  for (const Warning& warning : shared_) diagnostics_.log_once(warning.text);
}

std::vector<std::string> JobWarnings::take_for(const std::string& point) {
  std::set<Warning> all(shared_.begin(), shared_.end());
  for (const Warning& warning : diagnostics_.take_warnings()) {
    if (!all.insert(warning).second) continue;
    if (point.empty()) {
      diagnostics_.log_once(warning.text);
    } else if (Points& points = points_[warning]; ++points.count <= kPointsNamed) {
      points.first.push_back(point);
    }
  }
  std::vector<std::string> kept;
  for (const Warning& warning : all) {
    if (kept.size() < kMostWarningsKept) kept.push_back(warning.text);
  }
  if (kept.size() < all.size())
    kept.push_back(fmt::format("there are {} more warnings about the settings", all.size() - kept.size()));
  return kept;
}

void JobWarnings::log_points() {
  for (const auto& [warning, points] : points_) {
    const std::size_t more = points.count - points.first.size();
    diagnostics_.log_once(warning.text, fmt::format(" (at {} {}{})", points.count == 1 ? "point" : "points",
                                                    join(points.first, "; "),
                                                    more > 0 ? fmt::format("; and {} more", more) : ""));
  }
}

}  // namespace gridkiln::config
