#include "runner/report/warning_list.hpp"

#include "runner/base/mapped.hpp"
#include "runner/base/text/strings.hpp"
#include "runner/base/text/units.hpp"
#include "runner/store/output_folder.hpp"

namespace gridkiln::report {
namespace {

constexpr std::size_t kMostWarningsShown = 100;
constexpr std::size_t kPlacesShown = 3;
constexpr std::size_t kLongestWarning = 1000;

}  // namespace

WarningList::WarningList(std::span<const Record> records) : noun_("file") {
  for (const Record& record : records) {
    for (const std::string& warning : record.warnings) add(warning, record.item);
  }
}

void WarningList::add(const std::string& warning, const std::string& place) {
  const auto [found, is_new] = by_warning_.try_emplace(warning, groups_.size());
  Group& group = is_new ? groups_.emplace_back(Group{warning}) : groups_[found->second];
  if (!place.empty() && ++group.count <= kPlacesShown) group.first.push_back(place);
}

Html WarningList::html() const {
  if (groups_.empty()) return {};
  std::vector<const Group*> shown = mapped(groups_, [](const Group& group) { return &group; });
  std::ranges::stable_sort(shown, std::greater{},
                           [](const Group* group) { return std::pair{group->count == 0, group->count}; });
  shown.resize(std::min(shown.size(), kMostWarningsShown));
  Html html = first_few_note(shown.size(), groups_.size(), "warning", kManifestFile);
  html.add("<ul>\n");
  for (const Group* group : shown) {
    html.add("<li>{}", clipped(group->warning, kLongestWarning));
    if (group->count > 0) {
      html.add(R"(<p class="note">{}: {}{}</p>)", counted(group->count, noun_), join(group->first, ", "),
               group->count > kPlacesShown ? ", …" : "");
    }
    html.add("</li>\n");
  }
  return html.add("</ul>");
}

}  // namespace gridkiln::report
