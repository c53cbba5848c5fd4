// The limits on a program's shape. They bound the compiler's stack, time and memory; docs/limits.md lists
// them.
#pragma once

#include <cstddef>

namespace gyre::limits {

constexpr size_t kErrors = 100;
constexpr size_t kWarnings = 20;

constexpr size_t kStatementTokens = 200'000;
constexpr size_t kBracketDepth = 256;
constexpr size_t kExpressionDepth = 1'000;
constexpr size_t kAggregateDepth = 16;
constexpr size_t kColumns = 1'000;

constexpr size_t kIncludeDepth = 64;
constexpr size_t kIncludes = 10'000;

constexpr size_t kComponentDepth = 100;
constexpr size_t kComponentCopies = 20'000;
constexpr size_t kCopiedStatements = 2'000'000;

/// These three hold after components, disjunctions, several heads, witnesses and `inline` are expanded.
constexpr size_t kRuleLiterals = 2'000;
constexpr size_t kRuleAlternatives = 4'096;
constexpr size_t kProgramTerms = 2'000'000;

}  // namespace gyre::limits
