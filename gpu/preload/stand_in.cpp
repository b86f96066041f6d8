#include "gpu/preload/stand_in.h"

#include <dlfcn.h>
#include <link.h>

#include <string>
#include <vector>

#include "target/inject/client/agent_link.h"

namespace xprof::tracer {
namespace {

// The tracer library lies beside this one.
void* LoadTracerLibrary() {
  Dl_info self{};
  if (dladdr(reinterpret_cast<void*>(LoadTracerLibrary), &self) == 0) return nullptr;

  const std::string own_path = self.dli_fname;
  const std::string directory = own_path.substr(0, own_path.rfind('/') + 1);
  return dlopen((directory + kTracerFile).c_str(), RTLD_NOW);
}

int AddLibraryName(dl_phdr_info* object, size_t /*size*/, void* names) {
  static_cast<std::vector<std::string>*>(names)->emplace_back(object->dlpi_name);
  return 0;  // Go on with the next object.
}

// A bundled loader may have any name, so after the usual one, every library that is loaded is tried.
void* SearchLoadedLibraries(const char* symbol, const char* usual_library) {
  std::vector<std::string> names = {usual_library};
  dl_iterate_phdr(AddLibraryName, &names);

  for (const std::string& name : names) {
    void* library = dlopen(name.c_str(), RTLD_LAZY | RTLD_NOLOAD);
    if (library == nullptr) continue;
    if (dlsym(library, symbol) != nullptr) return library;
    dlclose(library);
  }
  return nullptr;
}

}  // namespace

void* FindTracerFunction(const char* name) noexcept {
  void* library = nullptr;
  RunIfTracing([&] { library = LoadTracerLibrary(); });
  return library != nullptr ? dlsym(library, name) : nullptr;
}

void* FindLoaderWith(const char* symbol, const char* usual_library) noexcept {
  if (dlsym(RTLD_NEXT, symbol) != nullptr) return RTLD_NEXT;

  // The libraries of a plug-in are not in the global scope, although the plug-in's calls come to us.
  void* library = nullptr;
  RunEvenIfOff([&] { library = SearchLoadedLibraries(symbol, usual_library); });
  return library;
}

void ClearLookUpError() noexcept {
  (void)dlerror();  // NOLINT(concurrency-mt-unsafe): each thread has an error of its own.
}

}  // namespace xprof::tracer
