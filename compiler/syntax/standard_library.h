#pragma once

#include <map>
#include <string_view>

namespace gyre::syntax {

/// The text of each file of stdlib/, by the name that includes it: "std/graph.dl".
const std::map<std::string_view, std::string_view>& standard_library();

}  // namespace gyre::syntax
