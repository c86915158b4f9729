#include "runner/report/page.hpp"

#include "runner/base/system/log.hpp"
#include "runner/base/version.hpp"

namespace gridkiln::report {
namespace {

constexpr std::size_t kLongestSettings = 20'000;

constexpr char kStyle[] = R"(
body{font:15px/1.45 system-ui,sans-serif;color:#1c2128;background:#fff;max-width:1040px;margin:0 auto;padding:24px}
h1{font-size:26px;margin:0}h2{font-size:18px;margin:28px 0 10px;border-bottom:1px solid #d8dee4}
h3{font-size:15px;margin:18px 0 6px}h1,h3,p,li,pre,.text{overflow-wrap:anywhere}p{margin:6px 0}
.note,figcaption,footer{color:#59636e;font-size:13px}footer{margin-top:28px}.failed{color:#b42318}
figure{margin:0}svg{display:block;max-width:100%;height:auto;font-size:12px}svg text{fill:#1c2128}
.rule{fill:none;stroke:#59636e}.grid{stroke:#e6eaef}.curve{fill:none;stroke-width:1.5;stroke-linejoin:round}
.isotherm{fill:none;stroke-opacity:.75}.legend .swatch{height:12px;outline:1px solid #59636e}
svg .probe{fill:#fff;stroke:#000;stroke-width:3;font-weight:600;paint-order:stroke;stroke-linejoin:round}
img{display:block;outline:1px solid #d8dee4}img[src^="data:image/png"],.cells{image-rendering:pixelated}
.row{display:flex;flex-wrap:wrap;gap:8px}figcaption{margin-top:3px}
.pair figure{width:min-content;min-width:280px;margin-right:12px}
.legend{list-style:none;padding:0;margin:0 0 16px;gap:2px 18px;font-size:13px}
.legend i{display:inline-block;width:18px;height:3px;margin-right:6px;vertical-align:middle}
table{border-collapse:collapse;font-variant-numeric:tabular-nums}
th,td{padding:4px 16px 4px 0;text-align:left;border-bottom:1px solid #e6eaef}
thead th{position:sticky;top:0;background:#fff;vertical-align:bottom;font-size:13px}
.results{gap:12px 36px;align-items:start}.results th{position:static}
.number{text-align:right}td.text{min-width:4em}td.failed{min-width:18em}
pre{background:#f6f8fa;padding:12px;margin:0;font-size:13px;white-space:pre-wrap}
)";

}  // namespace

void Report::add_section(const std::string& heading, const std::function<Html()>& make) {
  Html content;
  try {
    content = make();
  } catch (const std::exception& error) {
    log::warn("{}: the report lacks its section \"{}\": {}", title, heading, error.what());
    content.add(R"(<p class="note">This cannot be shown: {}</p>)", error.what());
  }
  if (!content.empty()) body.add("<h2>{}</h2>\n{}\n", heading, content);
}

void Report::add_warnings(const WarningList& warnings) {
  add_section("Warnings", [&] { return warnings.html(); });
}

void Report::add_settings(const std::string& heading, const Json& job_json) {
  add_section(heading, [&] {
    const std::string settings = settings_text(job_json);
    Html content;
    content.add("<pre>{}</pre>", clipped(settings, kLongestSettings));
    if (settings.size() > kLongestSettings)
      content.add(R"(<p class="note">The rest is in manifest.json.</p>)");
    return content;
  });
}

std::string Report::text() const {
  Html page = signature(kind);
  page.add(R"(<html lang="en"><head><meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; img-src data:; style-src 'unsafe-inline'">
<meta name="viewport" content="width=device-width">
)");
  page.add("{}<title>{}</title>\n<style>", icon_link(icon), title)
      .add(kStyle)
      .add("</style></head>\n<body><h1>{}</h1>\n", title);
  page.add("<p class=\"{}\">{}</p>\n", has_failures ? "failed" : "done", summary);
  page.add("{}<footer>Made by gridkiln {}.</footer></body></html>\n", body, kVersion);
  return page.text();
}

void log_cost(const std::string& name, double seconds) {
  log::debug("{}: the report took {:f} s", name, seconds);
}

}  // namespace gridkiln::report
