#include "drivers/tracee/tracing_hazards.h"

#include <sys/stat.h>

#include <algorithm>
#include <cstring>

#include "target/base/text.h"
#include "target/elf/elf_layout.h"
#include "target/system/proc_files.h"

namespace xprof {
namespace {

// GCC's and Clang's shared runtimes that check for leaks.
constexpr const char* kLeakCheckLibraries[] = {"libasan.so", "liblsan.so", "libhwasan.so", "libclang_rt.asan",
                                               "libclang_rt.hwasan"};
// A message of the same runtimes when they are linked statically.
constexpr const char* kLeakCheckMessage = "LeakSanitizer has encountered";

bool HoldsText(const std::string& bytes, const std::string& text) {
  return memmem(bytes.data(), bytes.size(), text.data(), text.size()) != nullptr;
}

bool NamesLeakCheckLibrary(const std::string& text) {
  return std::any_of(std::begin(kLeakCheckLibraries), std::end(kLeakCheckLibraries),
                     [&](const char* library) { return HoldsText(text, library); });
}

std::string ReadPiece(const ByteSource& program, const Elf64_Phdr& segment, uint64_t offset, uint64_t count) {
  return program.Read(segment.p_offset + offset, std::min(count, segment.p_filesz - offset));
}

}  // namespace

std::string Describe(TracingHazard hazard) {
  return hazard == TracingHazard::kLeakCheck ? "its sanitizer checks for leaks, which fails under ptrace"
                                             : "it uses ptrace itself";
}

TracingHazard HazardOfProgram(const ByteSource& program) {
  constexpr uint64_t kPieceBytes = 256 << 10;
  constexpr uint64_t kOverlapBytes = 64;  // Longer than any text that is looked for.
  const std::string ptrace_symbol = '\0' + std::string("ptrace") + '\0';
  const ElfLayout layout = ReadElfLayout(program);
  TracingHazard hazard = TracingHazard::kNone;
  for (const Elf64_Phdr& segment : layout.segments) {
    if (segment.p_type != PT_LOAD || (segment.p_flags & PF_W) != 0) continue;
    for (uint64_t offset = 0; offset < segment.p_filesz; offset += kPieceBytes) {
      const std::string piece = ReadPiece(program, segment, offset, kPieceBytes + kOverlapBytes);
      if (piece.empty()) break;
      if (HoldsText(piece, kLeakCheckMessage)) return TracingHazard::kLeakCheck;
      // The names of needed libraries and imported functions are in the first segment.
      if (segment.p_offset != 0) continue;
      if (NamesLeakCheckLibrary(piece)) return TracingHazard::kLeakCheck;
      if (HoldsText(piece, ptrace_symbol)) hazard = TracingHazard::kCallsPtrace;
    }
  }
  return hazard;
}

TracingHazard TracingHazards::Of(TaskId task) {
  constexpr size_t kMostProgramsKnown = 1000;
  for (const Mapping& mapping : ReadExecutableMappings(static_cast<pid_t>(task.tid))) {
    if (NamesLeakCheckLibrary(BaseName(mapping.path))) return TracingHazard::kLeakCheck;
  }
  const std::shared_ptr<FileSource> program = FileSource::Open(TaskPath(task, "exe"));
  struct stat file {};
  if (!program || fstat(program->fd(), &file) != 0) return TracingHazard::kNone;
  const FileVersion version(file.st_dev, file.st_ino, file.st_mtim.tv_sec, file.st_mtim.tv_nsec);
  const std::lock_guard<std::mutex> lock(mutex_);
  if (known_.size() >= kMostProgramsKnown) known_.clear();
  const auto found = known_.find(version);
  if (found != known_.end()) return found->second;
  return known_.emplace(version, HazardOfProgram(*program)).first->second;
}

}  // namespace xprof
