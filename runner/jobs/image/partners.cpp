#include "runner/jobs/image/partners.hpp"

#include <fmt/format.h>

#include "runner/base/files/paths.hpp"

namespace gridkiln {
namespace {

struct Placeholder {
  std::string_view text;
  std::string (*value)(const std::string& item);
};
constexpr std::array<Placeholder, 3> kPlaceholders{
    {{"{stem}", stem_of}, {"{name}", name_of}, {"{folder}", parent_of}}};

/// The first from `start` on, and where it is.
std::pair<std::size_t, const Placeholder*> find_placeholder(const std::string& path, std::size_t start = 0) {
  const auto* first = std::ranges::min_element(
      kPlaceholders, {}, [&](const Placeholder& one) { return path.find(one.text, start); });
  return {path.find(first->text, start), first};
}

template <class Work>
void naming_partner(const std::string& name, Work work) {
  try {
    work();
  } catch (const ImageError& error) {
    throw ImageError("combine with " + name + ": " + error.what());
  }
}

std::vector<std::string> partner_patterns(const ImageSettings& settings) {
  std::vector<std::string> patterns;
  for (const Combine* combine : settings.steps<Combine>()) {
    if (combine->with == Combine::With::partner) patterns.push_back(combine->source);
  }
  return patterns;
}

}  // namespace

bool has_placeholder(const std::string& path) { return find_placeholder(path).first != std::string::npos; }

std::vector<std::string> partners_of(const ImageSettings& settings, const std::string& item) {
  std::vector<std::string> paths = partner_patterns(settings);
  for (std::string& path : paths) {
    for (auto found = find_placeholder(path); found.first != std::string::npos;) {
      const std::string value = found.second->value(item);
      path.replace(found.first, found.second->text.size(), value);
      found = find_placeholder(path, found.first + value.size());
    }
    path = absolute_path(path, "/");
  }
  return paths;
}

std::vector<std::string> partner_folders(const ImageSettings& settings) {
  std::vector<std::string> folders = partner_patterns(settings);
  for (std::string& path : folders)
    path.resize(std::max<std::size_t>(path.rfind('/', find_placeholder(path).first), 1));
  return folders;
}

PartnerReader::PartnerReader(const WatchedFile& file, int pages)
    : file_(&file), name_(display_path(file.path())) {
  naming_partner(name_, [&] {
    reader_ = ImageReader::open(file.open());
    if (reader_->page_count() != 1 && reader_->page_count() != pages)
      throw ImageError(fmt::format("it has {} pages, and the image has {}", reader_->page_count(), pages));
  });
}

const Raster& PartnerReader::whole(int number) {
  number = std::min(number, reader_->page_count() - 1);
  if (number < next_) return page_.value();
  naming_partner(name_, [&] {
    skip_pages(*reader_, number - std::exchange(next_, number + 1));
    page_ = read_upright(*reader_, reader_->next_page());
  });
  return page_.value();
}

LazyKept PartnerReader::by_parts(Streamer& streamer, int number) const {
  return lazy_still(
      streamer, [file = file_] { return ImageReader::open(file->open()); },
      std::min(number, reader_->page_count() - 1), "combine with " + name_);
}

}  // namespace gridkiln
