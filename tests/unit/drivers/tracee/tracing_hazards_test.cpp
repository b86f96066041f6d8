#include "drivers/tracee/tracing_hazards.h"

#include <elf.h>
#include <gmock/gmock.h>
#include <link.h>
#include <cstring>

#include "target/base/posix.h"

namespace xprof {
namespace {

// A program with one segment, which holds `text` at `text_offset`.
TracingHazard HazardOfText(const std::string& text, size_t text_offset = 1000, uint32_t flags = PF_R) {
  std::string bytes = ReadSmallFile("/proc/self/exe", sizeof(ElfW(Ehdr)));
  ElfW(Ehdr) header{};
  std::memcpy(&header, bytes.data(), sizeof header);
  header.e_phoff = sizeof header;
  header.e_phnum = 1;
  header.e_shoff = 0;
  header.e_shnum = 0;
  bytes.resize(text_offset);
  bytes += text;

  ElfW(Phdr) segment{};
  segment.p_type = PT_LOAD;
  segment.p_flags = flags;
  segment.p_filesz = bytes.size();
  segment.p_memsz = bytes.size();
  std::memcpy(bytes.data(), &header, sizeof header);
  std::memcpy(&bytes[sizeof header], &segment, sizeof segment);
  return HazardOfProgram(MemorySource(bytes));
}

TEST(TracingHazards, OnlyTheWholeSymbolPtraceCounts) {
  EXPECT_EQ(HazardOfText(std::string("ptrace") + '\0'), TracingHazard::kCallsPtrace);
  EXPECT_EQ(HazardOfText(std::string("no_ptrace") + '\0'), TracingHazard::kNone);
}

TEST(TracingHazards, ASanitizerIsTheBetterExplanationForPtrace) {
  EXPECT_EQ(HazardOfText(std::string("ptrace") + '\0' + "libasan.so.8"), TracingHazard::kLeakCheck);
}

TEST(TracingHazards, AStaticSanitizerIsFoundAcrossTheEndOfARead) {
  const std::string message = "LeakSanitizer has encountered a fatal error";
  for (size_t boundary = 64 << 10; boundary <= 1 << 20; boundary *= 2) {
    EXPECT_EQ(HazardOfText(message, boundary - 10), TracingHazard::kLeakCheck) << boundary;
  }
  EXPECT_EQ(HazardOfText(message, /*text_offset=*/1000, PF_R | PF_W), TracingHazard::kNone);
}

}  // namespace
}  // namespace xprof
