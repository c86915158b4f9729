#include "runner/formats/image/oiio.hpp"

#include <OpenImageIO/filesystem.h>

#include "runner/base/files/paths.hpp"

namespace gridkiln {

void prepare_oiio() {
  [[maybe_unused]] static const bool kIsPrepared = [] {
    OIIO::attribute("threads", 1);
    OIIO::attribute("exr_threads", -1);
    OIIO::attribute("oiio:print_uncaught_errors", 0);
    return true;
  }();
}

std::string tidy_oiio_error(const std::string& message, const std::string& path) {
  std::string first_line = message.substr(0, message.find('\n'));
  for (std::size_t at = first_line.rfind(path); at != std::string::npos; at = first_line.rfind(path, at)) {
    first_line.replace(at, path.size(), name_of(path));
    if (at-- == 0) break;
  }
  return first_line.empty() ? "the file is damaged or cut short" : first_line;
}

std::string encode_bytes(const OIIO::ImageSpec& spec, const std::string& plugin, const std::uint8_t* pixels) {
  prepare_oiio();
  OIIO::Filesystem::IOVecOutput bytes;
  const std::unique_ptr<OIIO::ImageOutput> output = OIIO::ImageOutput::create(plugin);
  if (!output || !output->set_ioproxy(&bytes) || !output->open("memory", spec) ||
      !output->write_image(OIIO::TypeDesc::UINT8, pixels) || !output->close()) {
    throw ImageError("cannot encode it as " + plugin + ": " +
                     (output ? output->geterror() : OIIO::geterror()));
  }
  return {bytes.buffer().begin(), bytes.buffer().end()};
}

}  // namespace gridkiln
