#pragma once

// What a dataset's stored numbers stand for, by the conventions of netCDF and CF.
#include <optional>
#include <vector>

#include "runner/formats/hdf5.hpp"

namespace gridkiln {

class Packing {
 public:
  /// Throws std::runtime_error for attributes that make no sense.
  explicit Packing(hid_t dataset);

  [[nodiscard]] double unpack(double stored) const;

  /// Why the number stands for no value, as in "equals its _FillValue". Null if it stands for one.
  [[nodiscard]] const char* why_missing(double stored) const;

 private:
  /// The numbers from `low` to `high` are missing.
  struct Gap {
    double low;
    double high;
    bool is_unpacked;
    const char* cause;
  };

  [[nodiscard]] double with_true_sign(double stored) const;
  void add_markers(hid_t dataset, hid_t type);
  void add_limits(hid_t dataset, hid_t type);

  std::optional<double> scale_;
  std::optional<double> offset_;
  double wrap_ = 0;  // 2^bits for unsigned numbers in a signed type, and its negative for the reverse
  std::vector<Gap> gaps_;
};

}  // namespace gridkiln
