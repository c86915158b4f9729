#pragma once

#include <string>
#include <vector>

namespace gridkiln {

/// The files beside an image from which GIS programs take its place on the map: world files and GDAL's
/// .aux.xml. Asks for each by name, since a folder may hold 100,000.
std::vector<std::string> sidecars_of(const std::string& path);

}  // namespace gridkiln
