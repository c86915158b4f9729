#include "runner/formats/image/sidecars.hpp"

#include "runner/base/files/paths.hpp"
#include "runner/base/text/strings.hpp"

namespace gridkiln {

std::vector<std::string> sidecars_of(const std::string& path) {
  const std::string extension = extension_of(path);
  const std::string stem = path.substr(0, path.size() - extension.size());
  const bool is_upper_case = extension != lower_case(extension);
  const char letter = is_upper_case ? 'W' : 'w';
  std::vector<std::string> names{path + ".aux.xml", stem + (is_upper_case ? ".WLD" : ".wld"), path + letter};
  if (extension.size() > 3) names.push_back(stem + extension.substr(0, 2) + extension.back() + letter);
  std::erase_if(names, [](const std::string& name) { return !exists(name); });
  return names;
}

}  // namespace gridkiln
