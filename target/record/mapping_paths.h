// What the path of a mapping tells about it.
#pragma once

#include <cstdint>
#include <string>

namespace xprof {

// Whether no file is behind a mapping with this path. Shared anonymous memory has paths that look like files.
bool IsAnonymousPath(const std::string& path);

bool IsVdsoPath(const std::string& path);

// The vsyscall page is bare code. Its image is an ELF file that the agent makes, with the page at this
// offset.
constexpr const char* kVsyscallPath = "[vsyscall]";
constexpr uint64_t kVsyscallFileOffset = 0x100;

// Whether the path is named like the file in which a JIT compiler describes its code for perf.
bool IsJitDump(const std::string& path);

// The kernel adds " (deleted)" to the path of a file that has no name any more.
std::string WithoutDeletedMark(const std::string& path);

}  // namespace xprof
