#include "runner/formats/image/oiio_input.hpp"

#include "runner/base/system/resources.hpp"
#include "runner/formats/image/tiff_pages.hpp"

namespace gridkiln {

OiioInput::OiioInput(File file, const ImageFormat* format)
    : path_(file.path()), format_(format), file_(std::move(file)) {
  if (format == nullptr) {
    file_.reset();  // not all of these decoders take a proxy
  } else if (format->name == "jpeg") {
    // Its decoder takes no proxy but OpenImageIO's own. A small file is not worth asking for.
    if (file_->size() > std::size_t{1} << 26U) require_host_memory(file_->size());
    jpeg_ = file_->read_all();
    jpeg_source_.emplace(jpeg_.data(), jpeg_.size());
    file_.reset();
  } else if (format->name == "tiff") {
    source_ = std::make_unique<TiffPages>(*file_);
    tiff_ = static_cast<TiffPages*>(source_.get());
  } else {
    source_ = std::make_unique<FileSource>(*file_);
  }
  open();
  pages_ = count_pages();
}

void OiioInput::open() {
  input_.reset();
  OIIO::ImageSpec config;
  config.attribute("oiio:UnassociatedAlpha", 1);  // or it premultiplies in the file's few bits
  errno = 0;
  input_ = OIIO::ImageInput::create(format_ != nullptr ? format_->plugin : path_, false, &config);
  if (format_ == nullptr) throw_any_system_error("read", path_, !input_);
  if (!input_) {
    OIIO::geterror();
    throw ImageError("not an image in any format that can be read");
  }
  OIIO::Filesystem::IOProxy* proxy = source_.get();
  if (jpeg_source_) proxy = &*jpeg_source_;
  if (proxy != nullptr) {
    proxy->seek(0);
    config.attribute("oiio:ioproxy", OIIO::TypeDesc::PTR, static_cast<const void*>(&proxy));
  }
  errno = 0;
  take_tiff_error();
  OIIO::ImageSpec first;
  require(input_->open(path_, first, config));
}

int OiioInput::count_pages() {
  if (tiff_ != nullptr) return tiff_->count();
  if (plugin() == "openexr") return input_->spec().get_int_attribute("oiio:subimages", 1);
  int count = 1;
  while (input_->seek_subimage(count, 0)) ++count;
  // Seeking also ends at a page that is damaged.
  require(true);
  if (plugin() == "gif") open();  // to go back, it would drop the proxy
  return count;
}

OIIO::ImageSpec OiioInput::next_page() {
  if (++page_ > 0 && tiff_ != nullptr) {
    tiff_->select(page_);
    open();
  }
  const int subimage = tiff_ != nullptr ? 0 : page_;
  errno = 0;
  // A failed seek into another OpenEXR part leaves the reader there, with the former part's header.
  require(input_->seek_subimage(subimage, 0));
  has_smaller_levels_ = input_->seek_subimage(subimage, 1);
  input_->geterror();
  require(input_->seek_subimage(subimage, 0));
  OIIO::ImageSpec spec = input_->spec();
  if (tiff_ != nullptr) tiff_->complete_texts(spec);
  return spec;
}

void OiioInput::read_pixels(OIIO::TypeDesc type, void* pixels) {
  errno = 0;
  take_tiff_error();
  require(input_->read_image(tiff_ != nullptr ? 0 : page_, 0, 0, input_->spec().nchannels, type, pixels));
}

void OiioInput::require(bool succeeded) const {
  // A truncated JPEG reads as a success, with an error on the side.
  const bool has_failed = !succeeded || input_->has_error();
  const std::string error = has_failed ? input_->geterror() : "";
  if (source_) source_->throw_any_failure();
  if (has_failed || format_ == nullptr) throw_any_system_error("read", path_, has_failed);
  if (!has_failed) return;
  const std::string detail = tiff_ != nullptr ? take_tiff_error() : "";
  throw ImageError("cannot decode it as " + plugin() + ": " +
                   tidy_oiio_error(detail.empty() ? error : detail, path_));
}

}  // namespace gridkiln
