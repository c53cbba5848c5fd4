#pragma once

#include <string>
#include <vector>

#include "runtime/base/id.h"
#include "runtime/base/value.h"

namespace gyre {

struct Attribute {
  std::string name;
  TypeId type;
  friend bool operator==(const Attribute&, const Attribute&) = default;
};

/// One shape that a value of a record type can have.
struct Branch {
  std::string name;  ///< The constructor's name; empty for a plain record.
  std::vector<Attribute> fields;
  friend bool operator==(const Branch&, const Branch&) = default;
};

/// A type as the runtime sees it: subtypes and unions are erased to their primitive type.
///
/// A plain record type has one branch, and its values are `kNil` or a pool record of the fields. A value of
/// an algebraic type is a pool record of its branch's position, then the fields. Branches are sorted by name.
struct Type {
  Kind kind = Kind::Number;
  std::string name;
  bool algebraic = false;
  std::vector<Branch> branches;
  friend bool operator==(const Type&, const Type&) = default;
};

constexpr TypeId kNumberType{0};
constexpr TypeId kUnsignedType{1};
constexpr TypeId kFloatType{2};
constexpr TypeId kSymbolType{3};

using TypeTable = IdVector<TypeId, Type>;

inline TypeTable primitive_types() {
  return {{Kind::Number, "number"},
          {Kind::Unsigned, "unsigned"},
          {Kind::Float, "float"},
          {Kind::Symbol, "symbol"}};
}

struct Schema {
  std::string name;
  std::vector<Attribute> columns;
  bool is_helper = false;  ///< The compiler has added the relation.
  std::string origin;      ///< The relation that it serves, as the user wrote it, if that is not `name`.

  [[nodiscard]] const std::string& written_name() const { return origin.empty() ? name : origin; }
  friend bool operator==(const Schema&, const Schema&) = default;
};

}  // namespace gyre
