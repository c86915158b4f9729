// Stored digests of labels, tables, stacks and reductions, which both devices must give. Whether the values
// are right is for tests/python to say.
#include <algorithm>

#include "kernels/filters/combine.hpp"
#include "kernels/filters/transfer.hpp"
#include "runner/base/files/digest.hpp"
#include "runner/formats/image/image_writer.hpp"
#include "tests/support/devices.hpp"
#include "tests/support/sandbox.hpp"

namespace objects_test {
namespace {

using namespace gridkiln;

std::vector<std::uint16_t> grain(std::size_t count, std::uint32_t state) {
  std::vector<std::uint16_t> samples(count);
  for (std::uint16_t& sample : samples) {
    state = state * 1664525U + 1013904223U;
    sample = state >> 16U;
  }
  return samples;
}

void write_stack(const testing::Sandbox& sandbox, const std::string& name, const PixelFormat& format,
                 int pages, std::uint32_t seed, bool has_holes = false) {
  sandbox.write(name, "");
  const File file(sandbox.path(name), File::Mode::update);
  const auto writer =
      ImageWriter::create({file, {.format = format_named("tiff"), .compression = "none"}, pages});
  OutputPage page{format};
  if (has_holes) page.metadata.no_data = 7;
  for (int number = 0; number < pages; ++number) {
    std::vector<std::uint16_t> samples = grain(format.size.pixels() * format.channels, seed * 100 + number);
    std::ranges::replace_if(samples, [&](std::uint16_t sample) { return has_holes && sample < 9000; }, 7);
    writer->add_page(page, samples.data());
  }
  writer->finish();
}

/// Of the tables' text and the images' samples.
std::string digest_of_outputs(const std::string& folder) {
  Sha256 hash;
  for (const FolderEntry& entry : list_folder(folder)) {
    const std::string path = folder + "/" + entry.name;
    if (entry.name == "images") hash.add(digest_of_outputs(path));
    if (entry.name.ends_with(".csv")) hash.add(read_file(path));
    if (!entry.name.ends_with(".tif")) continue;
    const std::unique_ptr<ImageReader> reader = ImageReader::open(path);
    for (int page = 0; page < reader->page_count(); ++page) {
      const Raster pixels = read_upright(*reader, reader->next_page());
      hash.add(as_bytes(pixels.bytes.data(), pixels.bytes.size()));
    }
  }
  return hash.digest().substr(0, 16);
}

struct Case {
  std::string keys;
  std::string digest;
};

void check_digests(const testing::Sandbox& sandbox, Device device, const std::vector<Case>& cases) {
  int number = 0;
  for (const Case& stored : cases) {
    const std::string name = "job" + std::to_string(++number);
    CAPTURE(stored.keys);
    REQUIRE(sandbox.run("name: " + name + "\nimage: {inputs: in, " + stored.keys + "}", device,
                        1 + number % 3) == ExitCode::done);
    CHECK(digest_of_outputs(sandbox.path("out/" + name)) == stored.digest);
  }
}

constexpr PixelFormat kGray{.size = {131, 45}, .type = SampleType::uint16};
constexpr PixelFormat kRgba{{33, 21}, 4, 3, true, false, SampleType::uint16};

TEST_ON_BOTH_DEVICES("labels and their tables have their stored digests") {
  const testing::Sandbox sandbox;
  write_stack(sandbox, "in/large.tif", {.size = {700, 500}, .type = SampleType::uint16}, 1, 1);
  write_stack(sandbox, "in/holes.tif", kGray, 2, 2, true);
  write_stack(sandbox, "in/rgba.tif", kRgba, 1, 3);
  write_stack(sandbox, "in/column.tif", {.size = {1, 70}, .type = SampleType::uint16}, 1, 4);
  const std::string blobs = "chain: [gaussian_blur: {sigma: 3}, keep: smooth, threshold: {level: otsu}, ";
  check_digests(
      sandbox, device,
      {{"chain: [measure: {name: t, scale: stored}]", "4a869d55382a059c"},
       {"chain: [threshold: {level: 2}, label: {split: watershed}, measure: {name: t}]", "b44017ffac442e24"},
       {"chain: [threshold: {level: -1}, label: {split: watershed}, measure: {name: t}]", "e3ea858e5fc7722f"},
       {"chain: [threshold: {level: 0.41}, label: {connectivity: 4}, measure: {name: t}]",
        "21fb78b6bc0cd544"},
       {"chain: [threshold: {level: 0.3}, label: {split: watershed, min_distance: 1}]", "c51a7b34be0a2d94"},
       {blobs + "fill_holes, label: {min_area: 20}, measure: {name: t, of: smooth}]", "c0572ef2d23defcf"},
       {blobs + "label: {split: watershed, connectivity: 4}, measure: {name: t}]", "a160f3a960fbd3c4"},
       {blobs + "label: {split: watershed, min_distance: 30, min_area: 9}, measure: {name: t}]",
        "f5e2105be0283425"}});
}

TEST_ON_BOTH_DEVICES("stacks and second images have their stored digests") {
  const testing::Sandbox sandbox;
  write_stack(sandbox, "in/gray.tif", kGray, 6, 1);
  write_stack(sandbox, "in/holes.tif", kGray, 3, 2, true);
  write_stack(sandbox, "in/rgba.tif", kRgba, 4, 3);
  write_stack(sandbox, "second/gray.tif", kGray, 6, 4);
  write_stack(sandbox, "second/holes.tif", kGray, 1, 5, true);
  write_stack(sandbox, "second/rgba.tif", kRgba, 1, 6);
  const std::string chain = "save: {depth: float}, chain: ";
  check_digests(
      sandbox, device,
      {{chain + "[project]", "1bc3b32a38449eb9"},
       {chain + "[select: {z: {from: 1, to: 2}}, project: {method: min}]", "1dd537ee9dffd49f"},
       {chain + "[project: {method: mean}]", "abb5309e80c1028a"},
       {chain + "[project: {method: sum}]", "b286dd76fb75d388"},
       {chain + "[project: {method: median}]", "e974d64225881521"},
       {chain + "[gaussian_blur: {sigma: 1, sigma_z: 0.5, border: zero}]", "749187ee022abd77"},
       {chain + "[threshold: {level: otsu, over: stack}, label, measure: {name: t}]", "154d2a186ac5c93e"},
       {chain + "[normalize: {low: 2, high: 90, over: stack}]", "f9d35194412c0036"},
       {chain + "[combine: {with: 'second/{name}', op: divide}, combine: {with: input, op: difference}]",
        "87779eca5e818eb8"},
       {chain + "[sobel, keep: edges, combine: {with: 'second/{name}', op: min}, combine: {with: edges, op: "
                "multiply}]",
        "0db32130db253928"}});
}

TEST_ON_BOTH_DEVICES("reductions have their stored digests") {
  const testing::Sandbox sandbox;
  for (int file = 0; file < 4; ++file)
    write_stack(sandbox, "in/" + std::to_string(file) + ".tif", kGray, 1, file, file > 0);
  check_digests(sandbox, device,
                {{"reduce: {name: r, method: mean}", "4435cd3d829351f8"},
                 {"reduce: {name: r, method: median}", "7bd7dc846bab25cc"},
                 {"reduce: {name: r, method: max}", "21f291e427f34505"}});
}

TEST_ON_BOTH_DEVICES("a median by bands is that of sorting, however few rows fit") {
  constexpr int kPlanes = 9;
  const std::size_t pixels = kGray.size.pixels();
  const std::vector<std::uint16_t> samples = grain(kPlanes * pixels, 1);
  std::vector<std::uint16_t> expected;
  for (std::size_t pixel = 0; pixel < pixels; ++pixel) {
    std::array<std::uint16_t, kPlanes> own{};
    for (int plane = 0; plane < kPlanes; ++plane) own[plane] = samples[plane * pixels + pixel];
    std::ranges::sort(own);
    expected.push_back(own[kPlanes / 2]);
  }
  filters::Workspace workspace(device);
  for (const int rows : {0, 7, 1000}) {
    int tallest = 0;
    const filters::BandSource band = [&](int plane, int top, int height) {
      tallest = std::max(tallest, height);
      const PixelFormat format{.size = {kGray.size.width, height}, .type = kGray.type};
      const std::size_t first = plane * pixels + std::size_t{1} * top * kGray.size.width;
      return std::pair(workspace.upload(format, &samples[first]).planes[0], filters::Hole{});
    };
    const filters::Plane median = filters::median_of_planes(
        workspace, kGray.size, kPlanes, band, {}, sizeof(float) * rows * kPlanes * kGray.size.width);
    std::vector<std::uint16_t> found(pixels);
    filters::download(workspace, {.planes = {median}}, kGray.type, found.data());
    CHECK((found == expected));
    CHECK(tallest == std::clamp(rows, 1, kGray.size.height));
  }
}

}  // namespace
}  // namespace objects_test
