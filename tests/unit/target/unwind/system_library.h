// The real libraries of this machine and of its cross compilers.
#pragma once

#include <string>

#include "target/arch/arch.h"
#include "target/base/byte_source.h"

namespace xprof {

// Empty if it is not installed.
inline std::string SystemLibrary(const Arch* arch, const std::string& name) {
  const std::string triplet = std::string(arch->name()) + "-linux-gnu";
  auto file = FileSource::Open("/usr/lib/" + triplet + "/" + name);
  if (!file) file = FileSource::Open("/usr/" + triplet + "/lib/" + name);
  return file ? file->Read(0, file->size()) : "";
}

}  // namespace xprof
