// Turns the values of an Arrow array into those of a declared column. No value is changed without an error.
#pragma once

#include "runtime/io/arrow/abi.h"
#include "runtime/io/reading.h"

namespace gyre::io {

struct ArrowField {
  std::string name;
  std::string format;        ///< As the C data interface spells the values' type.
  std::string index_format;  ///< Empty unless the values are in a dictionary.
};

/// How the values of one format lie in their buffers.
struct ArrowType {
  enum class Shape : uint8_t {
    Other,
    Null,
    Boolean,
    Signed,
    Unsigned,
    Float,
    Decimal,
    Text,
    View,
    Uuid,
    Date,
    Instant,
    Span
  };

  explicit ArrowType(std::string_view format);

  /// That of the column which holds such values best.
  [[nodiscard]] Kind natural_kind() const;

  Shape shape = Shape::Other;
  size_t bytes = 0;  ///< Of a value; for text, of an offset.
  int scale = 0;     ///< A decimal or a time counts in units of ten to the power of minus this.
  bool is_utc = false;
};

class ArrowValues {
 public:
  /// The table's column `field` fills the declared `column`. Throws BadData for a type that no column takes.
  ArrowValues(const Reading& reading, const ArrowField& field, size_t column);

  /// Fills its column in the rows of `words`, from the array's value `first` on. That one is in the table's
  /// row `row`, counted from 0. Throws BadData for the first value that does not fit.
  void read(const ArrowArray& array, size_t first, uint64_t row, std::span<Word> words) const;

 private:
  [[nodiscard]] Word value(const ArrowArray& array, size_t at) const;
  [[nodiscard]] Word from_integer(__int128 integer) const;
  [[nodiscard]] Word from_real(double real) const;
  [[nodiscard]] Word from_scaled(__int128 units, int scale) const;
  [[nodiscard]] Word from_time(int64_t units) const;
  [[nodiscard]] Word parsed(std::string_view text) const { return reading_.parse(text, type_); }
  [[nodiscard]] Word missing() const;
  void read_symbols(const ArrowArray& array, size_t first, size_t& done, std::span<Word> words) const;
  void read_values(const ArrowArray& array, size_t first, size_t& done, std::span<Word> words) const;

  const Reading& reading_;
  std::string name_;
  size_t column_;
  ArrowType values_;
  std::optional<ArrowType> indexes_;
  TypeId type_;  ///< Of the values that are not missing.
  Kind kind_;
  bool is_optional_;
};

}  // namespace gyre::io
