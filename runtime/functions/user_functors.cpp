#include "runtime/functions/user_functors.h"

#include <dlfcn.h>
#include <ffi.h>
#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <boost/container/small_vector.hpp>
#include <cmath>
#include <utility>

#include "runtime/base/error.h"
#include "runtime/base/value_text.h"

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

/// What the library that defines the function states with gyre/functors.h. The statement of a library that
/// it merely depends on does not count.
std::optional<uint32_t> stated_bits(void* function) {
  Dl_info own{};
  Dl_info stating{};
  if (dladdr(function, &own) == 0) return std::nullopt;
  void* const library = dlopen(own.dli_fname, RTLD_NOW | RTLD_NOLOAD);
  const void* const bits = library == nullptr ? nullptr : dlsym(library, "gyre_functor_bits");
  if (bits == nullptr || dladdr(bits, &stating) == 0 || stating.dli_fbase != own.dli_fbase)
    return std::nullopt;
  return *static_cast<const uint32_t*>(bits);
}

ffi_type* c_type(Kind kind, bool narrow) {
  if (kind == Kind::Symbol) return &ffi_type_pointer;
  if (kind == Kind::Float) return narrow ? &ffi_type_float : &ffi_type_double;
  if (kind == Kind::Unsigned) return narrow ? &ffi_type_uint32 : &ffi_type_uint64;
  return narrow ? &ffi_type_sint32 : &ffi_type_sint64;
}

/// The value in 32 bits, if it fits. A float is rounded, but never to zero or infinity.
std::optional<Word> narrowed(Word value, Kind kind) {
  if (kind == Kind::Float) {
    const double wide = to_float(value);
    const auto rounded = static_cast<float>(wide);
    if (rounded != wide && (rounded == 0 || std::isinf(rounded))) return std::nullopt;
    return std::bit_cast<uint32_t>(rounded);
  }
  const bool fits =
      kind == Kind::Unsigned ? std::in_range<uint32_t>(value) : std::in_range<int32_t>(to_number(value));
  return fits ? std::optional(value) : std::nullopt;
}

}  // namespace

struct UserFunctors::Callable {
  Functor declaration;
  void* address = nullptr;
  bool narrow = false;
  std::vector<ffi_type*> parameters;
  ffi_cif signature{};

  [[noreturn]] void fail(std::string_view fault) const {
    throw Error(located_message(declaration.where, "error",
                                fmt::format("the functor `{}` {}", declaration.name, fault)));
  }
};

UserFunctors::UserFunctors(const TypeTable& types, ValuePool& pool,
                           const IdVector<FunctorId, Functor>& functors, const FunctorLibraries& libraries)
    : types_(types), pool_(pool) {
  if (functors.empty()) return;
  const Libraries loaded(libraries);
  for (const Functor& functor : functors) {
    auto callable = std::make_unique<Callable>(Callable{functor, loaded.find(functor)});
    const Kind result = types[functor.result].kind;
    // A C function cannot make a record, and a handle that it made up would be followed blindly.
    if (result == Kind::Record) callable->fail("returns a record, which only a stateful functor can");
    const auto has_width = [&](TypeId type) { return types[type].kind != Kind::Symbol; };
    if (has_width(functor.result) || std::ranges::any_of(functor.parameters, has_width)) {
      const uint32_t bits = stated_bits(callable->address).value_or(libraries.bits);
      if (bits != 32 && bits != 64) {
        callable->fail(
            "has numbers of unknown width; give `--functor-bits 32` if its library was built for a default "
            "Soufflé (int32_t, float) or `--functor-bits 64` (int64_t, double), or let the library state its "
            "width with <gyre/functors.h>");
      }
      callable->narrow = bits == 32;
    }
    for (const TypeId parameter : functor.parameters)
      callable->parameters.push_back(c_type(types[parameter].kind, callable->narrow));
    if (ffi_prep_cif(&callable->signature, FFI_DEFAULT_ABI,
                     static_cast<unsigned>(callable->parameters.size()), c_type(result, callable->narrow),
                     callable->parameters.data()) != FFI_OK)
      callable->fail("has a signature that cannot be called");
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
  boost::container::small_vector<Word, kUsualCount> values(operands.begin(), operands.end());
  boost::container::small_vector<void*, kUsualCount> addresses;
  for (size_t index = 0; index < values.size(); ++index) {
    const TypeId type = callable.declaration.parameters[index];
    if (types_[type].kind == Kind::Symbol) {
      values[index] = std::bit_cast<Word>(pool_.symbol(values[index]).data());
    } else if (callable.narrow) {
      const std::optional<Word> narrow = narrowed(values[index], types_[type].kind);
      if (!narrow) {
        result = pool_.intern_symbol(fmt::format(
            "{} does not fit in the 32 bits of argument {} of the functor `{}`",
            literal_text(values[index], type, types_, pool_), index + 1, callable.declaration.name));
        return false;
      }
      values[index] = *narrow;
    }
    addresses.push_back(&values[index]);
  }
  // libffi widens an integer to the whole word, by its sign if it has one.
  ffi_call(&callable.signature, FFI_FN(callable.address), &result, addresses.data());
  const Kind kind = types_[callable.declaration.result].kind;
  if (kind == Kind::Float) {
    result =
        from_float(callable.narrow ? std::bit_cast<float>(static_cast<uint32_t>(result)) : to_float(result));
  } else if (kind == Kind::Symbol) {
    if (result == 0) callable.fail("returned a null pointer for a symbol");
    result = pool_.intern_symbol(std::bit_cast<const char*>(result));
  }
  return true;
}

}  // namespace gyre
