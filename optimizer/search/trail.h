#pragma once

#include <algorithm>
#include <memory>
#include <vector>

namespace gyre {

/// A list that only grows. Copies share the items that they have in common, so a copy takes constant time.
template <class Item>
class Trail {
 public:
  void push_back(Item item) { last_ = std::make_shared<const Link>(Link{std::move(item), std::move(last_)}); }

  [[nodiscard]] std::vector<Item> items() const {
    std::vector<Item> all;
    for (const Link* link = last_.get(); link != nullptr; link = link->before.get())
      all.push_back(link->item);
    std::ranges::reverse(all);
    return all;
  }

 private:
  struct Link {
    Item item;
    std::shared_ptr<const Link> before;
  };

  std::shared_ptr<const Link> last_;
};

}  // namespace gyre
