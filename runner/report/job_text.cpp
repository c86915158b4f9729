#include <yaml-cpp/yaml.h>
#include <algorithm>

#include "runner/base/text/strings.hpp"
#include "runner/report/page.hpp"

namespace gridkiln::report {
namespace {

constexpr std::size_t kLineLength = 100;

void emit_word(YAML::Emitter& yaml, const std::string& text) {
  const auto is_plain = [](unsigned char c) {
    return std::isalnum(c) != 0 || c == '_' || c == '.' || c == '/' || c == '-';
  };
  yaml << (std::ranges::all_of(text, is_plain) ? YAML::Auto : YAML::DoubleQuoted) << text;
}

/// On one line. Gives up once that is `longest`.
void emit_flow(YAML::Emitter& yaml, const Json& value, std::size_t longest = std::string::npos) {
  if (value.is_string()) return emit_word(yaml, value);
  if (!value.is_structured())
    return void(yaml << (value.is_number_float() ? number_text(value.get<double>()) : value.dump()));
  yaml << YAML::Flow << (value.is_object() ? YAML::BeginMap : YAML::BeginSeq);
  for (auto part = value.begin(); part != value.end() && yaml.size() <= longest; ++part) {
    if (value.is_object()) emit_word(yaml, part.key());
    emit_flow(yaml, *part, longest);
  }
  yaml << (value.is_object() ? YAML::EndMap : YAML::EndSeq);
}

bool needs_a_block(const Json& value, std::size_t column) {
  if (value.is_array() && value.front().is_object()) return true;
  YAML::Emitter line;
  emit_flow(line, value, kLineLength);
  return column + line.size() > kLineLength;
}

void emit_block(YAML::Emitter& yaml, const Json& value, std::size_t indent, bool is_item = false) {
  yaml << (value.is_object() ? YAML::BeginMap : YAML::BeginSeq);
  if (is_item && value.is_object()) yaml << YAML::Newline;
  for (auto part = value.begin(); part != value.end(); ++part) {
    if (value.is_object()) emit_word(yaml, part.key());
    const std::size_t column = indent + 2 + (value.is_object() ? part.key().size() : 0);
    const bool is_block =
        part->is_structured() && !part->empty() && (indent == 0 || needs_a_block(*part, column));
    is_block ? emit_block(yaml, *part, indent + 2, value.is_array()) : emit_flow(yaml, *part);
  }
  yaml << (value.is_object() ? YAML::EndMap : YAML::EndSeq);
}

}  // namespace

std::string settings_text(const Json& job_json) {
  Json section = job_json;
  for (const char* key : {"version", "name", "output"}) section.erase(key);
  YAML::Emitter yaml;
  emit_block(yaml, section, 0);
  return restore_bytes(yaml.c_str()) + "\n";
}

}  // namespace gridkiln::report
