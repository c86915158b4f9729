#pragma once

#include "runner/formats/image/image_writer.hpp"
#include "runner/formats/image/oiio.hpp"
#include "runner/formats/image/proxies.hpp"

namespace gridkiln {

/// A whole file of one page, in a format that OpenImageIO writes. Without a `type`, each channel has its own.
void encode_page(const WriterSetup& setup, Proxy& sink, const OIIO::ImageSpec& spec, OIIO::TypeDesc type,
                 const RowSource& rows);

}  // namespace gridkiln
