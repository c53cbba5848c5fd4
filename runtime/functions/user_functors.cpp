#include "runtime/functions/user_functors.h"

#include <dlfcn.h>
#include <ffi.h>
#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <boost/container/small_vector.hpp>

#include "runtime/base/error.h"
#include "runtime/base/value_text.h"
#include "runtime/functions/narrow_values.h"
#include "runtime/functions/stateful_tables.h"

namespace gyre {
namespace {

static_assert(sizeof(const char*) == sizeof(Word) && sizeof(ffi_arg) == sizeof(Word));
static_assert(std::endian::native == std::endian::little, "a narrow value is the first half of its word");

/// Looks in the `-L` folders, or else the current one, and then wherever the system looks. A library stays
/// loaded, since it may have started threads or registered handlers.
void* load_library(const std::string& name, const std::vector<std::string>& folders) {
  const std::string file = fmt::format("lib{}.so", name);
  for (const std::string& folder : folders.empty() ? std::vector<std::string>{"."} : folders) {
    const std::string path = fmt::format("{}/{}", folder.empty() ? "." : folder, file);
    if (access(path.c_str(), F_OK) == 0) return dlopen(path.c_str(), RTLD_NOW);
  }
  return dlopen(file.c_str(), RTLD_NOW);
}

class Libraries {
 public:
  explicit Libraries(const FunctorLibraries& wanted) {
    for (const std::string& name :
         wanted.names.empty() ? std::vector<std::string>{"functors"} : wanted.names) {
      void* const library = load_library(name, wanted.folders);
      if (library != nullptr) loaded_.push_back(library);
      report_ +=
          library != nullptr ? fmt::format("; it is not in lib{}.so", name) : fmt::format("; {}", dlerror());
    }
  }

  [[nodiscard]] void* find(const Functor& functor) const {
    for (void* const library : loaded_) {
      if (void* const address = dlsym(library, functor.name.c_str())) return address;
    }
    throw Error(located_message(
        functor.where, "error",
        fmt::format(
            "no library has the functor `{}`{}; name its library with `-l NAME` and `-L FOLDER`, and declare "
            "it `extern \"C\"` in C++",
            functor.name, report_)));
  }

 private:
  std::vector<void*> loaded_;
  std::string report_;
};

/// What the library that defines the function states under this name, through our headers. The statement
/// of a library that it merely depends on does not count.
std::optional<uint32_t> stated(void* function, const char* name) {
  Dl_info own{};
  Dl_info stating{};
  if (dladdr(function, &own) == 0) return std::nullopt;
  void* const library = dlopen(own.dli_fname, RTLD_NOW | RTLD_NOLOAD);
  const void* const value = library == nullptr ? nullptr : dlsym(library, name);
  if (value == nullptr || dladdr(value, &stating) == 0 || stating.dli_fbase != own.dli_fbase)
    return std::nullopt;
  return *static_cast<const uint32_t*>(value);
}

ffi_type* c_type(Kind kind, bool narrow) {
  if (kind == Kind::Symbol) return &ffi_type_pointer;
  if (kind == Kind::Float) return narrow ? &ffi_type_float : &ffi_type_double;
  if (kind == Kind::Unsigned) return narrow ? &ffi_type_uint32 : &ffi_type_uint64;
  return narrow ? &ffi_type_sint32 : &ffi_type_sint64;
}

}  // namespace

struct UserFunctors::Callable {
  Functor declaration;
  void* address = nullptr;
  bool narrow = false;
  StatefulTables* tables = nullptr;  ///< Of a stateful functor.
  FunctorTables* view = nullptr;     ///< A SymbolTable or a RecordTable is just this pointer.
  std::vector<ffi_type*> parameters;
  ffi_cif signature{};

  [[noreturn]] void fail(std::string_view fault) const {
    throw Error(located_message(declaration.where, "error",
                                fmt::format("the functor `{}` {}", declaration.name, fault)));
  }

  /// Any other library would call into tables of another layout.
  void require_our_tables() const {
    const std::optional<uint32_t> format = stated(address, "gyre_functor_tables");
    if (format == kFunctorTablesFormat) return;
    fail(
        fmt::format("is stateful, and its library was built {}; compile its sources again with `-I "
                    "PREFIX/include/gyre/compat`, where PREFIX is Gyre's installation",
                    format ? "for another version of Gyre or another C++ standard library"
                           : "without Gyre's version of Soufflé's headers"));
  }

  void find_width(uint32_t given_bits) {
    const uint32_t bits = stated(address, "gyre_functor_bits").value_or(given_bits);
    if (bits != 32 && bits != 64) {
      fail(
          "has numbers of unknown width; give `--functor-bits 32` if its library was built for a default "
          "Soufflé (int32_t, float) or `--functor-bits 64` (int64_t, double), or let the library state its "
          "width with <gyre/functors.h>");
    }
    narrow = bits == 32;
  }

