// A thin C++20 wrapper over gyre.h. It needs no library but the compiled one.
#pragma once

#include <gyre/gyre.h>

#include <array>
#include <memory>
#include <ranges>
#include <stdexcept>
#include <string>
#include <string_view>
#include <tuple>
#include <vector>

namespace gyre {

class Failure : public std::runtime_error {
 public:
  Failure(gyre_status code, const std::string& message) : std::runtime_error(message), status(code) {}
  gyre_status status;
};

/// A column's values are `int64_t`, `uint64_t`, `double`, or for symbols and records `std::string`. Members
/// throw Failure.
class Instance {
 public:
  explicit Instance(const gyre_program* program) : api_(program->api), handle_(nullptr, api_->destroy) {
    gyre_instance* created = nullptr;
    const gyre_status status = api_->create(program, GYRE_ABI_VERSION, &created);
    handle_.reset(created);
    check(status);
  }

  /// For the functions of gyre.h that have no member here, as in `call(&gyre_api::set_threads, 4)`.
  template <class Function, class... Arguments>
  void call(Function gyre_api::* function, Arguments... arguments) {
    check((api_->*function)(handle_.get(), arguments...));
  }

  [[nodiscard]] std::vector<gyre_relation> relations() const {
    std::vector<gyre_relation> all;
    while (const gyre_relation* next = api_->relation(handle_.get(), all.size())) all.push_back(*next);
    return all;
  }

  void set_parameter(const std::string& name, const std::string& value) {
    call(&gyre_api::set_parameter, name.c_str(), value.c_str());
  }

  /// Takes a vector, array or span for each column.
  template <std::ranges::contiguous_range... Columns>
  void insert(const std::string& relation, const Columns&... columns) {
    check_types<std::ranges::range_value_t<Columns>...>(relation);
    size_t rows = 1;
    ((rows = std::ranges::size(columns)), ...);
    if (((std::ranges::size(columns) != rows) || ...))
      throw Failure(GYRE_ERROR, "error: the columns of " + relation + " differ in length");
    const auto insert_views = [&](const auto&... views) {
      const std::array<const void*, sizeof...(Columns)> pointers{std::ranges::data(views)...};
      call(&gyre_api::insert, relation.c_str(), pointers.data(), pointers.size(), rows);
    };
    insert_views(view(columns)...);
  }

  void insert_file(const std::string& relation, const std::string& path,
                   const gyre_file_options& options = {}) {
    call(&gyre_api::insert_file, relation.c_str(), path.c_str(), &options);
  }

  void run() { call(&gyre_api::run); }
  /// Safe from any thread.
  void cancel() { api_->cancel(handle_.get()); }

  uint64_t size(const std::string& relation) {
    uint64_t rows = 0;
    call(&gyre_api::size, relation.c_str(), &rows);
    return rows;
  }

  /// A vector for each column.
  template <class... Values>
  std::tuple<std::vector<Values>...> read(const std::string& relation) {
    check_types<Values...>(relation);
    size_t rows = size(relation);
    const auto read_into = [&](auto... columns) {
      const std::array<void*, sizeof...(Values)> pointers{columns.data()...};
      call(&gyre_api::read, relation.c_str(), uint64_t{0}, pointers.data(), pointers.size(), rows, &rows);
      return std::tuple<std::vector<Values>...>{own(std::move(columns))...};
    };
    return read_into(std::vector<std::conditional_t<kIsText<Values>, gyre_text, Values>>(rows)...);
  }

 private:
  template <class Value>
  static constexpr bool kIsText = std::is_convertible_v<Value, std::string_view>;

  template <class Value>
  static constexpr bool holds(gyre_kind kind) {
    if (kind == GYRE_NUMBER) return std::is_same_v<Value, int64_t>;
    if (kind == GYRE_UNSIGNED) return std::is_same_v<Value, uint64_t>;
    return kind == GYRE_FLOAT ? std::is_same_v<Value, double> : kIsText<Value>;
  }

  /// The C interface sees only addresses. It reports a wrong name or number of columns itself.
  template <class... Values>
  void check_types(const std::string& name) const {
    for (const gyre_relation& relation : relations()) {
      if (relation.name != name || relation.arity != sizeof...(Values)) continue;
      const gyre_attribute* column = relation.columns;
      if (((holds<Values>(column->kind) && ++column) && ...)) return;
      throw Failure(GYRE_ERROR, "error: wrong C++ type for column " + std::string(column->name) + " of " +
                                    name + ", which has type " + column->type);
    }
  }

  template <class Column>
  static decltype(auto) view(const Column& column) {
    if constexpr (kIsText<std::ranges::range_value_t<Column>>) {
      std::vector<gyre_text> texts;
      texts.reserve(std::ranges::size(column));
      for (const std::string_view text : column) texts.push_back({text.data(), text.size()});
      return texts;
    } else {
      return column;
    }
  }

  template <class Value>
  static std::vector<Value> own(std::vector<Value> numbers) {
    return numbers;
  }
  static std::vector<std::string> own(const std::vector<gyre_text>& texts) {
    std::vector<std::string> strings;
    strings.reserve(texts.size());
    for (const gyre_text& text : texts) strings.emplace_back(text.data, text.size);
    return strings;
  }

  void check(gyre_status status) const {
    if (status != GYRE_OK) throw Failure(status, api_->error(handle_.get()));
  }

  const gyre_api* api_;
  std::unique_ptr<gyre_instance, void (*)(gyre_instance*)> handle_;
};

}  // namespace gyre
