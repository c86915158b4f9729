#pragma once

#include "runner/config/types.hpp"

namespace gridkiln::config {

/// What the loader needs to know of a kind of job: the part of a job file that is its own.
class Section {
 public:
  virtual ~Section() = default;

  /// Its key in a job file.
  [[nodiscard]] virtual const char* name() const = 0;
  [[nodiscard]] virtual const char* help() const = 0;
  [[nodiscard]] virtual TypePtr type() const = 0;

  /// Checks what spans several keys, and gives the typed settings; null after a mistake. It is also given a
  /// section that is partly broken, so that all of a file's mistakes come out together.
  virtual std::shared_ptr<const Settings> read(const Node& section, Diagnostics& diagnostics) const = 0;

  /// False for a key that only says where to find work.
  [[nodiscard]] virtual bool is_in_identity(std::string_view /*key*/) const { return true; }
};

using Sections = std::vector<const Section*>;

}  // namespace gridkiln::config
