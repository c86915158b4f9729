#include "runner/jobs/simulation/page/geometry_figure.hpp"

#include <algorithm>
#include <set>

#include "runner/base/text/strings.hpp"
#include "runner/formats/image/image_writer.hpp"
#include "runner/jobs/simulation/recording/frames.hpp"
#include "runner/report/page.hpp"

namespace gridkiln::report {
namespace {

constexpr int kRim = 5;  // pixels beyond the grid, for the edges' conditions
constexpr std::size_t kMostInLegend = 60;

using Colour = std::array<int, 3>;

/// Solids are earthy, and surfaces blue to violet.
std::vector<Colour> colours_of(const Drawing& drawing) {
  constexpr std::array<Colour, 10> kSolids{{{196, 186, 170},
                                            {238, 200, 72},
                                            {190, 98, 66},
                                            {112, 150, 84},
                                            {112, 108, 104},
                                            {240, 156, 92},
                                            {140, 96, 56},
                                            {184, 208, 120},
                                            {150, 52, 52},
                                            {244, 224, 176}}};
  constexpr std::array<Colour, 6> kSurfaces{
      {{160, 208, 244}, {236, 172, 216}, {120, 220, 208}, {92, 132, 220}, {176, 148, 228}, {44, 148, 168}}};
  std::vector<Colour> colours;
  colours.reserve(drawing.legend.size());
  std::size_t solids = 0;
  std::size_t surfaces = 0;
  for (const Drawing::Entry& entry : drawing.legend) {
    colours.push_back(entry.look == Drawing::Look::solid     ? kSolids[solids++ % kSolids.size()]
                      : entry.look == Drawing::Look::surface ? kSurfaces[surfaces++ % kSurfaces.size()]
                                                             : Colour{255, 255, 255});
  }
  return colours;
}

class GeometryPainter {
 public:
  GeometryPainter(const Drawing& drawing, const Mesh& mesh, bool shows_faces)
      : drawing_(drawing),
        mesh_(mesh),
        shows_faces_(shows_faces),
        colours_(colours_of(drawing)),
        is_seen_(colours_.size()) {}

  /// Also gives the picture's file.
  Html figure(Slice slice, ImageSize box, std::string& png) {
    const ImageSize shown = shown_size(mesh_, slice, box);
    png = encode_in_memory(paint(slice, shown), "png");
    const SlicePlot plot(mesh_, slice, shown, 0, kRim);
    return Html().add("<figure>{}<figcaption>{}</figcaption></figure>\n",
                      svg_element(plot.size(), "The materials and surfaces",
                                  plot.html({data_uri(png, "png"), shown}, true)),
                      mesh_.grid.is_volume() ? slice_title(mesh_, slice) : "");
  }

  [[nodiscard]] Html legend() const {
    Html html;
    html.add(R"(<ul class="row legend">)");
    std::size_t count = 0;
    for (std::size_t number = 0; number < colours_.size(); ++number) {
      const Drawing::Entry& entry = drawing_.legend[number];
      // White stands for several things, of which the insulated edges go without saying.
      if (entry.look == Drawing::Look::nothing && (!is_seen_[number] || number >= drawing_.fillings))
        continue;
      if (++count > kMostInLegend) continue;
      const auto [red, green, blue] = colours_[number];
      html.add(
          R"svg(<li><i class="swatch" style="background:rgb({},{},{})"></i>{} <span class="note">{}</span></li>)svg",
          red, green, blue, clipped(entry.name, 60), entry.detail);
    }
    html.add("</ul>{}", first_few_note(std::min(count, kMostInLegend), count, "name", kManifestFile));
    return html.add(
        R"(<p class="note">The rim shows the edges' conditions, and is white where they are insulated.{}</p>)",
        has_heaters_ ? " Heaters are hatched." : "");
  }

