#pragma once

// Paths are kept as strings: a std::filesystem::path holds each component again, and a batch has 100,000.
#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

namespace gridkiln {

std::string working_directory();

/// Absolute, without `.`, `..` or a trailing slash.
std::string absolute_path(std::string_view path, std::string_view base);

/// With the symbolic links resolved in as much of it as exists.
std::string real_path(const std::string& path);

/// For messages: relative to the working directory if it lies below that.
std::string display_path(const std::string& path);

std::string parent_of(const std::string& path);
std::string name_of(const std::string& path);
std::string stem_of(const std::string& path);

/// With its dot, as it is spelt; empty if there is none.
std::string extension_of(const std::string& path);

/// 0 too if it cannot be told.
std::uint64_t size_or_zero(const std::string& path);

bool is_folder(const std::string& path);
bool exists(const std::string& path);

/// Whether `path` is `folder` or lies below it.
bool is_within(std::string_view path, std::string_view folder);

/// Whether a relative path names something below the folder that it starts from.
bool stays_inside(std::string_view relative);

using Escape = std::function<std::string(std::string_view)>;

/// Expands a leading `~` and every `${VAR}`, passing what it puts in through `escape` if that is given.
/// Throws std::invalid_argument for an unset variable or an unknown user.
std::string expand_variables(std::string_view text, const Escape& escape);

}  // namespace gridkiln
