#include "host/model/code_info.h"

#include "target/base/text.h"

namespace xprof {

bool IsSystemCode(const ImageRecord& image) {
  if (image.kind == ImageKind::kKernel || image.kind == ImageKind::kVdso) return true;
  const bool is_in_system_directory = image.path.starts_with("/lib") || image.path.starts_with("/usr/lib");
  return image.kind == ImageKind::kFile && is_in_system_directory && Contains(image.path, ".so");
}

}  // namespace xprof
