#include "tests/fuzz/targets.hpp"

#include <stdexcept>

#include "runner/base/files/files.hpp"
#include "runner/base/files/scratch_folder.hpp"

namespace gridkiln::testing {

void insist(bool holds, std::string_view claim, std::string_view detail) {
  if (!holds)
    throw std::logic_error("it is not true that " + std::string(claim) + ": " + std::string(detail));
}

std::string scratch_file(const std::string& name, std::string_view bytes) {
  static const ScratchFolder kFolder("fuzz");
  std::string path = kFolder.path() + "/" + name;
  remove_file(path);
  File(path, File::Mode::create).write_at(0, bytes);
  return path;
}

}  // namespace gridkiln::testing
