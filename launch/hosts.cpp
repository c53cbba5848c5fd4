#include "launch/hosts.h"

#include <fmt/core.h>

#include <algorithm>
#include <sstream>

#include "compiler/lower/front_end.h"
#include "runtime/base/error.h"
#include "runtime/base/number_text.h"
#include "runtime/base/text.h"

namespace gyre::launch {
namespace {

constexpr Word kMostThreads = 4096;

bool is_host_name(std::string_view name) {
  const auto is_allowed = [](unsigned char byte) {
    return std::isalnum(byte) != 0 ||
           std::string_view(".-_@").find(static_cast<char>(byte)) != std::string::npos;
  };
  return !name.starts_with('-') && std::ranges::all_of(name, is_allowed);
}

}  // namespace

std::vector<Host> read_hosts(const std::string& path) {
  constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";
  const std::string text = read_source_file(path).text;
  std::istringstream lines(text.substr(text.starts_with(kByteOrderMark) ? kByteOrderMark.size() : 0));
  std::vector<Host> hosts;
  size_t number = 0;
  for (std::string line; std::getline(lines, line);) {
    ++number;
    const auto refuse = [&](std::string_view expected, std::string_view found) {
      throw Error(fmt::format("{}:{}: error: expected {}, not {}; a line is HOST [THREADS]", path, number,
                              expected, quoted_excerpt(found)));
    };
    std::string name;
    std::string count;
    std::string surplus;
    std::istringstream(line.substr(0, line.find('#'))) >> name >> count >> surplus;
    if (name.empty()) continue;
    if (!is_host_name(name)) refuse("the name or IPv4 address of a host", name);
    const Word threads = parse_numeric(count, Kind::Unsigned).value_or(0);
    if (!count.empty() && (threads == 0 || threads > kMostThreads))
      refuse(fmt::format("a number of threads from 1 to {}", kMostThreads), count);
    if (!surplus.empty()) refuse("the end of the line", surplus);
    hosts.push_back({name, static_cast<int>(threads)});
  }
  if (hosts.empty()) throw Error(path + ": error: it lists no host; a line is HOST [THREADS]");
  return hosts;
}

}  // namespace gyre::launch
