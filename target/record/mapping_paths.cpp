#include "target/record/mapping_paths.h"

#include "target/base/text.h"

namespace xprof {

bool IsAnonymousPath(const std::string& path) {
  for (const char* prefix : {"//anon", "/dev/zero", "/anon_hugepage", "/SYSV", "/memfd:doublemapper"}) {
    if (StartsWith(path, prefix)) return true;
  }
  return !StartsWith(path, "/");
}

bool IsVdsoPath(const std::string& path) { return path == "[vdso]"; }

bool IsJitDump(const std::string& path) {
  return StartsWith(BaseName(path), "jit-") && EndsWith(path, ".dump");
}

std::string WithoutDeletedMark(const std::string& path) {
  const std::string mark = " (deleted)";
  return EndsWith(path, mark) ? path.substr(0, path.size() - mark.size()) : path;
}

}  // namespace xprof
