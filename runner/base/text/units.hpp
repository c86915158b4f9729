#pragma once

// Quantities as people read and type them.
#include <optional>
#include <string>
#include <string_view>

namespace gridkiln {

/// Three significant digits and an SI prefix: "2.85 Tcell/s", "46.1 MB".
std::string with_prefix(double value, const std::string& unit);

/// "0.25s", "12s", "3m05s", "2h10m".
std::string duration_text(double seconds);

/// Digits alone.
std::optional<int> parse_count(std::string_view text);

/// Seconds, from "0.5s", "55m", "2h", "1d" or "1h30m".
std::optional<double> parse_duration(std::string_view text);

/// Bytes, from "512M", "1.5G" or "2GiB". K, M, G and T are powers of 1024, as for Slurm, and one is needed.
std::optional<double> parse_size(std::string_view text);

/// "1 file", "12,000 files".
std::string counted(std::size_t count, const std::string& noun);

}  // namespace gridkiln
