#pragma once

#include <memory>
#include <mutex>
#include <unordered_map>

#include "compiler/native/disk_cache.h"
#include "compiler/native/ir.h"

struct LLVMOrcOpaqueLLJIT;

namespace gyre::native {

/// Native code in this process. Equal functions share their code, and optimized code is also kept on disk for
/// later runs. Safe to call from several threads.
class CodeCache {
 public:
  struct Code {
    void (*function)(void*) = nullptr;
    bool optimized = false;  ///< As far as it will ever be.
  };

  explicit CodeCache(std::string folder = DiskCache::usual_folder());
  ~CodeCache();
  CodeCache(const CodeCache&) = delete;
  CodeCache& operator=(const CodeCache&) = delete;

  /// Gives optimized code, even without `optimize`, if it has some.
  Code compile(const ir::Function& function, bool optimize);

 private:
  struct Entry {
    std::mutex mutex;
    Code code;
  };
  class Pages;

  Code load(const std::string& machine_code);
  Code link(const std::string& object, const std::string& symbol, bool optimized);

  DiskCache disk_;
  std::mutex mutex_;
  std::unordered_map<std::string, Entry> by_symbol_;
  std::vector<Pages> pages_;
  std::mutex linker_mutex_;
  LLVMOrcOpaqueLLJIT* linker_ = nullptr;
};

}  // namespace gyre::native
