#include "runner/formats/image/image_reader.hpp"

#include <doctest/doctest.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>
#include <random>

#include "runner/base/files/scratch_folder.hpp"
#include "runner/formats/image/band_reader.hpp"
#include "runner/formats/image/image_writer.hpp"

using namespace gridkiln;

namespace {

void write_noise_pages(const std::string& folder, const std::string& path, int pages) {
  const ImageFormat* format = format_by_extension(path);
  Raster noise(PixelFormat{.size = {200, 200}, .channels = 3, .colours = 3, .type = format->types[0]});
  std::ranges::generate(noise.bytes, std::minstd_rand(pages));
  const File file(path, File::Mode::create);
  const std::unique_ptr<ImageWriter> writer = ImageWriter::create({file, {format}, pages, folder});
  for (int page = 0; page < pages; ++page) writer->add_page({noise.format}, noise.bytes.data());
  writer->finish();
}

std::vector<int> descriptors_of(const std::string& path) {
  std::vector<int> found;
  for (const auto& entry : std::filesystem::directory_iterator("/proc/self/fd")) {
    std::error_code ignored;
    if (std::filesystem::equivalent(entry.path(), path, ignored))
      found.push_back(std::stoi(entry.path().filename()));
  }
  return found;
}

}  // namespace

TEST_CASE("a reader holds one descriptor, and a failure to read from it keeps its cause") {
  const ScratchFolder folder("test");
  for (const std::string name : {"a.tif", "a.exr"}) {
    CAPTURE(name);
    const std::string path = folder.path() + "/" + name;
    const int pages = 3;
    write_noise_pages(folder.path(), path, pages);
    const std::unique_ptr<ImageReader> reader = ImageReader::open(path);
    const std::vector<int> held = descriptors_of(path);
    REQUIRE(held.size() == 1);
    REQUIRE(dup2(File(folder.path(), File::Mode::read).descriptor(), held[0]) == held[0]);
    const auto read_pages = [&] {
      for (int page = 0; page < pages; ++page) {
        Raster raster(reader->next_page().format);
        reader->read_pixels(raster.bytes.data());
      }
    };
    CHECK_THROWS_WITH_AS(read_pages(), doctest::Contains("Is a directory"), FileError);
  }
}

TEST_CASE("bands have the rows of whole pages, in whatever order they are asked for") {
  const ScratchFolder folder("test");
  for (const auto& [name, pages] :
       {std::pair{"a.png", 1}, {"a.jpg", 1}, {"a.bmp", 1}, {"a.tif", 3}, {"a.exr", 2}, {"a.gif", 3}}) {
    const std::string path = folder.path() + "/" + name;
    CAPTURE(path);
    write_noise_pages(folder.path(), path, pages);
    std::vector<Raster> whole;
    for (const auto reader = ImageReader::open(path); std::ssize(whole) < pages;)
      whole.push_back(read_upright(*reader, reader->next_page()));
    BandReader bands([&] { return ImageReader::open(path); }, 5000, BandReader::Rows::upright);
    std::minstd_rand random(pages);
    for (int turn = 0; turn < 40; ++turn) {
      const int page = static_cast<int>(random() % pages);
      const int row = static_cast<int>(random() % 200);
      const Band& band = bands.band(page, row);
      const std::size_t pitch = whole[page].format.row_bytes();
      REQUIRE((band.top <= row && row < band.end()));
      CHECK(std::ranges::equal(
          band.pixels.bytes,
          std::span(whole[page].bytes).subspan(band.top * pitch, (band.end() - band.top) * pitch)));
      if (path.ends_with("png")) CHECK(band.end() - band.top <= 9);
    }
    bands.band(pages - 1, 199);
    CHECK(descriptors_of(path).empty());
  }
}

TEST_CASE("a still image carries its no-data value as its samples have it") {
  const ScratchFolder folder("test");
  const std::string path = folder.path() + "/a.tif";
  const float hole = -9999.9F;
  OutputPage page{{.size = {1, 1}, .type = SampleType::float32}};
  page.metadata.no_data = -9999.9;
  const File file(path, File::Mode::create);
  const std::unique_ptr<ImageWriter> writer = ImageWriter::create({file, {format_named("tiff")}});
  writer->add_page(page, &hole);
  writer->finish();
  CHECK(read_still_image(path).no_data == double{hole});
}

TEST_CASE("a still image has one channel only if it is gray and opaque") {
  using Bytes = std::vector<std::uint8_t>;
  const ScratchFolder folder("test");
  int count = 0;
  const auto read_back = [&](const Bytes& pixels) {
    const std::string path = folder.path() + "/" + std::to_string(++count) + ".gif";
    const PixelFormat format{{2, 1}, 4, 3, true};
    write_still_image(File(path, File::Mode::create), format, rows_of(format, pixels.data()));
    return read_still_image(path);
  };
  CHECK((read_back({7, 7, 7, 255, 9, 9, 9, 255}).bytes == Bytes{7, 9}));
  CHECK(read_back({7, 7, 7, 255, 9, 9, 8, 255}).format.channels == 4);
  CHECK(read_back({7, 7, 7, 255, 9, 9, 9, 0}).format.channels == 4);
}
