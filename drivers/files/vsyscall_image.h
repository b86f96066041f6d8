// Makes an ELF file of the kernel's vsyscall page, so that it is named and unwound as any binary is.
#pragma once

#include <memory>
#include <string>

#include "target/arch/arch.h"
#include "target/base/byte_source.h"

namespace xprof {

// The file has `code`, which is the whole page, at kVsyscallFileOffset, and a symbol for each function.
std::string WrapVsyscallPage(const Arch& arch, const std::string& code);

// That file for this process's page, which every process shares. Null if the kernel has none.
std::shared_ptr<const ByteSource> CopyOwnVsyscallPage();

}  // namespace xprof
