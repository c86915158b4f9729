#pragma once

// What a folder's records say of the files that are in it now.
#include <set>

#include "runner/base/files/digest.hpp"
#include "runner/base/files/file_stamp.hpp"
#include "runner/store/output_folder.hpp"

namespace gridkiln {

/// The files that gridkiln may replace in a folder.
std::set<std::string> owned_files(const FolderView& view);

bool outputs_are_intact(const std::string& folder, const Record& record, Trust trust = Trust::contents,
                        const StopCheck& check_stop = nullptr);

/// Gives the outputs the stamps that their files have now.
void stamp_outputs(const std::string& folder, Record& record);

/// Whether the manifest says done, and every file that it lists is intact.
bool is_finished(const std::string& folder, const FolderView& view, Trust trust);

/// The same, whatever has become of the report.
bool is_finished_but_for_report(const std::string& folder, const FolderView& view, Trust trust);

/// True too if the manifest lists none.
bool has_intact_report(const std::string& folder, const Manifest& manifest);

}  // namespace gridkiln
