// The code of a profile. A stack is a chain of frames, a frame is a place in an image, and once symbols are
// bound each frame has a site for its function and for every function that was inlined there.
#pragma once

#include <cstdint>
#include <memory>

#include "host/result/image_symbols.h"
#include "target/format/code.h"

namespace xprof {

inline constexpr const char* kUnknownName = "[Unknown]";

// Every profile starts with these. Its stacks 0 and 1 are kRootStack and kSkippedStack, as in a stream.
constexpr uint32_t kUnknownStack = 2;  // For samples whose stack was in a damaged chunk.
constexpr uint32_t kSkippedFrame = 0;
constexpr uint32_t kUnknownFrame = 1;
constexpr uint32_t kNoImage = 0;

// One function's part in a frame. A frame's sites are in a row, the outermost first.
struct Site {
  uint32_t frame = 0;
  uint32_t function = 0;
  uint32_t file = 0;
  uint32_t line = 0;
};

struct ImageInfo {
  ImageRecord record;
  const ImageSymbols* symbols = nullptr;  // Null when the image has no identity, or is not resolved.
  uint32_t first_file = 0;                // Where its source files start among the profile's.
  uint32_t first_function = 0;            // Likewise.
  std::shared_ptr<const GeneratedFunctionRecord> generated;  // When the image is one such function.

  // A site of its symbols, with the profile's indexes.
  Site Bound(const SourceSite& site, uint32_t frame = 0) const {
    return {.frame = frame,
            .function = first_function + site.function,
            .file = first_file + site.file,
            .line = site.line};
  }
};

// The kernel, and the libraries that come with the system.
bool IsSystemCode(const ImageRecord& image);
// Those, and the system's programs. Users seldom build any of them.
bool ComesWithTheSystem(const ImageRecord& image);

struct FrameInfo {
  uint32_t image = 0;
  uint64_t offset = 0;   // As in FrameRecord, but less one for a return address, so that it lies in the call.
  uint64_t address = 0;  // The ELF address. It is the offset where the image has no symbols.
  uint32_t first_site = 0;
  uint32_t site_count = 0;
  bool has_loop_sites = false;  // Its sites were chosen for a report with loops, which shows them all.
};

struct StackNode {
  uint32_t parent = 0;
  uint32_t frame = 0;
};

struct FunctionInfo {
  const FunctionSymbol* symbol = nullptr;
  uint32_t image = 0;
  uint32_t file = 0;
  bool is_placeholder = false;  // It stands for all the unnamed code of its image, or for missing frames.
};

}  // namespace xprof
