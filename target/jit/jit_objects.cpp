#include "target/jit/jit_objects.h"

#include <fcntl.h>

#include <cerrno>
#include <memory>
#include <utility>

#include "target/arch/arch.h"
#include "target/base/content_hash.h"
#include "target/base/posix.h"
#include "target/elf/jit_linker.h"
#include "target/jit/gdb_interface.h"
#include "target/system/proc_files.h"

namespace xprof {

void JitObjects::Scan(pid_t pid, const JitNotice& notice) {
  const uint64_t descriptor_link_address = DescriptorIn(notice.library);
  if (descriptor_link_address == 0) return;

  UniqueFd memory_fd(open(ProcPath(pid, "mem").c_str(), O_RDONLY | O_CLOEXEC));
  if (!memory_fd) {
    const std::string cause = ErrnoText(errno);
    sink_.OnNote(Severity::kWarning,
                 "Generated kernels have no names, because the app's memory cannot be read (" + cause +
                     "). Run 'sudo sysctl kernel.yama.ptrace_scope=1' on the target.");
    return;
  }
  const FileSource memory(std::move(memory_fd), /*size=*/INT64_MAX);

  const std::set<std::string>& earlier = listed_[pid];
  std::set<std::string> listed;
  const auto record_if_new = [&](const std::string& object) {
    const std::string hash = ContentHash(MemorySource(object));
    listed.insert(hash);
    if (earlier.count(hash) != 0) return;
    std::string linked = LinkObject(object, memory);
    if (linked.empty()) return;
    sink_.AddGeneratedObject(NowNs(), static_cast<uint32_t>(pid),
                             std::make_shared<MemorySource>(std::move(linked)));
  };
  ReadJitObjects(NativeArch(), memory, notice.load_bias + descriptor_link_address, record_if_new);
  listed_[pid] = std::move(listed);
}

uint64_t JitObjects::DescriptorIn(const std::string& library) {
  const auto known = descriptors_.find(library);
  if (known != descriptors_.end()) return known->second;

  const auto file = FileSource::Open(library);
  const uint64_t link_address = file ? FindJitDescriptor(*file) : 0;
  descriptors_[library] = link_address;
  return link_address;
}

}  // namespace xprof
