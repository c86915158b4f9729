// The filters that read a window around each pixel.

#include "kernels/filters/neighbourhood.hpp"
#include "runner/jobs/image/filters/rows.hpp"

namespace gridkiln::config {
namespace {

using filters::Morphology;

Choices<filters::SobelOutput> sobel_outputs() {
  using enum filters::SobelOutput;
  return {{{"magnitude", magnitude}, {"x", x}, {"y", y}}};
}

Choices<filters::Footprint> footprints() {
  using enum filters::Footprint;
  return {{{"square", square}, {"disk", disk}}};
}

Key blur_border() { return border("clamp", true); }

Key radius(int most, const char* help = "The square's side is 2 * radius + 1.") {
  return required("radius", whole_number(0, most), help);
}

Key sigma(double most) {
  return required("sigma", number({0, most, true}), "The standard deviation, in pixels.");
}

std::string check_kernel(const Node& given) {
  const std::vector<NodePtr>& rows = given["kernel"].items;
  const std::size_t width = rows[0]->items.size();
  for (const NodePtr& row : rows) {
    if (row->items.size() == width) continue;
    return fmt::format("the kernel's rows must be equally long, but have {} and {} weights", width,
                       row->items.size());
  }
  if (width % 2 == 1 && rows.size() % 2 == 1) return "";
  return fmt::format("the kernel's sides must be odd, but are {} by {}", width, rows.size());
}

template <Morphology Operation>
FilterRow morphology_row(const char* name, const char* help, const char* example) {
  return {
      name,
      help,
      example,
      {radius(100000, "How far the shape reaches from its centre."),
       defaulted("shape", footprints().type(), "square", "A disk has dx^2 + dy^2 <= radius^2."), border()},
      [](const Node& given) {
        constexpr int kPasses = Operation == Morphology::erode || Operation == Morphology::dilate ? 1 : 2;
        const Stage stage = calling(filters::morphology, Operation, given["radius"].small_whole(),
                                    footprints()[given["shape"]], border_of(given));
        return with_margin(kPasses * given["radius"].small_whole(),
                           Operation == Morphology::top_hat ? stage : picking_values(stage));
      }};
}

}  // namespace

std::vector<FilterRow> neighbourhood_rows() {
  return {
      {"box_blur",
       "The mean over a square. Colour is weighed by alpha.",
       "{radius: 3}",
       {radius(100000), blur_border()},
       [](const Node& given) {
         return with_margin(
             given["radius"].small_whole(),
             with_samples(Samples::averaged,
                          calling(filters::box_blur, given["radius"].small_whole(), border_of(given))));
       }},
      {"gaussian_blur",
       "A sampled, normalised Gaussian of radius floor(4 * sigma + 0.5). Colour is weighed by alpha.",
       "{sigma: 2}",
       {sigma(25000), optional("sigma_z", number({0, 1000}), "The same along a stack's z, in planes."),
        blur_border()},
       [](const Node& given) {
         return with_margin(
             filters::gaussian_radius(given["sigma"].number()),
             with_samples(Samples::averaged,
                          calling(filters::gaussian_blur, given["sigma"].number(), border_of(given))));
       }},
      {"sobel",
       "The gradient by the 1-2-1 kernel over 4, so that a step from 0 to 1 gives 1.",
       "",
       {defaulted("output", sobel_outputs().type(), "magnitude", "x is positive rightward, and y downward."),
        border()},
       [](const Node& given) {
         return with_margin(1, calling(filters::sobel, sobel_outputs()[given["output"]], border_of(given)));
       }},
      {"laplacian",
       "The sum of the four nearest neighbours, less 4 * v.",
       "",
       {border()},
       [](const Node& given) { return with_margin(1, calling(filters::laplacian, border_of(given))); }},
      {"unsharp",
       "Sharpens: v + amount * (v - the Gaussian blur).",
       "{sigma: 2, amount: 1.5}",
       {sigma(25000), defaulted("amount", sample_value(), "1", "How much of the detail is added."),
        blur_border()},
       [](const Node& given) {
         return with_margin(filters::gaussian_radius(given["sigma"].number()),
                            on_same_scale(calling(filters::unsharp, given["sigma"].number(),
                                                  real(given["amount"]), border_of(given))));
       }},
      {"convolve",
       "True convolution: one bright pixel becomes a copy of the kernel, which is not normalised.",
       "{kernel: [[-2, -1, 0], [-1, 1, 1], [0, 1, 2]]}",
       {required("kernel", list_of(list_of(sample_value(), {.min = 1}), {.min = 1}),
                 "Its rows, from the top. Both sides must be odd."),
        border()},
       [](const Node& given) {
         std::vector<std::vector<float>> kernel;
         for (const NodePtr& row : given["kernel"].items) kernel.push_back(reals(*row));
         return with_margin(static_cast<int>(std::max(kernel.size(), kernel[0].size()) / 2),
                            calling(filters::convolve, kernel, border_of(given)));
       },
       {.check = check_kernel, .may_amplify = true}},
      {"median",
       "The exact median of a square.",
       "{radius: 2}",
       {radius(1000, "The square's side is 2 * radius + 1. Beyond 3, the time on a GPU grows with its area."),
        border()},
       [](const Node& given) {
         return with_margin(
             given["radius"].small_whole(),
             picking_values(calling(filters::median, given["radius"].small_whole(), border_of(given))));
       }},
      {"bilateral",
       "Smooths and keeps edges: the mean over a disk of radius ceil(2 * sigma), each neighbour weighed by a "
       "Gaussian of its distance and one of its difference in colour.",
       "{sigma: 3, sigma_range: 0.1}",
       {sigma(500),
        required("sigma_range", number({0, kUnbounded, true}),
                 "The standard deviation of the difference, over all colours together."),
        border()},
       [](const Node& given) {
         return with_margin(filters::bilateral_radius(given["sigma"].number()),
                            on_same_scale(calling(filters::bilateral, given["sigma"].number(),
                                                  given["sigma_range"].number(), border_of(given))));
       },
       {.levels = {"sigma_range"}}},
      morphology_row<Morphology::erode>("erode", "The least value within the shape.", "{radius: 2}"),
      morphology_row<Morphology::dilate>("dilate", "The greatest value within the shape.",
                                         "{radius: 3, shape: disk}"),
      morphology_row<Morphology::open>(
          "open", "Erodes, then dilates: removes bright details smaller than the shape.", "{radius: 3}"),
      morphology_row<Morphology::close>(
          "close", "Dilates, then erodes: fills dark details smaller than the shape.", "{radius: 3}"),
      morphology_row<Morphology::top_hat>("top_hat",
                                          "v less its opening: keeps bright details smaller than the shape.",
                                          "{radius: 8, shape: disk}"),
  };
}

}  // namespace gridkiln::config
