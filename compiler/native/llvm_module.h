#pragma once

#include <span>
#include <string>

#include "compiler/native/ir.h"

struct LLVMOpaqueContext;
struct LLVMOpaqueModule;

namespace gyre::native {

/// An LLVM module, in a context of its own, so that threads can work on different ones.
class Module {
 public:
  Module();
  ~Module();
  Module(const Module&) = delete;
  Module& operator=(const Module&) = delete;

  /// A `hidden` function cannot be seen from outside the shared library that it is linked into.
  void add_function(const ir::Function& function, const std::string& name, bool hidden);

  /// Defines a `gyre_program` of this image and these functions, and `getters` that return it.
  void add_program(const std::string& image, std::span<const std::string> functions,
                   std::span<const std::string> getters);

  [[nodiscard]] LLVMOpaqueModule* get() const { return module_; }

 private:
  LLVMOpaqueContext* context_;
  LLVMOpaqueModule* module_;
};

}  // namespace gyre::native
