#include "runner/cli/commands.hpp"
#include "runner/jobs/image/filters/filter_help.hpp"

namespace gridkiln {

ExitCode filters_command(const std::string& name) {
  std::string text;
  std::vector<std::string> names;
  for (const FilterHelp& filter : filter_reference()) {
    names.push_back(filter.name);
    if (!name.empty() && name != filter.name) continue;
    text += (text.empty() ? "" : "\n") + filter.name + "\n  " + filter.help +
            "\n  example: " + filter.example + "\n";
    for (const FilterHelp::Parameter& parameter : filter.parameters) {
      text += "    " + parameter.name + ": " + parameter.type + "; " + parameter.fallback + "\n      " +
              parameter.help + "\n";
    }
  }
  if (text.empty()) throw UsageError("unknown filter " + quote(name) + suggest(name, names));
  print(text);
  return ExitCode::done;
}

}  // namespace gridkiln
