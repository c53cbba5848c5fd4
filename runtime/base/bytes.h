// Plain data as bytes: every field in the order of its declaration, without pointers. Only a build with the
// same declarations, on the same kind of machine, can read them.
#pragma once

#include <boost/mp11/algorithm.hpp>
#include <boost/pfr/core.hpp>
#include <span>
#include <stdexcept>
#include <string>
#include <variant>

namespace gyre {

template <class T>
concept Scalar = std::is_arithmetic_v<T> || std::is_enum_v<T>;
template <class T>
concept Scalars = std::ranges::contiguous_range<T> && Scalar<std::ranges::range_value_t<T>>;
template <class T>
concept Optional = requires(T optional) { optional.has_value(); };
template <class T>
concept Alternatives = requires { std::variant_size<T>::value; };
template <class T>
concept Pair = requires { typename T::first_type; };

template <class T>
void put(std::string& out, const T& value) {
  if constexpr (Scalar<T>) {
    out.append(reinterpret_cast<const char*>(&value), sizeof value);
  } else if constexpr (Scalars<T>) {
    put(out, value.size());
    out.append(reinterpret_cast<const char*>(value.data()), std::span(value).size_bytes());
  } else if constexpr (Optional<T>) {
    put(out, value.has_value());
    if (value) put(out, *value);
  } else if constexpr (Alternatives<T>) {
    put(out, value.index());
    std::visit([&](const auto& held) { put(out, held); }, value);
  } else if constexpr (Pair<T>) {
    put(out, value.first);
    put(out, value.second);
  } else if constexpr (std::ranges::range<T>) {
    put(out, value.size());
    for (const auto& item : value) put(out, item);
  } else if constexpr (!std::is_pointer_v<T>) {
    boost::pfr::for_each_field(value, [&](const auto& field) { put(out, field); });
  }
}

/// Moves so many bytes from the front of `in`.
inline void take_bytes(std::string_view& in, void* to, size_t count) {
  if (count > in.size()) throw std::logic_error("a parcel is shorter than its contents");
  in.remove_prefix(in.copy(static_cast<char*>(to), count));
}

/// Reads back what was put, from the front of `in`.
template <class T>
T take(std::string_view& in) {
  T value{};
  if constexpr (Scalar<T>) {
    take_bytes(in, &value, sizeof value);
  } else if constexpr (Scalars<T>) {
    value.resize(take<size_t>(in));
    take_bytes(in, value.data(), std::span(value).size_bytes());
  } else if constexpr (Optional<T>) {
    if (take<bool>(in)) value = take<typename T::value_type>(in);
  } else if constexpr (Alternatives<T>) {
    boost::mp11::mp_with_index<std::variant_size_v<T>>(take<size_t>(in), [&](auto index) {
      value = take<std::variant_alternative_t<decltype(index)::value, T>>(in);
    });
  } else if constexpr (Pair<T>) {
    return T{take<std::remove_const_t<typename T::first_type>>(in), take<typename T::second_type>(in)};
  } else if constexpr (std::ranges::range<T>) {
    for (auto count = take<size_t>(in); count > 0; --count)
      value.insert(value.end(), take<typename T::value_type>(in));
  } else if constexpr (!std::is_pointer_v<T>) {
    boost::pfr::for_each_field(value, [&]<class Field>(Field& field) { field = take<Field>(in); });
  }
  return value;
}

}  // namespace gyre
