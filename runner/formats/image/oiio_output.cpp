#include "runner/formats/image/oiio_output.hpp"

#include <utility>

namespace gridkiln {

OiioOutput::OiioOutput(const WriterSetup& setup, Proxy* sink)
    : setup_(setup), sink_(sink), output_(OIIO::ImageOutput::create(setup.options.format->plugin)) {
  if (!output_)
    throw ImageError("this OpenImageIO cannot write " + setup.options.format->name + ": " + OIIO::geterror());
  errno = 0;
  if (sink != nullptr) require(output_->set_ioproxy(sink));
}

void OiioOutput::add_page(const OIIO::ImageSpec& spec, const void* pixels) {
  errno = 0;
  require(output_->open(setup_.file.path(), spec, std::exchange(mode_, OIIO::ImageOutput::AppendSubimage)));
  require(output_->write_image(spec.format, pixels));
}

void OiioOutput::close() {
  errno = 0;
  require(output_->close());
  output_.reset();  // some writers flush only now
  if (sink_ != nullptr) sink_->throw_any_failure();
}

void OiioOutput::require(bool succeeded) {
  // libtiff's failed writes do not always come back as a failure, and never with their cause.
  if (sink_ != nullptr) sink_->throw_any_failure();
  if (sink_ == nullptr || !succeeded) throw_any_system_error("write", setup_.file.label(), !succeeded);
  const std::string message = output_->geterror();
  // libtiff declines an Exif directory in which no tag could be set, and the file is valid without one.
  if (succeeded && (message.empty() || message == "failed TIFFWriteCustomDirectory() of the Exif data"))
    return;
  throw ImageError("cannot encode it as " + setup_.options.format->name + ": " +
                   tidy_oiio_error(message, setup_.file.path()));
}

void encode_page(const WriterSetup& setup, Proxy* sink, const OIIO::ImageSpec& spec, const void* pixels) {
  OiioOutput output(setup, sink);
  output.add_page(spec, pixels);
  output.close();
}

}  // namespace gridkiln
