#include "runtime/functions/user_functors.h"

#include <dlfcn.h>
#include <ffi.h>
#include <fmt/core.h>
#include <unistd.h>

#include <boost/container/small_vector.hpp>

#include "runtime/base/error.h"

namespace gyre {
namespace {

static_assert(sizeof(const char*) == sizeof(Word) && sizeof(ffi_arg) == sizeof(Word));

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

ffi_type* c_type(Kind kind) {
  if (kind == Kind::Symbol) return &ffi_type_pointer;
  if (kind == Kind::Float) return &ffi_type_double;
  return kind == Kind::Unsigned ? &ffi_type_uint64 : &ffi_type_sint64;
}

}  // namespace

struct UserFunctors::Callable {
  Functor declaration;
  void* address = nullptr;
  Kind result = Kind::Number;
  std::vector<ffi_type*> parameters;
  ffi_cif signature{};

  [[noreturn]] void fail(std::string_view fault) const {
    throw Error(located_message(declaration.where, "error",
                                fmt::format("the functor `{}` {}", declaration.name, fault)));
  }
};

UserFunctors::UserFunctors(const TypeTable& types, ValuePool& pool,
                           const IdVector<FunctorId, Functor>& functors, const FunctorLibraries& libraries)
    : pool_(pool) {
  if (functors.empty()) return;
  const Libraries loaded(libraries);
  for (const Functor& functor : functors) {
    auto callable =
        std::make_unique<Callable>(Callable{functor, loaded.find(functor), types[functor.result].kind});
    for (const TypeId parameter : functor.parameters)
      callable->parameters.push_back(c_type(types[parameter].kind));
    // A C function cannot make a record, and a handle that it made up would be followed blindly.
    if (callable->result == Kind::Record)
      callable->fail("returns a record, which only a stateful functor can");
    if (ffi_prep_cif(&callable->signature, FFI_DEFAULT_ABI,
                     static_cast<unsigned>(callable->parameters.size()), c_type(callable->result),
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

Word UserFunctors::call(FunctorId functor, std::span<const Word> operands) {
  constexpr size_t kUsualCount = 8;
  Callable& callable = *callables_[functor];
  boost::container::small_vector<Word, kUsualCount> values(operands.begin(), operands.end());
  boost::container::small_vector<void*, kUsualCount> addresses;
  for (size_t index = 0; index < values.size(); ++index) {
    if (callable.parameters[index] == &ffi_type_pointer)
      values[index] = std::bit_cast<Word>(pool_.symbol(values[index]).data());
    addresses.push_back(&values[index]);
  }
  Word result = 0;
  ffi_call(&callable.signature, FFI_FN(callable.address), &result, addresses.data());
  if (callable.result == Kind::Float) return from_float(to_float(result));
  if (callable.result != Kind::Symbol) return result;
  if (result == 0) callable.fail("returned a null pointer for a symbol");
  return pool_.intern_symbol(std::bit_cast<const char*>(result));
}

}  // namespace gyre
