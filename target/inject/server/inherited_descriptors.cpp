#include "target/inject/server/inherited_descriptors.h"

#include <dirent.h>
#include <fcntl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>

#include "target/base/posix.h"

namespace xprof {

// The card's kernel has no close_range and its C library no closefrom, and opendir allocates.
void CloseDescriptorsExcept(std::initializer_list<int> kept) {
  const UniqueFd directory(open("/proc/self/fd", O_RDONLY | O_DIRECTORY));
  alignas(dirent64) char entries[4096];
  for (;;) {
    const long size = syscall(SYS_getdents64, directory.get(), entries, sizeof entries);
    if (size <= 0) return;

    for (long offset = 0; offset < size;) {
      const auto* entry = reinterpret_cast<const dirent64*>(entries + offset);
      offset += entry->d_reclen;
      if (entry->d_name[0] == '.') continue;

      const auto fd = static_cast<int>(std::strtol(entry->d_name, /*end=*/nullptr, /*base=*/10));
      const bool is_kept = std::find(kept.begin(), kept.end(), fd) != kept.end();
      if (!is_kept && fd != directory.get()) close(fd);
    }
  }
}

}  // namespace xprof
