#include "runner/jobs/simulation/start_file/packing.hpp"

#include <fmt/format.h>

#include <array>
#include <cmath>
#include <limits>

#include "runner/base/text/strings.hpp"
#include "runner/formats/hdf5_reading.hpp"

namespace gridkiln {
namespace {

/// Empty if the attribute is absent.
std::vector<double> counted_numbers(hid_t dataset, const char* attribute, std::size_t count) {
  std::vector<double> numbers = hdf5::numbers_of(dataset, attribute);
  if (numbers.empty() || numbers.size() == count) return numbers;
  throw std::runtime_error(
      fmt::format("its attribute {} has a length of {}, not {}", attribute, numbers.size(), count));
}

std::optional<double> packing_term(hid_t dataset, const char* attribute) {
  const std::vector<double> numbers = counted_numbers(dataset, attribute, 1);
  if (numbers.empty()) return std::nullopt;
  if (!std::isfinite(numbers[0]))
    throw std::runtime_error(fmt::format("its attribute {} is not finite", attribute));
  return numbers[0];
}

/// An attribute is often a double where the data are not, and -999.9 must still match.
double rounded_to(hid_t type, double number) {
  std::array<double, 4> room{number};
  if (H5Tget_class(type) != H5T_FLOAT || H5Tget_size(type) > sizeof(room)) return number;
  hdf5::check(H5Tconvert(H5T_NATIVE_DOUBLE, type, 1, room.data(), nullptr, H5P_DEFAULT));
  hdf5::check(H5Tconvert(type, H5T_NATIVE_DOUBLE, 1, room.data(), nullptr, H5P_DEFAULT));
  return room[0];
}

/// What netCDF leaves in cells that were never written, if no _FillValue says otherwise.
std::optional<double> netcdf_default_fill(hid_t dataset, hid_t type) {
  const int bits = 8 * static_cast<int>(H5Tget_size(type));
  if (H5Tget_class(type) == H5T_FLOAT) return 0x1.ep122;
  if (H5Tget_class(type) != H5T_INTEGER || bits == 8) return std::nullopt;
  // Such a whole number may well be data, unless the dataset was filled with it.
  const double usual =
      H5Tget_sign(type) == H5T_SGN_NONE ? std::ldexp(1, bits) - 1 : 1 - std::ldexp(1, bits - 1);
  double filled = 0;
  const hdf5::Handle properties(H5Dget_create_plist(dataset));
  if (H5Pget_fill_value(properties, H5T_NATIVE_DOUBLE, &filled) < 0 || filled != usual) return std::nullopt;
  return usual;
}

}  // namespace

Packing::Packing(hid_t dataset)
    : scale_(packing_term(dataset, "scale_factor")), offset_(packing_term(dataset, "add_offset")) {
  const hdf5::Handle type(H5Dget_type(dataset));
  if (H5Tget_class(type) == H5T_INTEGER) {
    const std::string is_unsigned = lower_case(hdf5::text_of(dataset, "_Unsigned"));
    const double span = std::ldexp(1, 8 * static_cast<int>(H5Tget_size(type)));
    if (is_unsigned == "true" && H5Tget_sign(type) != H5T_SGN_NONE) wrap_ = span;
    if (is_unsigned == "false" && H5Tget_sign(type) == H5T_SGN_NONE) wrap_ = -span;
  }
  add_markers(dataset, type);
  add_limits(dataset, type);
}

void Packing::add_markers(hid_t dataset, hid_t type) {
  const auto add = [&](double marker, const char* cause) {
    const double number = with_true_sign(rounded_to(type, marker));
    if (!std::isnan(number)) gaps_.push_back({number, number, false, cause});
  };
  for (const double marker : hdf5::numbers_of(dataset, "_FillValue")) add(marker, "equals its _FillValue");
  for (const double marker : hdf5::numbers_of(dataset, "missing_value"))
    add(marker, "equals its missing_value");
  if (hdf5::has_attribute(dataset, "_FillValue")) return;
  if (const auto marker = netcdf_default_fill(dataset, type))
    add(*marker, "equals netCDF's default fill value");
}

void Packing::add_limits(hid_t dataset, hid_t type) {
  constexpr double kEndless = std::numeric_limits<double>::infinity();
  const auto add = [&](const char* attribute, double limit, double beyond, const char* cause) {
    // Limits are of the stored numbers, but many files give those of packed whole numbers as real values.
    const hdf5::Handle stored(H5Aopen(dataset, attribute, H5P_DEFAULT));
    const bool is_unpacked = (scale_ || offset_) && H5Tget_class(type) == H5T_INTEGER &&
                             H5Tget_class(hdf5::Handle(H5Aget_type(stored))) == H5T_FLOAT;
    // Packing has moved a value at such a limit by up to half a step.
    const double last = is_unpacked ? limit + std::copysign(scale_.value_or(1) / 2, beyond)
                                    : with_true_sign(rounded_to(type, limit));
    if (!std::isfinite(last)) return;
    const double first = std::nextafter(last, beyond);
    gaps_.push_back({std::min(first, beyond), std::max(first, beyond), is_unpacked, cause});
  };
  if (const std::vector<double> range = counted_numbers(dataset, "valid_range", 2); !range.empty()) {
    add("valid_range", range[0], -kEndless, "is below its valid_range");
    add("valid_range", range[1], kEndless, "is above its valid_range");
  }
  for (const double limit : counted_numbers(dataset, "valid_min", 1))
    add("valid_min", limit, -kEndless, "is below its valid_min");
  for (const double limit : counted_numbers(dataset, "valid_max", 1))
    add("valid_max", limit, kEndless, "is above its valid_max");
}

double Packing::with_true_sign(double stored) const {
  const bool wraps = (wrap_ > 0 && stored < 0) || (wrap_ < 0 && stored >= -wrap_ / 2);
  return wraps ? stored + wrap_ : stored;
}

double Packing::unpack(double stored) const {
  double value = with_true_sign(stored);
  if (scale_) value *= *scale_;
  return offset_ ? value + *offset_ : value;
}

const char* Packing::why_missing(double stored) const {
  if (std::isnan(stored)) return "is NaN";
  for (const Gap& gap : gaps_) {
    const double number = gap.is_unpacked ? unpack(stored) : with_true_sign(stored);
    if (number >= gap.low && number <= gap.high) return gap.cause;
  }
  return nullptr;
}

}  // namespace gridkiln
