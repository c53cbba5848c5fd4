#pragma once

#include <algorithm>
#include <cassert>
#include <chrono>
#include <cstring>
#include <iostream>
#include <map>
#include <memory>
#include <optional>
#include <sstream>
#include <stdexcept>
#include <unordered_map>
#include <utility>
#include <vector>

namespace souffle {

/// Fails the call with a message. Each of printf's conversions stands for the next value, as `<<` prints it.
template <class... Values>
[[noreturn]] void fatal(const char* format, const Values&... values) {
  std::ostringstream message;
  const auto copy_past_conversion = [&] {
    while (*format != '\0') {
      if (*format == '%' && *++format != '%') {
        format += std::strspn(format, "0123456789.+-# hljztL");
        if (*format != '\0') ++format;
        return;
      }
      message << *format++;
    }
  };
  ((copy_past_conversion(), message << values), ...);
  while (*format != '\0') copy_past_conversion();
  throw std::runtime_error(message.str());
}

}  // namespace souffle
