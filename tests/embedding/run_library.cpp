// Runs a compiled library as `gyre run` runs its program, for the tests and the benchmark:
//   gyre_run_library LIBRARY THREADS FACTS_FOLDER OUTPUT_FOLDER [PARAMETER VALUE]...
#include <dlfcn.h>
#include <gyre/instance.h>

#include <iostream>

namespace {

void run(const std::vector<std::string>& words) {
  void* library = dlopen(words.at(0).c_str(), RTLD_NOW);
  if (library == nullptr) throw std::runtime_error(dlerror());
  gyre::Instance instance(reinterpret_cast<const gyre_program* (*)()>(dlsym(library, "gyre_entry"))());
  instance.call(&gyre_api::set_threads, std::stoul(words.at(1)));
  for (size_t word = 4; word < words.size(); word += 2)
    instance.set_parameter(words[word], words.at(word + 1));
  instance.call(&gyre_api::insert_folder, words.at(2).c_str());
  instance.run();
  instance.call(&gyre_api::write_folder, words.at(3).c_str());
  for (const gyre_relation& relation : instance.relations()) {
    if ((relation.roles & GYRE_PRINTSIZE) != 0)
      std::cout << relation.name << '\t' << instance.size(relation.name) << '\n';
  }
}

}  // namespace

int main(int count, char** arguments) {
  try {
    run({arguments + 1, arguments + count});
  } catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return 1;
  }
}
