#include "target/jit/jit_objects.h"

#include <fcntl.h>

#include <cerrno>

#include "target/base/content_hash.h"
#include "target/elf/jit_linker.h"
#include "target/system/proc_files.h"

namespace xprof {
namespace {

struct ListEntry {
  uint64_t next;
  uint64_t previous;
  uint64_t object;
  uint64_t size;
};

// It is a local symbol in Intel's runtime, which dlsym cannot find.
uint64_t FindDescriptor(const std::string& library) {
  const auto file = FileSource::Open(library);
  const ElfLayout layout = file ? ReadElfLayout(*file) : ElfLayout();
  for (const ElfSection& table : layout.sections) {
    const bool has_symbols = table.header.sh_type == SHT_SYMTAB || table.header.sh_type == SHT_DYNSYM;
    if (!has_symbols || table.header.sh_link >= layout.sections.size()) continue;
    const std::string symbols = file->Read(table.header.sh_offset, table.header.sh_size);
    const uint64_t names = layout.sections[table.header.sh_link].header.sh_offset;
    for (ByteReader in(symbols); !in.empty();) {
      constexpr char kName[] = "__jit_debug_descriptor";
      constexpr uint64_t kDescriptorBytes = 24;
      const auto symbol = in.Fixed<Elf64_Sym>();
      if (symbol.st_size == kDescriptorBytes &&
          file->Read(names + symbol.st_name, sizeof kName) == std::string(kName, sizeof kName))
        return symbol.st_value;
    }
  }
  return 0;
}

}  // namespace

void JitObjects::Scan(pid_t pid, const JitNotice& notice) {
  constexpr int kMaxObjects = 10000;
  constexpr uint64_t kMaxObjectBytes = uint64_t{256} << 20;
  constexpr uint64_t kFirstEntryOffset = 16;
  const auto known = descriptors_.emplace(notice.library, 0);
  if (known.second) known.first->second = FindDescriptor(notice.library);
  if (known.first->second == 0) return;
  UniqueFd fd(open(ProcPath(pid, "mem").c_str(), O_RDONLY | O_CLOEXEC));
  if (!fd)
    return recorder_.OnNote(Severity::kWarning,
                            "Generated kernels have no names, because the app's memory cannot be read (" +
                                ErrnoText(errno) +
                                "). Run 'sudo sysctl kernel.yama.ptrace_scope=1' on the target.");
  const FileSource memory(std::move(fd), INT64_MAX);
  std::set<std::string> listed;
  ListEntry entry{};
  memory.ReadAt(notice.load_bias + known.first->second + kFirstEntryOffset, &entry.next, sizeof entry.next);
  for (int count = 0;
       count < kMaxObjects && entry.next != 0 && memory.ReadAt(entry.next, &entry, sizeof entry); ++count) {
    const std::string object = memory.Read(entry.object, std::min(entry.size, kMaxObjectBytes));
    const std::string hash = ContentHash(MemorySource(object));
    listed.insert(hash);
    if (listed_[pid].count(hash) != 0) continue;
    std::string linked = LinkObject(object, memory);
    if (!linked.empty())
      recorder_.AddGeneratedObject(NowNs(), static_cast<uint32_t>(pid),
                                   std::make_shared<MemorySource>(std::move(linked)));
  }
  listed_[pid] = std::move(listed);
}

}  // namespace xprof
