#include "runner/jobs/image/gathering.hpp"

#include <algorithm>

#include "runner/base/files/digest.hpp"
#include "runner/base/files/paths.hpp"
#include "runner/base/system/log.hpp"
#include "runner/base/system/progress.hpp"
#include "runner/base/system/resources.hpp"
#include "runner/base/text/strings.hpp"
#include "runner/base/text/units.hpp"
#include "runner/jobs/image/kind.hpp"
#include "runner/jobs/image/stored_samples.hpp"
#include "runner/jobs/image/tables.hpp"
#include "runner/store/folder_state.hpp"

namespace gridkiln {
namespace {

filters::ImageShape shape_in_file(const std::string& path) {
  const PixelFormat format = ImageReader::open(path)->next_page().format;
  return {format.size, format.channels, format.colours, format.has_alpha};
}

void write_reduction(const std::string& job_name, std::span<const std::string> parts,
                     filters::Statistic statistic, Device device, const WriterSetup& setup) {
  filters::Workspace workspace(device, require_host_memory);
  ImageSpool spool(workspace, setup.scratch_folder);
  Projection projection(spool, statistic, free_host_memory() / 4);
  Progress progress({job_name + " (reducing)", 0, std::ssize(parts), "files", "file"});
  OutputPage output{};
  filters::Hole hole;
  for (const std::string& path : parts) {
    const std::unique_ptr<ImageReader> reader = ImageReader::open(path);
    const Page page = reader->next_page();
    std::set<std::string> losses;
    PageWork work(workspace, page, losses);
    work.read(*reader, nullptr);
    projection.add(work.image(), work.hole());
    if (&path == parts.data()) {
      output.format = page.format;
      output.metadata.colour.is_bands = page.metadata.colour.is_bands;
    }
    if (!hole.exists) hole = work.hole();
    workspace.settle();
    progress.add(1);
  }
  if (hole.exists) output.metadata.no_data = hole.value;
  const Buffer<std::byte> pixels =
      download_stored(workspace, conform(workspace, projection.result(hole), output.format), output.format);
  const std::unique_ptr<ImageWriter> writer = ImageWriter::create(setup);
  writer->add_page(output, pixels.data());
  writer->finish();
}

}  // namespace

std::vector<std::string> gathered_files(const ImageSettings& settings) {
  std::vector<std::string> names;
  for (const Measure* measure : settings.steps<Measure>()) names.push_back(measure->table());
  if (settings.reduce) names.push_back(settings.reduce->file);
  return names;
}

bool has_part(const Record& record) {
  return !record.outputs.empty() && parent_of(record.outputs.back().path) == kWorkFolder;
}

std::vector<std::string> reduced_items(const FolderView& view) {
  std::set<std::string> items;
  const auto take = [&](const Record& record) {
    if (is_gathered(record)) items.insert(record.item);
  };
  if (view.manifest) {
    std::ranges::for_each(view.manifest->records, take);
  } else {
    view.for_each_record(take);
  }
  return {items.begin(), items.end()};
}

std::vector<report::TableSummary> Gatherer::write_tables(std::span<const Record> records) {
  std::vector<report::TableSummary> summaries;
  for (const Measure* measure : settings_.steps<Measure>()) {
    std::vector<RowFile> parts;
    for (const Record& record : records) {
      if (is_gathered(record))
        parts.push_back({record.item, claim_.folder().path(output_name(measure->rows(), record.item))});
    }
    PendingFile table = claim_.folder().create(measure->table());
    summaries.push_back(merge_tables(parts, table.file()));
    summaries.back().name = measure->name;
    publish(measure->table(), std::move(table));
  }
  return summaries;
}

std::vector<std::string> Gatherer::parts_of_one_shape(std::span<Record> records) const {
  const auto part_of = [&](const Record& record) { return claim_.folder().path(record.outputs.back().path); };
  std::vector<std::pair<Record*, std::string>> shapes;
  std::map<std::string, int> counts;
  std::string common;
  for (Record& record : records) {
    if (!is_gathered(record)) continue;
    const std::string& shape =
        shapes.emplace_back(&record, shape_text(shape_in_file(part_of(record)))).second;
    if (const int count = ++counts[shape]; count > counts[common]) common = shape;
  }
  std::vector<std::string> parts;
  for (const auto& [record, shape] : shapes) {
    if (shape == common) {
      parts.push_back(part_of(*record));
      continue;
    }
    record->error = fmt::format("reduce: its result is {}, and the others are {}", shape, common);
    log::error("{}: {}: {}", job_.name, display_path(record->input.path), record->error);
  }
  return parts;
}

void Gatherer::reduce(std::span<Record> records, Device device) {
  const Reduce& wanted = settings_.reduce.value();
  const std::vector<std::string> parts = parts_of_one_shape(records);
  const std::string path = claim_.folder().path(wanted.file);
  const bool is_there = owned_files(claim_.view()).contains(wanted.file) && exists(path);
  if (parts.empty()) {
    if (!is_there) return warn_of_reduction("is not written, since there are no files to make it of");
    // Failures may be passing ones, and an empty folder may be a disk that is not mounted.
    outputs.push_back({wanted.file, sha256_of_file(path)});
    return warn_of_reduction(std::string("is still that of an earlier run, since ") +
                             (records.empty() ? "no input is left" : "every file has failed"));
  }
  if (is_there) warn_of_lost_files(records, parts.size());
  PendingFile file = claim_.folder().create(wanted.file);
  const WriterSetup setup{file.file(), {format_named("tiff")}, 1, claim_.folder().work_path()};
  try {
    write_reduction(job_.name, parts, wanted.statistic, device, setup);
  } catch (const filters::TooLargeForTextures& error) {
    log::info("{}: reducing on the CPU, since {}", job_.name, error.what());
    write_reduction(job_.name, parts, wanted.statistic, Device{}, setup);
  }
  publish(wanted.file, std::move(file));
}

void Gatherer::keep_reduction(const FileDigest& listed) {
  outputs.push_back(listed);
  for (const Record& record : claim_.view().manifest.value().records) {
    if (!record.item.empty()) continue;
    std::ranges::copy_if(record.warnings, std::back_inserter(warnings),
                         [&](const std::string& text) { return text.starts_with(listed.path + " is "); });
  }
}

void Gatherer::warn_of_lost_files(std::span<const Record> records, std::size_t parts) {
  std::vector<std::string> lost = reduced_items(claim_.view());
  const std::string change = "is replaced by one of " + counted(parts, "file");
  if (lost.empty()) return warn_of_reduction(change + "; the earlier one may have been of others");
  std::erase_if(lost, [&](const std::string& item) {
    const auto found = std::ranges::lower_bound(records, item, {}, &Record::item);
    return found != records.end() && found->item == item && is_gathered(*found);
  });
  if (!lost.empty())
    warn_of_reduction(change + ", without those that are gone or have failed: " + first_few(lost));
}

void Gatherer::warn_of_reduction(const std::string& text) {
  log::warn("{}: {}", job_.name, warnings.emplace_back(settings_.reduce.value().file + " " + text));
}

void Gatherer::publish(const std::string& name, PendingFile file) {
  const FileDigest output{name, sha256(file.file())};
  const std::string path = claim_.folder().path(name);
  if (exists(path) && !owned_files(claim_.view()).contains(name) && !has_digest(path, output.sha256))
    throw std::runtime_error(in_the_way(job_.output, name));
  claim_.folder().publish({.outputs = {output}}, {&file, 1});
  outputs.push_back(output);
}

}  // namespace gridkiln
