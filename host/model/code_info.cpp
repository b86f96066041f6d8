#include "host/model/code_info.h"

#include "target/base/host_text.h"
#include "target/base/text.h"

namespace xprof {

bool IsSystemCode(const ImageRecord& image) {
  if (image.kind == ImageKind::kKernel || image.kind == ImageKind::kVdso) return true;
  const bool is_in_system_directory = image.path.starts_with("/lib") || image.path.starts_with("/usr/lib");
  return image.kind == ImageKind::kFile && is_in_system_directory && Contains(image.path, ".so");
}

bool ComesWithTheSystem(const ImageRecord& image) {
  return IsSystemCode(image) || StartsWithAny(image.path, {"/bin/", "/sbin/", "/usr/bin/", "/usr/sbin/",
                                                           "/usr/lib/", "/usr/libexec/"});
}

}  // namespace xprof
