// The bytes are a line that names the format, and then every field in the order of its declaration.
#include "runtime/api/image.h"

#include <boost/mp11/algorithm.hpp>
#include <boost/pfr/core.hpp>

namespace gyre::api {
namespace {

constexpr std::string_view kFormat = GYRE_IMAGE_FORMAT;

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
void write(std::string& out, const T& value) {
  if constexpr (Scalar<T>) {
    out.append(reinterpret_cast<const char*>(&value), sizeof value);
  } else if constexpr (Optional<T>) {
    write(out, value.has_value());
    if (value) write(out, *value);
  } else if constexpr (Alternatives<T>) {
    write(out, value.index());
    std::visit([&](const auto& held) { write(out, held); }, value);
  } else if constexpr (Pair<T>) {
    write(out, value.first);
    write(out, value.second);
  } else if constexpr (Container<T>) {
    write(out, value.size());
    for (const auto& item : value) write(out, item);
  } else if constexpr (!std::is_same_v<T, decltype(Pipeline::function)>) {
    boost::pfr::for_each_field(value, [&](const auto& field) { write(out, field); });
  }
}

template <class T>
T read(std::string_view& in) {
  T value{};
  if constexpr (Scalar<T>) {
    in.remove_prefix(in.copy(reinterpret_cast<char*>(&value), sizeof value));
  } else if constexpr (Optional<T>) {
    if (read<bool>(in)) value = read<typename T::value_type>(in);
  } else if constexpr (Alternatives<T>) {
    boost::mp11::mp_with_index<std::variant_size_v<T>>(read<size_t>(in), [&](auto index) {
      value = read<std::variant_alternative_t<decltype(index)::value, T>>(in);
    });
  } else if constexpr (Pair<T>) {
    return T{read<std::remove_const_t<typename T::first_type>>(in), read<typename T::second_type>(in)};
  } else if constexpr (Container<T>) {
    for (auto count = read<size_t>(in); count > 0; --count)
      value.insert(value.end(), read<typename T::value_type>(in));
  } else if constexpr (!std::is_same_v<T, decltype(Pipeline::function)>) {
    boost::pfr::for_each_field(value, [&]<class Field>(Field& field) { field = read<Field>(in); });
  }
  return value;
}

}  // namespace

std::string serialize(const Image& image) {
  std::string bytes = std::string(kFormat) + '\n';
  write(bytes, image);
  return bytes;
}

Image deserialize(std::string_view bytes) {
  const std::string_view format = bytes.substr(0, bytes.find('\n'));
  if (format != kFormat) {
    throw VersionMismatch("error: the library was compiled by " + std::string(format) +
                          ", but its runtime is " + std::string(kFormat) + "; compile it again");
  }
  bytes.remove_prefix(format.size() + 1);
  return read<Image>(bytes);
}

}  // namespace gyre::api
