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

TracingHazard HazardOfSegment(const ByteSource& program, const ElfSegment& segment) {
  constexpr uint64_t kPieceBytes = 256 << 10;
  constexpr uint64_t kOverlapBytes = 64;  // Longer than any text that is looked for.
  const std::string ptrace_symbol = '\0' + std::string("ptrace") + '\0';
  // The names of needed libraries and of imported functions are in the first segment.
  const bool has_imports = segment.p_offset == 0;

  TracingHazard hazard = TracingHazard::kNone;
  for (uint64_t done = 0; done < segment.p_filesz; done += kPieceBytes) {
    const uint64_t count = std::min(kPieceBytes + kOverlapBytes, segment.p_filesz - done);
    const std::string piece = program.Read(segment.p_offset + done, count);
    if (piece.empty()) break;
    if (HoldsText(piece, kLeakCheckMessage)) return TracingHazard::kLeakCheck;
    if (has_imports && NamesLeakCheckLibrary(piece)) return TracingHazard::kLeakCheck;
    if (has_imports && HoldsText(piece, ptrace_symbol)) hazard = TracingHazard::kCallsPtrace;
  }
  return hazard;
}

}  // namespace

std::string Describe(TracingHazard hazard) {
  return hazard == TracingHazard::kLeakCheck ? "its sanitizer checks for leaks, which fails under ptrace"
                                             : "it uses ptrace itself";
}

// A sanitizer's runtime uses ptrace too, and the leak check is then the better explanation.
TracingHazard HazardOfProgram(const ByteSource& program) {
  const ElfLayout layout = ReadElfLayout(program);
  TracingHazard hazard = TracingHazard::kNone;
  for (const ElfSegment& segment : layout.segments) {
    if (segment.p_type != PT_LOAD || (segment.p_flags & PF_W) != 0) continue;
    const TracingHazard found = HazardOfSegment(program, segment);
    if (found == TracingHazard::kLeakCheck) return found;
    if (found != TracingHazard::kNone) hazard = found;
  }
  return hazard;
}

TracingHazard TracingHazards::Of(TaskId task) {
  for (const Mapping& mapping : ReadExecutableMappings(static_cast<pid_t>(task.tid))) {
    if (NamesLeakCheckLibrary(BaseName(mapping.path))) return TracingHazard::kLeakCheck;
  }

  const std::shared_ptr<FileSource> program = FileSource::Open(TaskPath(task, "exe"));
  struct stat file {};
  if (!program || fstat(program->fd(), &file) != 0) return TracingHazard::kNone;
  const FileVersion version(file.st_dev, file.st_ino, file.st_mtim.tv_sec, file.st_mtim.tv_nsec);

  // A build or a test suite may start any number of different programs.
  constexpr size_t kMostProgramsKnown = 1000;
  const std::lock_guard<std::mutex> lock(mutex_);
  if (known_.size() >= kMostProgramsKnown) known_.clear();
  const auto found = known_.find(version);
  if (found != known_.end()) return found->second;

  const TracingHazard hazard = HazardOfProgram(*program);
  known_[version] = hazard;
  return hazard;
}

}  // namespace xprof
