#include "runner/jobs/image/page/preview.hpp"

#include <algorithm>

#include "runner/base/text/units.hpp"
#include "runner/report/page.hpp"

namespace gridkiln::report {
namespace {

constexpr std::size_t kFewFailures = 10;
constexpr std::size_t kFewWarnings = 10;
constexpr std::size_t kMostFailures = 200;
constexpr std::size_t kLongestError = 1000;

Html figure(const char* stage, const std::string& item, const Preview& preview) {
  Html html;
  html.add("<figure>");
  if (!preview.picture.uri.empty()) html.add("{}", image_element(preview.picture, item + ", " + stage));
  return html.add("<figcaption><b>{}</b> {}</figcaption></figure>", stage, preview.caption);
}

Html sheet(std::span<const BeforeAndAfter> samples, std::size_t filtered) {
  Html html;
  if (samples.size() < filtered)
    html.add(R"(<p class="note">Showing {} of {}.</p>)", samples.size(), counted(filtered, "file"));
  for (const BeforeAndAfter& sample : samples) {
    html.add("<h3>{}</h3><div class=\"row pair\">{}{}{}</div>\n", sample.item,
             figure("before", sample.item, sample.before), figure("after", sample.item, sample.after),
             sample.outlines.caption.empty() ? Html() : figure("outlines", sample.item, sample.outlines));
  }
  return html;
}

Html failure_table(std::span<const Record> records, std::size_t failed) {
  Html html = first_few_note(kMostFailures, failed, "failure", kManifestFile);
  html.add("<table><thead><tr><th>file</th><th>error</th></tr></thead>\n");
  std::size_t rows = 0;
  for (const Record& record : records) {
    if (record.error.empty() || ++rows > kMostFailures) continue;
    html.add("<tr><td class=\"text\">{}</td><td class=\"text\">{}</td></tr>\n", record.item,
             clipped(record.error, kLongestError));
  }
  return html.add("</table>");
}

}  // namespace

std::string batch_page(const std::string& name, const Json& job_json, std::size_t inputs,
                       std::span<const Record> records, std::span<const BeforeAndAfter> samples,
                       std::span<const TableSummary> tables) {
  const std::size_t failed =
      std::ranges::count_if(records, [](const Record& record) { return !record.error.empty(); });
  const std::size_t files =
      std::ranges::count_if(records, [](const Record& record) { return !record.item.empty(); });
  const std::size_t filtered = inputs - failed;
  Report page{.title = name, .has_failures = failed > 0};
  page.summary = inputs == 0 ? "There were no files to filter." : counted(filtered, "file") + " filtered";
  if (inputs > 0) page.summary += failed > 0 ? ", " + counted(failed, "file") + " failed." : ".";
  if (files > inputs)
    page.summary += " The outputs of " + counted(files - inputs, "vanished input") + " are kept.";
  // A few failures or warnings must not be overlooked, and many must not bury the pictures.
  const auto add_failures = [&] {
    page.add_section("Failures", [&] { return failure_table(records, failed); });
  };
  if (failed > 0 && failed <= kFewFailures) add_failures();
  const WarningList warnings(records);
  if (warnings.size() <= kFewWarnings) page.add_warnings(warnings);
  if (!samples.empty()) {
    page.icon = samples[0].after.icon;
    page.add_section("Before and after", [&] { return sheet(samples, files - failed); });
  }
  for (const TableSummary& table : tables)
    page.add_section(table.name + ".csv", [&] { return object_section(table); });
  if (failed > kFewFailures) add_failures();
  if (warnings.size() > kFewWarnings) page.add_warnings(warnings);
  page.add_settings("Settings", job_json);
  return page.text();
}

}  // namespace gridkiln::report
