#include "host/symbols/debug_files/debuginfod.h"

#include <dlfcn.h>
#include <elfutils/debuginfod.h>
#include <unistd.h>

#include <optional>
#include <utility>

#include "host/base/console.h"
#include "host/base/files.h"

namespace xprof {
namespace {

struct DebuginfodLibrary {
  decltype(&debuginfod_begin) begin = nullptr;
  decltype(&debuginfod_find_debuginfo) find_debuginfo = nullptr;
  decltype(&debuginfod_end) end = nullptr;
};

template <typename Function>
bool FindInLibrary(void* library, const char* name, Function& function) {
  function = reinterpret_cast<Function>(dlsym(library, name));
  return function != nullptr;
}

// It is loaded on demand, since it brings an HTTP library whose start-up takes longer than a short profile.
std::optional<DebuginfodLibrary> LoadDebuginfod() {
  void* handle = dlopen("libdebuginfod.so.1", RTLD_NOW);
  DebuginfodLibrary library;
  const bool is_usable = handle != nullptr && FindInLibrary(handle, "debuginfod_begin", library.begin) &&
                         FindInLibrary(handle, "debuginfod_find_debuginfo", library.find_debuginfo) &&
                         FindInLibrary(handle, "debuginfod_end", library.end);
  if (is_usable) return library;
  Warn("DEBUGINFOD_URLS is set, but libdebuginfod is not installed.");
  return std::nullopt;
}

// Invalid when no server has it.
UniqueFd DownloadDebugFile(const DebuginfodLibrary& library, const std::string& build_id) {
  constexpr int kLengthOfHexText = 0;  // How the library is told that the id is not raw bytes.
  debuginfod_client* client = library.begin();
  if (client == nullptr) return {};
  const auto* id = reinterpret_cast<const unsigned char*>(build_id.c_str());
  UniqueFd file(library.find_debuginfo(client, id, kLengthOfHexText, /*path=*/nullptr));
  library.end(client);
  return file;
}

}  // namespace

std::unique_ptr<ElfFile> AskDebuginfod(const std::string& build_id) {
  if (build_id.empty() || Environment(DEBUGINFOD_URLS_ENV_VAR).empty()) return nullptr;
  static const std::optional<DebuginfodLibrary> library = LoadDebuginfod();
  if (!library) return nullptr;

  UniqueFd file = DownloadDebugFile(*library, build_id);
  if (!file) return nullptr;
  const off_t size = lseek(file.get(), 0, SEEK_END);
  if (size <= 0) return nullptr;
  auto debug = std::make_unique<ElfFile>(std::make_shared<FileSource>(std::move(file), size));
  if (debug->layout().build_id != build_id) return nullptr;
  return debug;
}

}  // namespace xprof
