// Runs a compiled library as `gyre run` runs its program, for the tests and the benchmark:
//   gyre_run_library LIBRARY THREADS FACTS_FOLDER OUTPUT_FOLDER [PARAMETER VALUE]...
// If a PARAMETER is `-i` or `--no-header`, its VALUE is RELATION=FILE, and FACTS_FOLDER is not read.
#include <dlfcn.h>
#include <gyre/instance.h>

#include <iostream>

namespace {

void run(const std::vector<std::string>& words) {
  void* library = dlopen(words.at(0).c_str(), RTLD_NOW);
  if (library == nullptr) throw std::runtime_error(dlerror());
  gyre::Instance instance(reinterpret_cast<const gyre_program* (*)()>(dlsym(library, "gyre_entry"))());
  instance.call(&gyre_api::set_threads, std::stoul(words.at(1)));
  bool reads_folder = true;
  for (size_t word = 4; word < words.size(); word += 2) {
    const std::string& value = words.at(word + 1);
    if (words[word].starts_with('-')) {
      reads_folder = false;
      instance.insert_file(value.substr(0, value.find('=')), value.substr(value.find('=') + 1),
                           {words[word] == "-i" ? GYRE_DETECT_HEADER : GYRE_NO_HEADER});
    } else {
      instance.set_parameter(words[word], value);
    }
  }
  if (reads_folder) instance.call(&gyre_api::insert_folder, words.at(2).c_str());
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
