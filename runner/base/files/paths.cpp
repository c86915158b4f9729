#include "runner/base/files/paths.hpp"

#include <pwd.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cctype>
#include <cstdlib>
#include <filesystem>
#include <memory>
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

bool is_link(const std::string& path) {
  struct stat status{};
  return lstat(path.c_str(), &status) == 0 && S_ISLNK(status.st_mode);
}

}  // namespace

std::string working_directory() { return std::filesystem::current_path(); }

std::string absolute_path(std::string_view path, std::string_view base) {
  std::string result(path.starts_with('/') || base == "/" ? "" : base);
  for (const std::string& part : split(path, '/')) {
    if (part == "..") {
      if (is_link(result)) result = real_path(result);  // as the system would have it
      result.erase(std::min(result.rfind('/'), result.size()));
    } else if (!part.empty() && part != ".") {
      result += "/" + part;
    }
  }
  return result.empty() ? "/" : result;
}

std::string real_path(const std::string& path) {
  const std::unique_ptr<char, void (*)(void*)> real(realpath(path.c_str(), nullptr), std::free);
  if (real) return real.get();
  return path.size() <= 1 ? path : absolute_path(name_of(path), real_path(parent_of(path)));
}

std::string display_path(const std::string& path) {
  static const std::string kHere = working_directory();
  if (path == kHere) return ".";
  return kHere != "/" && is_within(path, kHere) ? path.substr(kHere.size() + 1) : path;
}

std::string parent_of(const std::string& path) {
  const std::size_t slash = path.rfind('/');
  return slash == std::string::npos ? "." : path.substr(0, std::max<std::size_t>(slash, 1));
}

std::string name_of(const std::string& path) { return path.substr(path.rfind('/') + 1); }

std::string stem_of(const std::string& path) {
  const std::string name = name_of(path);
  return name.substr(0, name.size() - extension_of(name).size());
}

std::string extension_of(const std::string& path) {
  const std::size_t dot = path.rfind('.');
  return dot == std::string::npos || dot <= path.rfind('/') + 1 ? "" : path.substr(dot);
}

bool exists(const std::string& path) { return access(path.c_str(), F_OK) == 0; }

std::uint64_t size_or_zero(const std::string& path) {
  struct stat status{};
  return stat(path.c_str(), &status) == 0 ? status.st_size : 0;
}

bool is_folder(const std::string& path) {
  struct stat status{};
  return stat(path.c_str(), &status) == 0 && S_ISDIR(status.st_mode);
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
