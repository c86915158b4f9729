#include "runner/jobs/simulation/start_file/earlier_run.hpp"

#include "runner/formats/hdf5_reading.hpp"

namespace gridkiln {
namespace {

/// Empty unless it is there, and is a list.
std::vector<double> stored_list(hid_t file, const std::string& name) {
  if (hdf5::check(H5Lexists(file, name.c_str(), H5P_DEFAULT)) == 0) return {};
  const hdf5::Handle dataset(H5Dopen2(file, name.c_str(), H5P_DEFAULT));
  const std::vector<hsize_t> shape = hdf5::shape_of(dataset);
  std::vector<double> numbers(shape.size() == 1 ? shape[0] : 0);
  if (!numbers.empty()) hdf5::read_block(dataset, {0}, shape, numbers.data());
  return numbers;
}

}  // namespace

std::optional<EarlierRun> read_earlier_run(const std::string& path) {
  if (!hdf5::has_signature(path)) return std::nullopt;
  try {
    const auto lock = hdf5::lock();
    const hdf5::Handle file(H5Fopen(path.c_str(), H5F_ACC_RDONLY, hdf5::file_access()));
    if (!hdf5::text_of(file, "job").starts_with(R"({"conduction":)")) return std::nullopt;
    const std::vector<double> times = stored_list(file, "time");
    EarlierRun run{times.empty() ? 0 : times.back(),
                   hdf5::text_of(hdf5::Handle(H5Oopen(file, "temperature", H5P_DEFAULT)), "units"),
                   {}};
    for (const std::string axis : kAxisNames) {
      const std::vector<double> faces = stored_list(file, axis + "_faces");
      const std::vector<double> centres = stored_list(file, axis);
      const auto count = static_cast<double>(centres.size());
      run.sizes.push_back(!faces.empty() ? faces.back() - faces.front()
                          : count > 1    ? (centres.back() - centres.front()) * count / (count - 1)
                                         : 0);
    }
    return run;
  } catch (const hdf5::Error&) {
    return std::nullopt;  // reading the start itself says what is wrong
  }
}

}  // namespace gridkiln
