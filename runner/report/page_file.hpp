#pragma once

// A report on the disk: how gridkiln knows one of its own, and what it reads back from it.
#include <optional>

#include "runner/report/picture.hpp"

namespace gridkiln::report {

enum class ReportKind : std::uint8_t { job, sweep };

/// The first bytes of every page of that kind.
Html signature(ReportKind kind);

/// The element from which `read_icon` takes the picture back. Empty if there is none.
Html icon_link(const Picture& icon);

/// Whether gridkiln wrote the file as a page of that kind.
bool is_page(const std::string& path, ReportKind kind);

/// False if something is there that gridkiln did not write.
bool may_write_page(const std::string& path);

/// The same, with a warning if not. Work that was begun beside a stranger's file is not failed for it.
bool may_write_page_or_warn(const std::string& path);

/// Nothing if the file is no job's page; an empty picture if that has no icon.
std::optional<Picture> read_icon(const std::string& path);

}  // namespace gridkiln::report
