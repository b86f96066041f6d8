#include "host/symbols/gpu/gpu_disassembler.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <charconv>
#include <map>
#include <optional>
#include <string_view>

#include "target/base/bytes.h"
#include "target/base/posix.h"
#include "target/base/text.h"

namespace xprof {
namespace {

constexpr std::string_view kGpuArchitecturePrefix = "intel-gpu-";
constexpr const char* kGpuAssembler = "iga64";

// Those that can sample their execution units. The names are iga64's.
struct GpuPlatform {
  uint32_t major;
  uint32_t least_minor;
  uint32_t greatest_minor;
  const char* name;
};
constexpr GpuPlatform kGpuPlatforms[] = {
    {12, 60, 61, "xehpc"}, {20, 0, UINT8_MAX, "xe2"}, {30, 0, UINT8_MAX, "xe3"}, {35, 11, 11, "xe3pxpc"}};

// What the assembler prints for the code. Nothing if it cannot be run, or fails.
std::optional<std::string> RunGpuAssembler(const char* platform, const std::string& code) {
  const UniqueFd input = AnonymousFile();
  const UniqueFd output = AnonymousFile();
  if (!WriteAll(input.get(), code.data(), code.size()) || lseek(input.get(), 0, SEEK_SET) != 0)
    return std::nullopt;

  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, input.get(), STDIN_FILENO);
  posix_spawn_file_actions_adddup2(&actions, output.get(), STDOUT_FILENO);
  posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, "/dev/null", O_WRONLY, /*mode=*/0);

  const std::string platform_option = std::string("-p=") + platform;
  const char* words[] = {kGpuAssembler, "-d", platform_option.c_str(), "-Xprint-pc", "/dev/stdin", nullptr};
  pid_t pid = 0;
  const int error =
      posix_spawnp(&pid, kGpuAssembler, &actions, /*attrp=*/nullptr, const_cast<char**>(words), environ);
  posix_spawn_file_actions_destroy(&actions);

  int status = 0;
  if (error != 0 || waitpid(pid, &status, /*options=*/0) != pid || status != 0) return std::nullopt;
  lseek(output.get(), 0, SEEK_SET);
  return ReadToEnd(output.get(), SIZE_MAX);
}

// By offset. The line of an instruction reads "/* [01A0]  */   add (16|M0)  r7.0<1>:q ...".
std::map<uint64_t, std::string> InstructionsInListing(const std::string& listing) {
  constexpr std::string_view kBeforeOffset = "/* [";
  constexpr std::string_view kAfterOffset = "*/";
  constexpr int kHexadecimal = 16;

  std::map<uint64_t, std::string> by_offset;
  for (const std::string& line : Split(listing, '\n')) {
    const size_t end = line.find(kAfterOffset);
    if (!line.starts_with(kBeforeOffset) || end == std::string::npos) continue;
    uint64_t offset = 0;
    std::from_chars(line.data() + kBeforeOffset.size(), line.data() + end, offset, kHexadecimal);

    std::vector<std::string> words = Split(line.substr(end + kAfterOffset.size()), ' ');
    std::erase(words, "");
    by_offset[offset] = Join(words, " ");
  }
  return by_offset;
}

// Bit 29 marks an instruction that is compacted to half the size.
size_t GpuInstructionBytes(std::string_view code) {
  constexpr size_t kWholeBytes = 16;
  constexpr size_t kByteOfMark = 3;
  constexpr unsigned kMark = 1 << 5;
  const bool is_compacted =
      code.size() > kByteOfMark && (static_cast<uint8_t>(code[kByteOfMark]) & kMark) != 0;
  return std::min(code.size(), is_compacted ? kWholeBytes / 2 : kWholeBytes);
}

}  // namespace

std::string GpuArchitectureName(GraphicsVersion version) {
  for (const GpuPlatform& platform : kGpuPlatforms) {
    const bool has_minor = version.minor >= platform.least_minor && version.minor <= platform.greatest_minor;
    if (version.major == platform.major && has_minor)
      return fmt::format("{}{}", kGpuArchitecturePrefix, platform.name);
  }
  return fmt::format("{}{}.{}", kGpuArchitecturePrefix, version.major, version.minor);
}

bool IsGpuArchitecture(const std::string& architecture) {
  return architecture.starts_with(kGpuArchitecturePrefix);
}

GpuListing DisassembleGpuKernel(const std::string& architecture, const CodeBlock& block) {
  GpuListing listing;
  listing.why_bytes =
      "The instructions are shown as bytes, because xprof does not know " + architecture + ".";
  std::map<uint64_t, std::string> texts;
  for (const GpuPlatform& platform : kGpuPlatforms) {
    if (architecture.substr(kGpuArchitecturePrefix.size()) != platform.name) continue;
    texts = InstructionsInListing(RunGpuAssembler(platform.name, block.bytes).value_or(""));
    listing.why_bytes = fmt::format(
        "The instructions are shown as bytes, because Intel's {} is not in PATH, or does not know {}. It "
        "comes with Intel's graphics compiler, in Debian's libigc2-tools.",
        kGpuAssembler, platform.name);
  }
  if (!texts.empty()) listing.why_bytes.clear();

  uint64_t offset = 0;
  while (offset < block.bytes.size()) {
    const size_t size = GpuInstructionBytes(std::string_view(block.bytes).substr(offset));
    const auto text = texts.find(offset);
    const std::string bytes = "(bytes " + ToHex(block.bytes.substr(offset, size)) + ")";
    listing.instructions.push_back({.address = block.address + offset,
                                    .size = size,
                                    .text = text != texts.end() ? text->second : bytes});
    offset += size;
  }
  return listing;
}

}  // namespace xprof
