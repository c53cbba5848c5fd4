// Plain data as bytes: every field in the order of its declaration, without pointers. Only a build with the
// same declarations can read them, and it must know that they are whole.
#pragma once

#include <boost/mp11/algorithm.hpp>
#include <boost/pfr/core.hpp>
#include <string>
#include <variant>

namespace gyre::api {

template <class T>
concept Scalar = std::is_arithmetic_v<T> || std::is_enum_v<T>;
template <class T>
concept Optional = requires(T optional) { optional.has_value(); };
template <class T>
concept Alternatives = requires { std::variant_size<T>::value; };
template <class T>
concept Pair = requires { typename T::first_type; };
template <class T>
concept Container = requires(T container) { container.clear(); };

template <class T>
void to_bytes(std::string& out, const T& value) {
  if constexpr (Scalar<T>) {
    out.append(reinterpret_cast<const char*>(&value), sizeof value);
  } else if constexpr (Optional<T>) {
    to_bytes(out, value.has_value());
    if (value) to_bytes(out, *value);
  } else if constexpr (Alternatives<T>) {
    to_bytes(out, value.index());
    std::visit([&](const auto& held) { to_bytes(out, held); }, value);
  } else if constexpr (Pair<T>) {
    to_bytes(out, value.first);
    to_bytes(out, value.second);
  } else if constexpr (Container<T>) {
    to_bytes(out, value.size());
    for (const auto& item : value) to_bytes(out, item);
  } else if constexpr (!std::is_pointer_v<T>) {
    boost::pfr::for_each_field(value, [&](const auto& field) { to_bytes(out, field); });
  }
}

template <class T>
T from_bytes(std::string_view& in) {
  T value{};
  if constexpr (Scalar<T>) {
    in.remove_prefix(in.copy(reinterpret_cast<char*>(&value), sizeof value));
  } else if constexpr (Optional<T>) {
    if (from_bytes<bool>(in)) value = from_bytes<typename T::value_type>(in);
  } else if constexpr (Alternatives<T>) {
    boost::mp11::mp_with_index<std::variant_size_v<T>>(from_bytes<size_t>(in), [&](auto index) {
      value = from_bytes<std::variant_alternative_t<decltype(index)::value, T>>(in);
    });
  } else if constexpr (Pair<T>) {
    return T{from_bytes<std::remove_const_t<typename T::first_type>>(in),
             from_bytes<typename T::second_type>(in)};
  } else if constexpr (Container<T>) {
    for (auto count = from_bytes<size_t>(in); count > 0; --count)
      value.insert(value.end(), from_bytes<typename T::value_type>(in));
  } else if constexpr (!std::is_pointer_v<T>) {
    boost::pfr::for_each_field(value, [&]<class Field>(Field& field) { field = from_bytes<Field>(in); });
  }
  return value;
}

}  // namespace gyre::api
