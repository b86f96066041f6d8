#include "target/inject/abi/traced_apis.h"

#include "target/base/byte_source.h"
#include "target/base/text.h"
#include "target/elf/elf_layout.h"

namespace xprof {

TracedApis ApisOfTracer(const std::string& tracer_path) {
  TracedApis apis;
  const auto file = FileSource::Open(tracer_path);
  if (file == nullptr) return apis;

  const ElfLayout layout = ReadElfLayout(*file);
  const auto* section = layout.FindSection(".dynstr");
  if (section == nullptr) return apis;

  // The library imports neither entry point, so a dynamic symbol of such a name is one that it exports.
  for (const std::string& name : Split(file->Read(section->sh_offset, section->sh_size), '\0')) {
    if (name == kOpenClEntryPoint) apis.has_opencl = true;
    if (name == kLevelZeroEntryPoint) apis.has_level_zero = true;
  }
  return apis;
}

}  // namespace xprof