  void prepare_signature(const TypeTable& types) {
    const auto passed_as = [&](TypeId type) {
      return c_type(tables != nullptr ? Kind::Number : types[type].kind, narrow);
    };
    if (tables != nullptr) parameters.assign(2, &ffi_type_pointer);
    for (const TypeId parameter : declaration.parameters) parameters.push_back(passed_as(parameter));
    if (ffi_prep_cif(&signature, FFI_DEFAULT_ABI, static_cast<unsigned>(parameters.size()),
                     passed_as(declaration.result), parameters.data()) != FFI_OK)
      fail("has a signature that cannot be called");
  }
};

UserFunctors::UserFunctors(const TypeTable& types, ValuePool& pool,
                           const IdVector<FunctorId, Functor>& functors, const FunctorLibraries& libraries)
    : types_(types), pool_(pool) {
  if (functors.empty()) return;
  const Libraries loaded(libraries);
  const auto has_width = [&](TypeId type) { return types[type].kind != Kind::Symbol; };
  for (const Functor& functor : functors) {
    auto callable = std::make_unique<Callable>(Callable{functor, loaded.find(functor)});
    if (functor.stateful) {
      callable->require_our_tables();
      callable->find_width(libraries.bits);
      callable->view = callable->tables = &tables(callable->narrow);
    } else if (types[functor.result].kind == Kind::Record) {
      // A C function cannot make a record, and a handle that it made up would be followed blindly.
      callable->fail("returns a record, which only a stateful functor can");
    } else if (has_width(functor.result) || std::ranges::any_of(functor.parameters, has_width)) {
      callable->find_width(libraries.bits);
    }
    callable->prepare_signature(types);
    callables_.add(std::move(callable));
  }
}

UserFunctors::~UserFunctors() = default;

std::string UserFunctors::library_file(FunctorId functor) const {
  Dl_info place{};
  if (dladdr(callables_[functor]->address, &place) == 0) callables_[functor]->fail("is in no library's file");
  return place.dli_fname;
}

bool UserFunctors::is_narrow(FunctorId functor) const { return callables_[functor]->narrow; }

bool UserFunctors::call(FunctorId functor, std::span<const Word> operands, Word& result) {
  constexpr size_t kUsualCount = 8;
  Callable& callable = *callables_[functor];
  const Functor& declaration = callable.declaration;
  boost::container::small_vector<Word, kUsualCount> values;
  boost::container::small_vector<void*, kUsualCount> addresses;
  if (callable.tables != nullptr) values.assign(2, std::bit_cast<Word>(&callable.view));
  size_t position = 0;
  bool has_returned = false;
  std::string fault;
  try {
    for (; position < operands.size(); ++position)
      values.push_back(argument(callable, operands[position], declaration.parameters[position]));
    for (Word& value : values) addresses.push_back(&value);
    Word returned = 0;
    ffi_call(&callable.signature, FFI_FN(callable.address), &returned, addresses.data());
    has_returned = true;
    result = result_of(callable, returned);
    return true;
  } catch (const TooWide& value) {
    result =
        pool_.intern_symbol(fmt::format("{} does not fit in the 32 bits of argument {} of the functor `{}`",
                                        value.what(), position + 1, declaration.name));
    return false;
  } catch (const InvalidValue& value) {
    fault = fmt::format("{} {}", has_returned ? "returned" : "asked its tables for", value.what());
  } catch (const std::bad_alloc&) {
    throw;
  } catch (const Error&) {
    throw;
  } catch (const std::exception& exception) {
    fault = fmt::format("threw an exception: {}", exception.what());
  } catch (...) {
    fault = "threw an exception";
  }
  // Generated code expects no failure of a call whose operands are all symbols.
  if (std::ranges::all_of(declaration.parameters,
                          [&](TypeId type) { return types_[type].kind == Kind::Symbol; }))
    callable.fail(fault);
  result = pool_.intern_symbol(fmt::format("the functor `{}` {}", declaration.name, fault));
  return false;
}

Word UserFunctors::argument(const Callable& callable, Word operand, TypeId type) {
  if (callable.tables != nullptr) return callable.tables->to_functor(operand, type);
  const Kind kind = types_[type].kind;
  if (kind == Kind::Symbol) return std::bit_cast<Word>(pool_.symbol(operand).data());
  if (!callable.narrow) return operand;
  if (const std::optional<uint32_t> bits = narrowed(operand, kind)) return *bits;
  throw TooWide(literal_text(operand, type, types_, pool_));
}

Word UserFunctors::result_of(const Callable& callable, Word returned) {
  const TypeId type = callable.declaration.result;
  const auto half = static_cast<uint32_t>(returned);
  if (callable.tables != nullptr)
    return callable.tables->from_functor(callable.narrow ? half : returned, type);
  const Kind kind = types_[type].kind;
  if (kind == Kind::Symbol) {
    if (returned == 0) callable.fail("returned a null pointer for a symbol");
    return pool_.intern_symbol(std::bit_cast<const char*>(returned));
  }
  if (callable.narrow) return widened(half, kind);
  return kind == Kind::Float ? from_float(to_float(returned)) : returned;
}

StatefulTables& UserFunctors::tables(bool narrow) {
  std::unique_ptr<StatefulTables>& own = narrow ? narrow_tables_ : wide_tables_;
  if (!own) own = std::make_unique<StatefulTables>(types_, pool_, narrow);
  return *own;
}

}  // namespace gyre
