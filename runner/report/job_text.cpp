#include "runner/report/job_text.hpp"

#include <algorithm>
#include <cctype>

#include "runner/base/text/json.hpp"
#include "runner/base/text/json_tree.hpp"

namespace gridkiln::report {
namespace {

constexpr std::size_t kLineLength = 100;

std::string word_or_quoted(const std::string& text) {
  const auto is_plain = [](unsigned char c) {
    return std::isalnum(c) != 0 || c == '_' || c == '.' || c == '/' || c == '-';
  };
  const bool is_word = !text.empty() && std::ranges::all_of(text, is_plain);
  return is_word ? text : restore_bytes(Json(text).dump());
}

/// Gives up once the text is too long for a line.
std::string on_one_line(const Json& value) {
  if (value.is_string()) return word_or_quoted(value);
  if (value.is_number_float()) return number_text(value.get<double>());
  if (!value.is_structured()) return value.dump();
  std::string text;
  for (auto part = value.begin(); part != value.end() && text.size() <= kLineLength; ++part) {
    text += part == value.begin() ? "" : ", ";
    text += (value.is_object() ? word_or_quoted(part.key()) + ": " : "") + on_one_line(*part);
  }
  return value.is_object() ? "{" + text + "}" : "[" + text + "]";
}

void add_block(const Json& value, std::size_t indent, std::string& text) {
  for (auto part = value.begin(); part != value.end(); ++part) {
    const std::string start =
        std::string(indent, ' ') + (value.is_object() ? word_or_quoted(part.key()) + ":" : "-");
    const std::string line = start + " " + on_one_line(*part);
    const bool is_list_of_maps = part->is_array() && !part->empty() && part->front().is_object();
    if (part->is_structured() && !part->empty() &&
        (indent == 0 || is_list_of_maps || line.size() > kLineLength)) {
      text += start + "\n";
      add_block(*part, indent + 2, text);
    } else {
      text += line + "\n";
    }
  }
}

/// With the job's kind as its only key.
Json section_of(const std::string& job_json) {
  Json job = parse_json(job_json).value();
  for (const char* key : {"version", "name", "output"}) job.erase(key);
  return job;
}

}  // namespace

std::string settings_text(const std::string& job_json) {
  std::string text;
  add_block(section_of(job_json), 0, text);
  return text;
}

}  // namespace gridkiln::report
