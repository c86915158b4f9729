#include "runner/jobs/image/projection.hpp"

#include <cerrno>
#include <utility>

#include "kernels/filters/alpha.hpp"
#include "kernels/filters/transfer.hpp"
#include "runner/base/text/units.hpp"

namespace gridkiln {

ImageSpool::Ticket ImageSpool::put(filters::Image image) {
  if (!file_) file_.emplace(folder_, folder_ + "/planes");
  const ImageSize size = image.size();
  const std::uint64_t offset = end_;
  const Buffer<std::byte> samples = workspace_.allocate_host(size.pixels() * sizeof(float));
  for (filters::Plane& plane : image.planes) {
    filters::download(workspace_, {.planes = {std::exchange(plane, {})}}, SampleType::float32,
                      samples.data());
    file_->file().write_at(end_, as_bytes(samples.data(), samples.size()));
    end_ += samples.size();
  }
  return {std::move(image), size, offset};
}

filters::Plane ImageSpool::get_rows(const Ticket& ticket, int channel, int top, int height) const {
  const PixelFormat band{.size = {ticket.size.width, height}, .type = SampleType::float32};
  const std::uint64_t row = std::uint64_t{1} * channel * ticket.size.height + top;
  const File& file = file_.value().file();
  const Buffer<std::byte> samples = workspace_.allocate_host(band.bytes());
  if (file.read_at(ticket.offset + row * band.row_bytes(), samples.data(), samples.size()) != samples.size())
    throw FileError("read", file.label(), EIO);
  filters::Plane plane = workspace_.upload(band, samples.data()).planes[0];
  workspace_.stream().wait();
  return plane;
}

filters::Image ImageSpool::get(const Ticket& ticket) const {
  filters::Image image = ticket.shell;
  for (int channel = 0; channel < image.channels(); ++channel)
    image.planes[channel] = get_rows(ticket, channel, 0, ticket.size.height);
  return image;
}

void Projection::add(filters::Image image, filters::Hole hole, float weight) {
  using enum filters::Statistic;
  filters::Workspace& workspace = spool_.workspace();
  const bool mixes = statistic_ == mean || statistic_ == sum;
  image = (mixes ? filters::premultiplied : filters::straight)(workspace, std::move(image));
  if (!shape_) {
    shape_ = shape_of(image);
    shell_ = image;
    shell_.planes.clear();
    for (int channel = 0; statistic_ != median && channel < image.channels(); ++channel)
      folds_.emplace_back(workspace, image.size(), statistic_);
  }
  if (shape_of(image) != *shape_)
    throw filters::FilterError("one page is " + shape_text(*shape_) + ", and another " +
                               shape_text(shape_of(image)));
  for (std::size_t channel = 0; channel < folds_.size(); ++channel)
    folds_[channel].add(image.planes[channel], hole, weight);
  if (statistic_ == median) spooled_.emplace_back(spool_.put(std::move(image)), hole);
}

filters::Image Projection::result(filters::Hole hole, double zeros, const filters::Image* centre) const {
  constexpr std::size_t kLargestBand = 256 << 20;
  const filters::ImageShape& shape = shape_.value();
  filters::Image image = shell_;
  for (int channel = 0; channel < shape.channels; ++channel) {
    const filters::BandSource rows = [&](int plane, int top, int height) {
      return std::pair(spool_.get_rows(spooled_[plane].first, channel, top, height), spooled_[plane].second);
    };
    image.planes.push_back(
        statistic_ == filters::Statistic::median
            ? filters::median_of_planes(spool_.workspace(), shape.size, static_cast<int>(spooled_.size()),
                                        rows, hole, std::min(most_bytes_, kLargestBand))
            : folds_[channel].result(hole, zeros, centre != nullptr ? &centre->planes[channel] : nullptr));
  }
  return image;
}

std::string shape_text(const filters::ImageShape& shape) {
  return size_text(shape.size) + " with " + counted(shape.channels, "channel") +
         (shape.has_alpha ? ", one of them alpha" : "");
}

}  // namespace gridkiln
