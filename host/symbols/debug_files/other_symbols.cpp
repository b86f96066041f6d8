#include "host/symbols/debug_files/other_symbols.h"

#include <dlfcn.h>
#include <lzma.h>

#include "host/base/console.h"
#include "host/base/files.h"

namespace xprof {

std::unique_ptr<ElfFile> ReadMiniDebugInfo(const ElfFile& binary) {
  constexpr uint64_t kMaxBytes = 256 << 20;
  const Elf64_Shdr* section = binary.layout().FindSection(".gnu_debugdata");
  lzma_stream stream = LZMA_STREAM_INIT;
  if (section == nullptr || section->sh_size > kMaxBytes ||
      lzma_stream_decoder(&stream, kMaxBytes, 0) != LZMA_OK)
    return nullptr;
  const Handle<lzma_stream, lzma_end> owner(&stream);
  const std::string packed = binary.bytes().Read(section->sh_offset, section->sh_size);
  stream.next_in = reinterpret_cast<const uint8_t*>(packed.data());
  stream.avail_in = packed.size();
  UniqueFd file = AnonymousFile();
  for (lzma_ret status = LZMA_OK; status != LZMA_STREAM_END;) {
    uint8_t block[64 << 10];
    stream.next_out = block;
    stream.avail_out = sizeof block;
    status = lzma_code(&stream, LZMA_FINISH);
    if (status > LZMA_STREAM_END || stream.total_out > kMaxBytes ||
        !WriteAll(file.get(), block, sizeof block - stream.avail_out))
      return nullptr;
  }
  return std::make_unique<ElfFile>(std::make_shared<FileSource>(std::move(file), stream.total_out));
}

// Loaded on demand, since it brings an HTTP library whose start-up takes longer than a short profile.
std::unique_ptr<ElfFile> AskDebuginfod(const std::string& build_id) {
  if (build_id.empty() || Environment("DEBUGINFOD_URLS").empty()) return nullptr;
  static void* const library = [] {
    void* loaded = dlopen("libdebuginfod.so.1", RTLD_NOW);
    if (loaded == nullptr) Warn("DEBUGINFOD_URLS is set, but libdebuginfod is not installed.");
    return loaded;
  }();
  if (library == nullptr) return nullptr;
  void* client = reinterpret_cast<void* (*)()>(dlsym(library, "debuginfod_begin"))();
  if (client == nullptr) return nullptr;
  UniqueFd file(reinterpret_cast<int (*)(void*, const char*, int, char**)>(
      dlsym(library, "debuginfod_find_debuginfo"))(client, build_id.c_str(), 0, nullptr));
  reinterpret_cast<void (*)(void*)>(dlsym(library, "debuginfod_end"))(client);
  const off_t size = file ? lseek(file.get(), 0, SEEK_END) : -1;
  if (size <= 0) return nullptr;
  auto debug = std::make_unique<ElfFile>(std::make_shared<FileSource>(std::move(file), size));
  return debug->layout().build_id == build_id ? std::move(debug) : nullptr;
}

}  // namespace xprof
