gyre_library(gyre_syntax PUBLIC gyre_base PRIVATE gyre_grammar gyre_stdlib gyre_system)
# ANTLR's headers assign u8 literals to std::string.
target_compile_options(gyre_syntax PRIVATE -fno-char8_t)
