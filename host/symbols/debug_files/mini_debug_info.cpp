#include "host/symbols/debug_files/mini_debug_info.h"

#include <lzma.h>

#include <cstdint>
#include <string_view>
#include <utility>

#include "host/base/handle.h"
#include "target/base/posix.h"

namespace xprof {

std::unique_ptr<ElfFile> ReadMiniDebugInfo(const ElfFile& binary) {
  constexpr uint64_t kMaxBytes = 256 << 20;  // For the input, the output and the decoder's memory.
  const std::string_view packed = binary.Contents(".gnu_debugdata");
  if (packed.empty() || packed.size() > kMaxBytes) return nullptr;

  lzma_stream stream = LZMA_STREAM_INIT;
  if (lzma_stream_decoder(&stream, kMaxBytes, /*flags=*/0) != LZMA_OK) return nullptr;
  const Handle<lzma_stream, lzma_end> owner(&stream);
  stream.next_in = reinterpret_cast<const uint8_t*>(packed.data());
  stream.avail_in = packed.size();

  UniqueFd file = AnonymousFile();
  lzma_ret status = LZMA_OK;
  while (status != LZMA_STREAM_END) {
    uint8_t block[64 << 10];
    stream.next_out = block;
    stream.avail_out = sizeof block;
    status = lzma_code(&stream, LZMA_FINISH);
    if (status != LZMA_OK && status != LZMA_STREAM_END) return nullptr;
    if (stream.total_out > kMaxBytes) return nullptr;
    if (!WriteAll(file.get(), block, sizeof block - stream.avail_out)) return nullptr;
  }
  return std::make_unique<ElfFile>(std::make_shared<FileSource>(std::move(file), stream.total_out));
}

}  // namespace xprof
