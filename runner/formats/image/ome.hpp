#pragma once

// For the XML of an OME description, whose names may have any prefix.
#include <pugixml.hpp>
#include <sstream>
#include <string>

namespace gridkiln::ome_xml {

inline pugi::xpath_node_set named(const pugi::xml_node& top, const std::string& name) {
  return top.select_nodes((".//*[local-name()='" + name + "']").c_str());
}

inline void set(pugi::xml_node node, const char* name, const std::string& value) {
  (node.attribute(name).empty() ? node.append_attribute(name) : node.attribute(name)) = value.c_str();
}

inline std::string text_of(const pugi::xml_document& ome) {
  std::ostringstream text;
  ome.save(text, "", pugi::format_raw | pugi::format_no_declaration);
  return text.str();
}

}  // namespace gridkiln::ome_xml
