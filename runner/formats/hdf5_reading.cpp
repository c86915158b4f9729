#include "runner/formats/hdf5_reading.hpp"

#include <algorithm>
#include <array>
#include <map>

#include "runner/base/files/files.hpp"
#include "runner/base/text/characters.hpp"
#include "runner/base/text/strings.hpp"
#include "runner/formats/hdf5_lzf.hpp"

namespace gridkiln::hdf5 {
namespace {

using NameBuffer = std::array<char, 1024>;

std::size_t value_count(hid_t attribute) {
  return check(H5Sget_simple_extent_npoints(Handle(H5Aget_space(attribute))));
}

/// The name in the file is optional, and often a sentence.
std::string plugin_name(H5Z_filter_t filter, const std::string& stored_name) {
  const std::map<H5Z_filter_t, std::string> known{
      {H5Z_FILTER_SZIP, "szip"}, {305, "LZO"},   {307, "bzip2"},       {32001, "Blosc"}, {32004, "LZ4"},
      {32008, "bitshuffle"},     {32013, "ZFP"}, {32015, "Zstandard"}, {32017, "SZ"},    {32026, "Blosc2"}};
  const std::string number = "HDF5 filter " + std::to_string(filter);
  const std::string name = known.contains(filter) ? known.at(filter) : visible(stored_name);
  return name.empty() ? number : name + " (" + number + ")";
}

void require_decoders(hid_t dataset) {
  const Handle properties(H5Dget_create_plist(dataset));
  for (int index = 0; index < check(H5Pget_nfilters(properties)); ++index) {
    NameBuffer name{};
    const H5Z_filter_t filter = check(
        H5Pget_filter2(properties, index, nullptr, nullptr, nullptr, name.size() - 1, name.data(), nullptr));
    if (H5Zfilter_avail(filter) > 0) continue;
    throw std::runtime_error("it is compressed with " + plugin_name(filter, name.data()) +
                             ", which gridkiln cannot decode; save it with gzip, or without compression");
  }
}

}  // namespace

bool has_signature(const std::string& path) {
  constexpr std::string_view kSignature = "\x89HDF\r\n\x1a\n";
  const File file(path, File::Mode::read);
  std::string bytes(kSignature.size(), '\0');
  for (std::uint64_t offset = 0; file.read_at(offset, bytes.data(), bytes.size()) == bytes.size();
       offset = std::max<std::uint64_t>(512, 2 * offset)) {
    if (bytes == kSignature) return true;
  }
  return false;
}

std::vector<std::string> dataset_paths(hid_t file) {
  std::vector<std::string> paths;
  const auto note = [](hid_t /*root*/, const char* name, const H5L_info_t* link, void* list) -> herr_t {
    if (link->type == H5L_TYPE_HARD)
      static_cast<std::vector<std::string>*>(list)->push_back(std::string("/") + name);
    return 0;
  };
  check(H5Lvisit(file, H5_INDEX_NAME, H5_ITER_INC, note, &paths));
  std::erase_if(paths, [&](const std::string& path) {
    return H5Iget_type(Handle(H5Oopen(file, path.c_str(), H5P_DEFAULT))) != H5I_DATASET;
  });
  return paths;
}

std::string outside_source(hid_t file, const char* name) {
  H5L_info_t link{};
  check(H5Lget_info(file, name, &link, H5P_DEFAULT));
  if (link.type == H5L_TYPE_EXTERNAL) {
    std::string value(link.u.val_size, '\0');
    check(H5Lget_val(file, name, value.data(), value.size(), H5P_DEFAULT));
    const char* target = nullptr;
    check(H5Lunpack_elink_val(value.data(), value.size(), nullptr, &target, nullptr));
    return target;
  }
  const Handle object(H5Oopen(file, name, H5P_DEFAULT));
  if (H5Iget_type(object) != H5I_DATASET) return "";
  const Handle properties(H5Dget_create_plist(object));
  NameBuffer source{};
  if (check(H5Pget_external_count(properties)) > 0) {
    check(H5Pget_external(properties, 0, source.size() - 1, source.data(), nullptr, nullptr));
    return source.data();
  }
  std::size_t count = 0;
  if (H5Pget_layout(properties) == H5D_VIRTUAL) check(H5Pget_virtual_count(properties, &count));
  for (std::size_t index = 0; index < count; ++index) {
    check(H5Pget_virtual_filename(properties, index, source.data(), source.size() - 1));
    if (std::string_view(source.data()) != ".") return source.data();
  }
  return "";
}

bool has_attribute(hid_t object, const char* name) { return check(H5Aexists(object, name)) > 0; }

std::vector<std::string> texts_of(hid_t object, const char* attribute) {
  if (!has_attribute(object, attribute)) return {};
  const Handle stored(H5Aopen(object, attribute, H5P_DEFAULT));
  const Handle type(H5Aget_type(stored));
  std::vector<std::string> texts(value_count(stored));
  if (H5Tget_class(type) != H5T_STRING || texts.empty()) return {};
  if (check(H5Tis_variable_str(type)) > 0) {
    std::vector<char*> pointers(texts.size());
    check(H5Aread(stored, type, static_cast<void*>(pointers.data())));
    for (std::size_t index = 0; index < texts.size(); ++index) {
      if (pointers[index] != nullptr) texts[index] = pointers[index];
      H5free_memory(pointers[index]);
    }
  } else {
    const std::size_t size = H5Tget_size(type);
    std::string bytes(size * texts.size(), '\0');
    check(H5Aread(stored, type, bytes.data()));
    for (std::size_t index = 0; index < texts.size(); ++index)
      texts[index] = bytes.substr(index * size, size);
  }
  // C pads with zeros, and Fortran with spaces.
  for (std::string& text : texts) {
    text.resize(std::min(text.size(), text.find('\0')));
    text.resize(text.find_last_not_of(' ') + 1);
  }
  return texts;
}

std::string text_of(hid_t object, const char* attribute) {
  const std::vector<std::string> texts = texts_of(object, attribute);
  return texts.empty() ? "" : texts.front();
}

std::vector<double> numbers_of(hid_t object, const char* attribute) {
  if (!has_attribute(object, attribute)) return {};
  const Handle stored(H5Aopen(object, attribute, H5P_DEFAULT));
  std::vector<double> numbers(value_count(stored));
  if (numbers.empty()) return numbers;
  const std::string held = other_than_numbers(Handle(H5Aget_type(stored)));
  if (held.empty()) {
    check(H5Aread(stored, H5T_NATIVE_DOUBLE, numbers.data()));
    return numbers;
  }
  const std::optional<double> spelt = parse_number<double>(text_of(object, attribute));
  if (spelt && numbers.size() == 1) return {*spelt};
  throw std::runtime_error(std::string("its attribute ") + attribute + " holds " + held + ", not a number");
}

std::string other_than_numbers(hid_t type) {
  switch (H5Tget_class(type)) {
    case H5T_INTEGER:
    case H5T_FLOAT:
      return "";
    case H5T_STRING:
      return "text";
    case H5T_ENUM:
      return H5Tget_nmembers(type) == 2 && H5Tget_member_index(type, "TRUE") >= 0 ? "" : "named categories";
    case H5T_COMPOUND:
      return "complex numbers or records";
    case H5T_REFERENCE:
      return "references";
    case H5T_ARRAY:
    case H5T_VLEN:
      return "a list in each element";
#if H5_VERSION_GE(2, 0, 0)
    case H5T_COMPLEX:
      return "complex numbers";
#endif
    default:
      return "raw bytes";
  }
}

std::vector<hsize_t> shape_of(hid_t dataset) {
  const Handle extent(H5Dget_space(dataset));
  std::vector<hsize_t> shape(check(H5Sget_simple_extent_ndims(extent)));
  check(H5Sget_simple_extent_dims(extent, shape.data(), nullptr));
  return shape;
}

void read_block(hid_t dataset, const std::vector<hsize_t>& start, const std::vector<hsize_t>& count,
                double* values) {
  [[maybe_unused]] static const bool kHasLzf = (register_lzf(), true);
  const Handle selection(H5Dget_space(dataset));
  check(H5Sselect_hyperslab(selection, H5S_SELECT_SET, start.data(), nullptr, count.data(), nullptr));
  const Handle block(H5Screate_simple(static_cast<int>(count.size()), count.data(), nullptr));
  try {
    check(H5Dread(dataset, H5T_NATIVE_DOUBLE, block, selection, H5P_DEFAULT, values));
  } catch (const Error& error) {
    // Only now, because chunks may have skipped a filter that the dataset lists.
    if (error.code == 0) require_decoders(dataset);
    throw;
  }
}

}  // namespace gridkiln::hdf5
