// Which files a path to Parquet or Arrow data stands for.
#pragma once

#include <string>
#include <vector>

namespace gyre::io {

/// In order: the files in a folder and below it, those that match a pattern, or the path itself. Of a folder
/// and a pattern, only files of those formats count, by their names or their start. Throws BadData.
std::vector<std::string> arrow_parts(const std::string& path);

/// Whether it is a file of those formats, or a folder or pattern that has some.
bool is_arrow_input(const std::string& path);

}  // namespace gyre::io
