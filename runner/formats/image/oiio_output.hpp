#pragma once

#include "runner/formats/image/image_writer.hpp"
#include "runner/formats/image/oiio.hpp"
#include "runner/formats/image/proxies.hpp"

namespace gridkiln {

/// OpenImageIO's encoder for the setup's format. Throws ImageError or FileError.
class OiioOutput {
 public:
  /// Without a `sink`, it opens the setup's file by name.
  OiioOutput(const WriterSetup& setup, Proxy* sink);

  /// The pixels have the spec's `format`.
  void add_page(const OIIO::ImageSpec& spec, const void* pixels);
  void close();

 private:
  void require(bool succeeded);

  WriterSetup setup_;
  Proxy* sink_;
  std::unique_ptr<OIIO::ImageOutput> output_;
  OIIO::ImageOutput::OpenMode mode_ = OIIO::ImageOutput::Create;
};

/// A whole file of one page.
void encode_page(const WriterSetup& setup, Proxy* sink, const OIIO::ImageSpec& spec, const void* pixels);

}  // namespace gridkiln
