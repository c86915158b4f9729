#pragma once

#include <map>
#include <set>

#include "kernels/codec/gpu_jpeg.hpp"
#include "kernels/objects/measure.hpp"
#include "runner/formats/image/image_writer.hpp"
#include "runner/formats/image/stacks.hpp"
#include "runner/jobs/image/filters/stage.hpp"
#include "runner/jobs/image/jpeg_group.hpp"
#include "runner/jobs/image/output_page.hpp"
#include "runner/jobs/image/projection.hpp"
#include "runner/jobs/image/rounding.hpp"
#include "runner/jobs/image/streaming/streamed_image.hpp"
#include "runner/report/picture.hpp"

namespace gridkiln {

/// An image that a later step reads beside its own.
struct KeptImage {
  filters::Image image;
  filters::Hole hole = {};
  objects::SampleScale stored = {};
};

/// Waits.
KeptImage upload_still(filters::Workspace& workspace, const Raster& still);

/// One page on its way through a chain. It goes to the device only when a filter or a conversion needs it.
class PageWork {
 public:
  /// Is shown upright pixels while they are on the host. May be null.
  using Observer = std::function<void(const report::PixelView&)>;

  /// Saving adds a sentence to `losses` for each thing that the output cannot hold.
  PageWork(filters::Workspace& workspace, Page page, std::set<std::string>& losses)
      : workspace_(workspace),
        page_(std::move(page)),
        format_(page_.format),
        placement_(page_.placement),
        losses_(losses) {}

  /// The samples as they are read and saved, and the planes of a chain that keeps the size.
  static std::uint64_t bytes_for(const PixelFormat& format);

  /// One of these three comes first. Each turns the pixels upright. The second is for a JPEG: one of those
  /// decoded `ahead`, or with nvJPEG, or else the exact codec. It is false if that declines. After the third,
  /// the page takes only the steps that `whole_page_step` lets pass.
  void read(ImageReader& reader, const Observer& observe);
  bool read_on_gpu(GpuJpeg* nvjpeg, const JpegGroup& ahead);
  void stream(Streamer& streamer, const LazyPixels& stored);
  [[nodiscard]] bool is_streamed() const { return streamed_.has_value(); }

  /// An ImageError names the stage that refuses the page.
  void apply(std::span<const Stage* const> stages, StageContext& context);

  [[nodiscard]] const Page& source() const { return page_; }
  [[nodiscard]] const Metadata& metadata() const { return page_.metadata; }
  [[nodiscard]] const ChainEffect& effect() const { return chain_; }
  [[nodiscard]] filters::ImageShape shape();
  [[nodiscard]] filters::Placement placement();
  /// Of the image, or of one that is kept. It should be small.
  filters::Image part(Rect box, const std::string& kept_name = "");
  /// These three are not for a streamed page.
  filters::Image& image();
  filters::Hole hole();
  KeptImage current();

  /// What the report draws outlines over. Once kept, it is renewed by each step that moves or projects.
  static constexpr const char* kBackdrop = ".backdrop";
  void keep(const std::string& name);
  /// Whatever takes a kept image's name throws FilterError if the page has been projected since.
  [[nodiscard]] filters::ImageShape kept_shape(const std::string& name) const;
  [[nodiscard]] objects::SampleScale stored_scale(const std::string& name) const;
  /// Of a kept image of the same size, under the labels if there are any.
  objects::Measures measure(const std::string& name, objects::SampleScale scale);

  void combine(const KeptImage& other, filters::Operation operation);
  void combine(const LazyKept& other, filters::Operation operation);
  void combine_with_kept(const std::string& name, filters::Operation operation);

  /// For the steps that are no stages. `as` tells what they make of the samples.
  void become(filters::Image result, const Stage& as);
  void become_projection(filters::Image result, filters::Statistic statistic);
  /// Takes from `first` what it says of the whole stack.
  void describe_stack(Metadata first, const StackCut& cut);

  /// Between these two, it holds no pixels. The first ticket is for the image itself.
  std::vector<ImageSpool::Ticket> put_away(ImageSpool& spool);
  void take_back(const ImageSpool& spool, std::span<const ImageSpool::Ticket> tickets);

  /// A streamed page has not been decoded yet, and may prove damaged.
  void require_readable() const;

  /// Each saves the image as it is now. False, with nothing written, if the codec declines.
  void save(ImageWriter& writer, const SaveOptions& options, const Observer& observe);
  bool save_on_gpu(GpuJpeg* nvjpeg, const WriterSetup& setup);

 private:
  std::optional<Buffer<std::byte>> decode_on_gpu(GpuJpeg* nvjpeg);
  void read_ids(ImageReader& reader);
  void note_upright();
  void note_combined(filters::Operation operation);
  [[nodiscard]] bool is_on_host_as(const PixelFormat& format) const {
    return (pixels_.size() > 0 || streamed_) && !chain_.is_filtered && format == format_;
  }
  [[nodiscard]] const KeptImage& kept(const std::string& name) const;
  [[nodiscard]] objects::SampleScale stored_scale() const;
  void make_labels(const Stage& stage, StageContext& context);
  void forget_ids();
  [[nodiscard]] bool gains_from_tiles() const;
  void apply_by_tiles(std::span<const Stage* const> stages);
  void apply_one(const Stage& given_stage, StageContext& context);
  void apply_whole(const Stage& stage, StageContext& context);
  void move_wide_samples(const Stage& stage, StageContext& context);
  [[nodiscard]] bool must_move_stored(const Stage& stage) const;
  [[nodiscard]] std::optional<float> no_data() const;
  Buffer<std::byte> stored(filters::Workspace& workspace, const filters::Image& part,
                           const PixelFormat& format, Rounding& rounding) const;
  Losses save_whole(ImageWriter& writer, OutputPage& page, const SaveOptions& options, Rounding& rounding,
                    const Observer& observe);
  Losses save_streamed(ImageWriter& writer, const OutputPage& page, Rounding& rounding,
                       const Observer& observe);
  OutputPage output_page(const SaveOptions& options);

  filters::Workspace& workspace_;
  Page page_;
  PixelFormat format_;  // of `pixels_`
  filters::Placement placement_;
  std::set<std::string>& losses_;
  Buffer<std::byte> pixels_;  // on the host; none if they were decoded on the GPU
  std::optional<filters::Image> image_;
  std::vector<filters::Plane> id_pieces_;  // of the page's `id_channels`; only moves change them
  std::map<std::string, KeptImage> kept_;
  std::optional<StreamedImage> streamed_;  // in place of those four
  ChainEffect chain_;  // once it `is_filtered`, `image_` is no longer the same as `pixels_`
};

}  // namespace gridkiln
