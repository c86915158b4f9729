#include "runner/base/files/paths.hpp"

#include <pwd.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <stdexcept>

#include "runner/base/text/strings.hpp"

namespace gridkiln {
namespace {

std::string home_of(const std::string& user) {
  if (const char* home = std::getenv("HOME"); user.empty() && home != nullptr) return home;
  const passwd* account = user.empty() ? getpwuid(getuid()) : getpwnam(user.c_str());
  if (account == nullptr) throw std::invalid_argument("~" + user + " is no known home folder");
  return account->pw_dir;
}

namespace fs = std::filesystem;

thread_local std::error_code unasked;  // what cannot be asked counts as absent

}  // namespace

std::string working_directory() { return std::filesystem::current_path(); }

std::string absolute_path(std::string_view path, std::string_view base) {
  std::string result(path.starts_with('/') || base == "/" ? "" : base);
  for (const std::string& part : split(path, '/')) {
    if (part == "..") {
      if (fs::is_symlink(result, unasked)) result = real_path(result);  // as the system would have it
      result.erase(std::min(result.rfind('/'), result.size()));
    } else if (!part.empty() && part != ".") {
      result += "/" + part;
    }
  }
  return result.empty() ? "/" : result;
}

std::string real_path(const std::string& path) {
  if (const fs::path real = fs::canonical(path, unasked); !unasked) return real;
  return path.size() <= 1 ? path : absolute_path(name_of(path), real_path(parent_of(path)));
}

std::string display_path(const std::string& path) {
  static const std::string kHere = working_directory();
  if (path == kHere) return ".";
  return kHere != "/" && is_within(path, kHere) ? path.substr(kHere.size() + 1) : path;
}

std::string parent_of(const std::string& path) {
  return path.find('/') == std::string::npos ? "." : fs::path(path).parent_path();
}
std::string name_of(const std::string& path) { return fs::path(path).filename(); }
std::string stem_of(const std::string& path) { return fs::path(path).stem(); }
std::string extension_of(const std::string& path) { return fs::path(path).extension(); }

bool exists(const std::string& path) { return fs::exists(path, unasked); }
bool is_folder(const std::string& path) { return fs::is_directory(path, unasked); }

std::uint64_t size_or_zero(const std::string& path) {
  const std::uint64_t size = fs::file_size(path, unasked);
  return unasked ? 0 : size;
}

bool is_within(std::string_view path, std::string_view folder) {
  return path.starts_with(folder) &&
         (path.size() == folder.size() || path[folder.size()] == '/' || folder == "/");
}

bool stays_inside(std::string_view relative) {
  const auto leaves = [](const std::string& part) { return part.empty() || part == "." || part == ".."; };
  return relative.find('\0') == std::string_view::npos && std::ranges::none_of(split(relative, '/'), leaves);
}

std::string expand_variables(std::string_view text, const Escape& escape) {
  std::string result;
  const auto put = [&](const std::string& value) { result += escape ? escape(value) : value; };
  if (text.starts_with('~')) {
    const std::size_t end = std::min(text.find('/'), text.size());
    put(home_of(std::string(text.substr(1, end - 1))));
    text.remove_prefix(end);
  }
  for (std::size_t open = text.find("${"); open != std::string_view::npos; open = text.find("${")) {
    const std::size_t close = text.find('}', open);
    if (close == std::string_view::npos) throw std::invalid_argument("this ${ is never closed");
    const std::string name(text.substr(open + 2, close - open - 2));
    const char* value = std::getenv(name.c_str());
    if (value == nullptr) throw std::invalid_argument("the environment variable " + name + " is not set");
    result += text.substr(0, open);
    put(value);
    text.remove_prefix(close + 1);
  }
  return result.append(text);
}

}  // namespace gridkiln
