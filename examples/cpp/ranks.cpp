// PageRank from C++:  cmake -B build && cmake --build build && build/ranks
#include <gyre/instance.h>

#include <iomanip>
#include <iostream>

#include "pagerank.h"

int main() {
  try {
    gyre::Instance web(pagerank_program());
    web.set_parameter("damping", "0.5");
    web.insert("edge", std::vector<std::string>{"home", "home", "docs", "blog"},
               std::vector<std::string>{"docs", "blog", "home", "home"});
    web.run();
    const auto [pages, scores] = web.read<std::string, double>("rank");
    for (size_t row = 0; row < pages.size(); ++row)
      std::cout << pages[row] << ' ' << std::setprecision(4) << scores[row] << '\n';
  } catch (const gyre::Failure& failure) {
    std::cerr << failure.what() << '\n';
    return 1;
  }
}
