#include "runner/formats/image/jpeg_segments.hpp"

#include "runner/base/text/strings.hpp"
#include "runner/formats/image/output_spec.hpp"

namespace gridkiln {
namespace {

constexpr std::size_t kMarkBytes = 2;

/// A file, less its start mark: the metadata, the other segments before the first scan, and the rest.
struct Parts {
  std::string metadata;
  std::string tables;
  std::string_view scans;
  bool is_rgb = false;
};

Parts take_apart(std::string_view file) {
  constexpr unsigned kStartOfScan = 0xDA;
  constexpr unsigned kAdobe = 0xEE;
  Parts parts;
  std::string_view rest = file.substr(std::min(kMarkBytes, file.size()));
  while (rest.size() >= 4 && byte_at(rest, 0) == 0xFF && byte_at(rest, 1) != kStartOfScan) {
    const unsigned mark = byte_at(rest, 1);
    const std::string_view segment = rest.substr(0, kMarkBytes + (byte_at(rest, 2) << 8U | byte_at(rest, 3)));
    (mark >= 0xE0 ? parts.metadata : parts.tables) += segment;
    // Adobe's segment says so, or else the frame names its first component R.
    parts.is_rgb |= mark == kAdobe && segment.size() >= 16 && segment[15] == 0;
    parts.is_rgb |= mark >= 0xC0 && mark <= 0xC2 && segment.size() > 10 && segment[10] == 'R';
    rest.remove_prefix(segment.size());
  }
  if (rest.size() >= 4 && byte_at(rest, 1) == kStartOfScan) parts.scans = rest;
  return parts;
}

std::string profile_segments(std::string_view profile) {
  const std::size_t count = (profile.size() + kProfileBytesASegment - 1) / kProfileBytesASegment;
  std::string segments;
  for (std::size_t index = 0; index < count; ++index) {
    std::string body = "ICC_PROFILE";
    body += {'\0', static_cast<char>(index + 1), static_cast<char>(count)};
    body += profile.substr(index * kProfileBytesASegment, kProfileBytesASegment);
    const std::size_t length = body.size() + 2;
    segments += {'\xFF', '\xE2', static_cast<char>(length >> 8U), static_cast<char>(length)};
    segments += body;
  }
  return segments;
}

std::string encode_jpeg(OIIO::ImageSpec spec, const std::uint8_t* pixels) {
  if (colour_profile(spec).size() <= kProfileBytesASegment) return encode_bytes(spec, "jpeg", pixels);
  // OpenImageIO 2.5 fills a profile's last segment from the wrong place.
  const std::string profile = profile_segments(colour_profile(spec));
  spec.erase_attribute("ICCProfile");
  const std::string file = encode_bytes(spec, "jpeg", pixels);
  return with_metadata(file, take_apart(file).metadata + profile);
}

class JpegWriter final : public ImageWriter {
 public:
  explicit JpegWriter(WriterSetup setup) : setup_(std::move(setup)) {}

  std::vector<std::string> add_page(const OutputPage& page, const void* pixels) override {
    std::vector<std::string> losses;
    setup_.file.write_at(
        0, encode_jpeg(output_spec(page, setup_, losses), static_cast<const std::uint8_t*>(pixels)));
    return losses;
  }

  void finish() override {}

 private:
  WriterSetup setup_;
};

}  // namespace

std::unique_ptr<ImageWriter> create_jpeg(const WriterSetup& setup) {
  return std::make_unique<JpegWriter>(setup);
}

bool is_ordinary_jpeg(std::string_view file) {
  const Parts parts = take_apart(file);
  return !parts.is_rgb && parts.scans.rfind("\xFF\xD9") != std::string_view::npos;
}

JpegMetadata jpeg_metadata(const OutputPage& page, const WriterSetup& setup) {
  JpegMetadata metadata;
  OIIO::ImageSpec spec = output_spec(page, setup, metadata.losses);
  metadata.subsampling = spec.get_string_attribute("jpeg:subsampling");
  // A file of one pixel has the same metadata.
  spec.width = spec.height = 1;
  const std::array<std::uint8_t, 3> pixel{};
  metadata.segments = take_apart(encode_jpeg(spec, pixel.data())).metadata;
  return metadata;
}

std::string with_metadata(std::string_view file, const std::string& segments) {
  const Parts parts = take_apart(file);
  return ("\xFF\xD8" + segments + parts.tables).append(parts.scans);
}

}  // namespace gridkiln
