// The code that a stream refers to: images, frames in them, and stacks of frames.
// The numbers of the enums and the order of the fields are part of the format (docs/result-format.md).
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "target/format/fields.h"

namespace xprof {

enum class ImageKind : uint8_t {
  kFile = 0,       // A binary. Its frames hold file offsets.
  kVdso = 1,       // Its frames hold file offsets.
  kKernel = 2,     // Its frames hold run-time addresses.
  kAnonymous = 3,  // Generated code that no ELF object describes. Its frames hold run-time addresses.
  kJit = 4,        // An ELF object that a runtime generated. Its frames hold file offsets.
  kUnmapped = 5,   // Stands for run-time addresses outside every known mapping.
  kNamed = 6,      // No code: it stands for one device task or API call, and its path is the module to show.
  kDeviceModule = 7,  // The ELF file of a GPU's kernels. Its frames hold file offsets.
};

// The module of the named frames that stand for work on a device.
constexpr const char* kDeviceModuleName = "[Device]";
// In a kDeviceModule, the section that holds a kernel's code has this name, followed by the kernel's.
constexpr const char* kKernelSectionPrefix = ".text.";
// The named frame of a wait that has no stack of its own.
constexpr const char* kMissedWaitName = "[Wait whose stack was missed]";

// Something that frames can lie in. Its id holds for the whole stream.
struct ImageRecord {
  static constexpr uint32_t kType = 7;
  uint32_t id = 0;
  ImageKind kind = ImageKind::kFile;
  std::string path;
  std::string identity;  // See IdentityOf(). Empty when the agent could not read the image.
  uint64_t size = 0;
  uint64_t load_ns = 0;
  uint64_t unload_ns = 0;
  std::string function;       // For kNamed.
  uint32_t pid = 0;           // For kAnonymous: the process that mapped it.
  bool is_transient = false;  // Its file may not outlive the run, so the host takes a copy.
  std::string problem;        // Why the agent could not read it.
  XPROF_FIELDS(id, kind, path, identity, size, load_ns, unload_ns, function, pid, is_transient, problem)
};

// A place in an image. Its id holds within one epoch.
struct FrameRecord {
  static constexpr uint32_t kType = 8;
  uint32_t id = 0;
  uint32_t image = 0;
  uint64_t offset = 0;     // A file offset or a run-time address, as the image's kind says.
  bool is_return = false;  // It is a return address, so the call is the instruction before.
  XPROF_FIELDS(id, image, offset, is_return)
};

// Stack ids that need no definition.
constexpr uint32_t kRootStack = 0;     // The parent of every complete stack's outermost frame.
constexpr uint32_t kSkippedStack = 1;  // The parent of every incomplete stack's outermost frame.
constexpr uint32_t kFirstStack = 2;

// Defines the stacks first_id, first_id + 1 and so on. The first is `parent` plus one frame, and each further
// one is the stack before it plus one frame. Their ids hold within one epoch.
struct StacksRecord {
  static constexpr uint32_t kType = 9;
  uint32_t first_id = 0;
  uint32_t parent = 0;
  std::vector<uint32_t> frames;
  XPROF_FIELDS(first_id, parent, frames)
};

// Why a stack has no further caller.
enum class StackEnd : uint8_t {
  kComplete = 0,            // It reaches the thread's entry.
  kKernelOnly = 1,          // The thread had no user state, as inside exec or exit.
  kCopyExhausted = 2,       // The stack goes on past the bytes that were copied.
  kNoUnwindInfo = 3,        // Nothing tells where the outermost frame keeps its return address.
  kBadFrame = 4,            // The unwind rules led somewhere impossible.
  kCutByPressure = 5,       // The agent shortened it to keep up.
  kFramePointers = 6,       // The kernel followed frame pointers, which cannot be checked.
  kNotCollected = 7,        // The user asked for no stacks, or the stack was not to be had.
  kCapped = 8,              // The user limited the stack size.
  kDamaged = 9,             // Set by readers: the stack's definition was in a damaged chunk.
  kUnreadableCode = 10,     // It reaches a binary that the agent could not read.
  kStaleStackPointer = 11,  // In a system call, the kernel gave an earlier stack pointer.
  kNotSampled = 12,         // It is no sample, but CPU time from the kernel's account that no sample covers.
};
constexpr size_t kStackEndCount = 13;

inline bool IsIncomplete(StackEnd end) {
  return end != StackEnd::kComplete && end != StackEnd::kKernelOnly && end != StackEnd::kNotCollected &&
         end != StackEnd::kNotSampled;
}

// The tracer names an OpenCL program's text with this, a hash of the text, and ".cl".
constexpr const char* kRecordedSourcePrefix = "program-";

// The text of a program that was compiled during the run. A later record of the same name replaces it.
struct SourceRecord {
  static constexpr uint32_t kType = 16;
  std::string name;  // What the line tables call it.
  std::string path;  // A file on the target with the same text, if one is known.
  std::string text;
  XPROF_FIELDS(name, path, text)
};

struct GeneratedLine {
  uint64_t offset = 0;  // Where the line's code starts, from the start of the function.
  uint32_t line = 0;
  XPROF_FIELDS(offset, line)
};

// A function that a JIT compiler has put into anonymous memory. The record may come long after the samples.
struct GeneratedFunctionRecord {
  static constexpr uint32_t kType = 18;
  uint32_t pid = 0;
  uint64_t load_ns = 0;
  bool is_time_exact = false;  // Otherwise the code may be older than `load_ns`.
  uint64_t address = 0;        // At run time.
  uint64_t size = 0;
  std::string name;
  std::string source_file;
  std::vector<GeneratedLine> lines;
  std::string code;
  XPROF_FIELDS(pid, load_ns, is_time_exact, address, size, name, source_file, lines, code)
};

}  // namespace xprof