 private:
  Raster paint(Slice slice, ImageSize shown) {
    const PixelMap pixels = PixelMap::by_place(mesh_, slice, shown);
    const GridSize cells = slice.size(mesh_.grid);
    const auto cell_of = [](const std::vector<Footprint>& along, int pixel, int count) {
      return pixel < 0 ? -1 : pixel >= std::ssize(along) ? count : along[pixel].begin;
    };
    Raster picture({.size = {shown.width + 2 * kRim, shown.height + 2 * kRim}, .channels = 3, .colours = 3});
    std::uint8_t* out = picture.bytes.data();
    for (int y = -kRim; y < shown.height + kRim; ++y) {
      const int row = cell_of(pixels.rows, y, cells.height);
      const Drawing::Marks mark_at =
          drawing_.marks_in(Box::of(slice.cell(0, row)).with(slice.across(), -1, cells.width + 1));
      for (int x = -kRim; x < shown.width + kRim; ++x) {
        const int column = cell_of(pixels.columns, x, cells.width);
        const int outside =
            (row < 0 || row == cells.height ? 1 : 0) + (column < 0 || column == cells.width ? 1 : 0);
        Colour colour{255, 255, 255};
        if (outside < 2) {
          const Drawing::Mark mark = mark_at(slice.cell(column, row));
          is_seen_[mark.entry] = true;
          has_heaters_ |= mark.is_heated;
          colour = mark.is_heated && (x + y) % 6 < 2 ? Colour{220, 0, 0} : colours_[mark.entry];
        }
        const bool is_face =
            shows_faces_ && outside == 0 &&
            (row != cell_of(pixels.rows, y - 1, 0) || column != cell_of(pixels.columns, x - 1, 0));
        for (const int part : colour) *out++ = static_cast<std::uint8_t>(is_face ? part * 4 / 5 : part);
      }
    }
    return picture;
  }

  const Drawing& drawing_;
  const Mesh& mesh_;
  bool shows_faces_;
  std::vector<Colour> colours_;
  std::vector<bool> is_seen_;
  bool has_heaters_ = false;
};

}  // namespace

std::vector<Slice> shown_slices(const Recording& recording) {
  const Mesh& mesh = recording.axes.mesh;
  std::vector slices{recording.slice};
  for (int axis = 2; axis >= 0 && mesh.grid.is_volume(); --axis) {
    if (axis != recording.slice.axis) slices.push_back(Slice::middle(mesh, axis));
  }
  return slices;
}

Html geometry_figures(const Drawing& drawing, const Recording& recording) {
  const Mesh& mesh = recording.axes.mesh;
  GeometryPainter painter(drawing, mesh, false);
  Html figures;
  std::string png;
  for (const Slice slice : shown_slices(recording))
    figures.add(
        "{}", painter.figure(slice, mesh.grid.is_volume() ? ImageSize{240, 280} : ImageSize{480, 280}, png));
  return Html().add(R"(<div class="row">{}</div>{})", figures, painter.legend());
}

std::string cells_text(const Mesh& mesh) {
  std::vector<std::string> counts;
  std::vector<std::string> sides;
  std::set<Length> widths;
  for (int axis = 0; axis < mesh.grid.dimensions(); ++axis) {
    counts.push_back(std::to_string(mesh.grid[axis]));
    sides.push_back(rounded(mesh.width(axis, 0), 9));
    for (int cell = 0; cell < (mesh.is_graded() ? mesh.grid[axis] : 1); ++cell)
      widths.insert(mesh[axis].width(cell));
  }
  std::string text = join(counts, " × ") + " cells";
  if (!mesh.is_physical) return text;
  if (mesh.is_graded())
    return fmt::format("{}, graded from {} to {} m", text, rounded(mesh.ruler.number(*widths.begin()), 3),
                       rounded(mesh.ruler.number(*widths.rbegin()), 3));
  return text + " of " + (widths.size() == 1 ? sides[0] : join(sides, " × ")) + " m";
}

std::vector<std::pair<std::string, std::string>> preview_files(const std::string& name,
                                                               const Drawing& drawing,
                                                               const Recording& recording) {
  const Mesh& mesh = recording.axes.mesh;
  GeometryPainter painter(drawing, mesh, true);
  std::vector<std::pair<std::string, std::string>> files;
  Html figures;
  for (const Slice slice : shown_slices(recording)) {
    files.emplace_back(
        mesh.grid.is_volume() ? fmt::format(".preview-{}.png", kAxisNames[slice.axis]) : ".preview.png", "");
    figures.add("{}", painter.figure(slice, {900, 720}, files.back().second));
  }
  Report page{.title = name, .summary = cells_text(mesh) + "."};
  page.add_section("Geometry", [&] { return painter.legend().add("{}", figures); });
  files.emplace_back(".preview.html", page.text());
  return files;
}

}  // namespace gridkiln::report
