#pragma once

#include <functional>
#include <string>
#include <vector>

namespace gyre {

/// What `function` gives for each of the items. It is called in their order.
template <class Items, class Function>
auto mapped(const Items& items, Function function) {
  std::vector<std::decay_t<decltype(std::invoke(function, *items.begin()))>> results;
  results.reserve(items.size());
  for (const auto& item : items) results.push_back(std::invoke(function, item));
  return results;
}

/// The text of each item, with the separator between them.
template <class Items, class Text = std::identity>
std::string joined(const Items& items, Text text = {}, std::string_view separator = ", ") {
  std::string list;
  for (std::string_view before; const auto& item : items) {
    list.append(before).append(std::invoke(text, item));
    before = separator;
  }
  return list;
}

}  // namespace gyre
