# cmake -DTOKENS=Gyre.tokens -DHEADER=token_kind.h -P token_kinds.cmake
# Writes ANTLR's token numbers as an enumeration, for the code that needs them without ANTLR's headers.
file(STRINGS ${TOKENS} kinds REGEX "^[A-Z]")
list(JOIN kinds ",\n  " kinds)
file(WRITE ${HEADER} "#pragma once
namespace gyre::syntax {
enum class TokenKind : unsigned char {
  End=0,
  ${kinds}
};
}
")
