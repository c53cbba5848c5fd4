// A thin C++20 wrapper over gyre.h. It needs no library but the compiled one.
#pragma once

#include <gyre/gyre.h>

#include <array>
#include <memory>
#include <optional>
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

/// A column's values are `int64_t`, `uint64_t`, `double`, or for symbols and records `std::string`; in an
/// optional column, a `std::optional` of that. Members throw Failure.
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

  /// These two take a vector, array or span for each column.
  template <std::ranges::contiguous_range... Columns>
  void insert(const std::string& relation, const Columns&... columns) {
    change(&gyre_api::insert, relation, columns...);
  }
  template <std::ranges::contiguous_range... Columns>
  void remove(const std::string& relation, const Columns&... columns) {
    change(&gyre_api::remove, relation, columns...);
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

  /// These three give a vector for each column.
  template <class... Values>
  std::tuple<std::vector<Values>...> read(const std::string& relation) {
    return copy<Values...>(&gyre_api::read, relation, size(relation));
  }
  /// From the run before last to the last.
  template <class... Values>
  std::tuple<std::vector<Values>...> added(const std::string& relation) {
    return copy<Values...>(&gyre_api::read_change, relation, change_size(relation, GYRE_ADDED), GYRE_ADDED);
  }
  template <class... Values>
  std::tuple<std::vector<Values>...> removed(const std::string& relation) {
    return copy<Values...>(&gyre_api::read_change, relation, change_size(relation, GYRE_REMOVED),
                           GYRE_REMOVED);
  }

 private:
  /// How a value lies in a column of the C interface.
  template <class Value>
  struct Cell {
    static constexpr bool kIsText = std::is_convertible_v<Value, std::string_view>;
    using Raw = std::conditional_t<kIsText, gyre_text, Value>;

    static constexpr bool fits(gyre_kind kind, bool optional) {
      if (optional) return false;
      if (kind == GYRE_NUMBER) return std::is_same_v<Value, int64_t>;
      if (kind == GYRE_UNSIGNED) return std::is_same_v<Value, uint64_t>;
      return kind == GYRE_FLOAT ? std::is_same_v<Value, double> : kIsText;
    }
    static gyre_text raw(std::string_view text) { return {text.empty() ? "" : text.data(), text.size()}; }
    static Value own(Raw value) {
      if constexpr (kIsText) {
        return Value(value.data, value.size);
      } else {
        return value;
      }
    }
  };

  template <class Value>
  struct Cell<std::optional<Value>> {
    using Present = Cell<Value>;
    using Raw = std::conditional_t<Present::kIsText, gyre_text, const Value*>;

    static constexpr bool fits(gyre_kind kind, bool optional) {
      return optional && Present::fits(kind, false);
    }
    static Raw raw(const std::optional<Value>& value) {
      if constexpr (Present::kIsText) {
        return value ? Present::raw(*value) : Raw();
      } else {
        return value ? &*value : nullptr;
      }
    }
    static std::optional<Value> own(Raw value) {
      if constexpr (Present::kIsText) {
        return value.data != nullptr ? std::optional(Present::own(value)) : std::nullopt;
      } else {
        return value != nullptr ? std::optional(*value) : std::nullopt;
      }
    }
  };

  template <class Function, class... Columns>
  void change(Function function, const std::string& relation, const Columns&... columns) {
    check_types<std::ranges::range_value_t<Columns>...>(relation);
    size_t rows = 1;
    ((rows = std::ranges::size(columns)), ...);
    if (((std::ranges::size(columns) != rows) || ...))
      throw Failure(GYRE_ERROR, "error: the columns of " + relation + " differ in length");
    const auto pass_views = [&](const auto&... views) {
      const std::array<const void*, sizeof...(Columns)> pointers{std::ranges::data(views)...};
      call(function, relation.c_str(), pointers.data(), pointers.size(), rows);
    };
    pass_views(view(columns)...);
  }

  uint64_t change_size(const std::string& relation, gyre_side side) {
    uint64_t rows = 0;
    call(&gyre_api::change_size, relation.c_str(), side, &rows);
    return rows;
  }

  template <class... Values, class Function, class... Side>
  std::tuple<std::vector<Values>...> copy(Function function, const std::string& relation, size_t rows,
                                          Side... side) {
    check_types<Values...>(relation);
    const auto read_into = [&](auto... columns) {
      const std::array<void*, sizeof...(Values)> pointers{columns.data()...};
      call(function, relation.c_str(), side..., uint64_t{0}, pointers.data(), pointers.size(), rows, &rows);
      return std::tuple<std::vector<Values>...>{own<Values>(std::move(columns))...};
    };
    return read_into(std::vector<typename Cell<Values>::Raw>(rows)...);
  }

  /// The C interface sees only addresses. It reports a wrong name or number of columns itself.
  template <class... Values>
  void check_types(const std::string& name) const {
    for (const gyre_relation& relation : relations()) {
      if (relation.name != name || relation.arity != sizeof...(Values)) continue;
      const gyre_attribute* column = relation.columns;
      if (((Cell<Values>::fits(column->kind, column->optional != 0) && ++column) && ...)) return;
      throw Failure(GYRE_ERROR, "error: wrong C++ type for column " + std::string(column->name) + " of " +
                                    name + ", which has type " + (column->optional != 0 ? "optional " : "") +
                                    column->type);
    }
  }

  template <class Column, class Value = std::ranges::range_value_t<Column>>
  static decltype(auto) view(const Column& column) {
    if constexpr (std::is_same_v<typename Cell<Value>::Raw, Value>) {
      return column;
    } else {
      std::vector<typename Cell<Value>::Raw> cells;
      cells.reserve(std::ranges::size(column));
      for (const Value& value : column) cells.push_back(Cell<Value>::raw(value));
      return cells;
    }
  }

  template <class Value>
  static std::vector<Value> own(std::vector<typename Cell<Value>::Raw> cells) {
    if constexpr (std::is_same_v<typename Cell<Value>::Raw, Value>) {
      return cells;
    } else {
      std::vector<Value> values;
      values.reserve(cells.size());
      for (const auto& cell : cells) values.push_back(Cell<Value>::own(cell));
      return values;
    }
  }

  void check(gyre_status status) const {
    if (status != GYRE_OK) throw Failure(status, api_->error(handle_.get()));
  }

  const gyre_api* api_;
  std::unique_ptr<gyre_instance, void (*)(gyre_instance*)> handle_;
};

}  // namespace gyre
