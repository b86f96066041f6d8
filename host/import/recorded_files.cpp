#include "host/import/recorded_files.h"

#include <fmt/format.h>
#include <sys/utsname.h>

#include "target/base/text.h"
#include "target/elf/elf_layout.h"

namespace xprof {

RecordedFiles::RecordedFiles(const PerfFile& recording, ImageStore& store)
    : recording_(recording), store_(store), build_ids_(recording.build_ids) {
  utsname here{};
  uname(&here);
  is_from_here_ = recording.machine.host == here.nodename && recording.kernel_release == here.release;
}

// The kernel's addresses change with each boot.
void RecordedFiles::NoteKernelSymbol(const std::string& name, uint64_t address) {
  if (!is_from_here_ || address == 0 || !kernel_identity_.empty()) return;
  const std::string symbols = ReadKernelSymbols();
  if (!Contains(symbols, fmt::format("{:x} T {}\n", address, name))) return;
  kernel_identity_ = own_.KernelIdentity();
  Store({0, ImageKind::kKernel, "vmlinux", kernel_identity_}, symbols);
}

std::string RecordedFiles::IdentityOfMissing(const std::string& path) {
  const auto found = build_ids_.find(path);
  return found != build_ids_.end() ? found->second : "";
}

std::shared_ptr<const ByteSource> RecordedFiles::OpenMapped(TaskId /*task*/, const Mapping& mapping) {
  const auto [entry, is_new] = opened_.try_emplace(mapping.path + IdentityOfMissing(mapping.path));
  if (is_new) entry->second = Find(mapping.path);
  return entry->second;
}

std::shared_ptr<const ByteSource> RecordedFiles::Vdso() {
  const auto [entry, is_new] = opened_.try_emplace("[vdso]");
  const auto own = own_.Vdso();
  if (!is_new || !own || (!is_from_here_ && IdentityOfMissing("[vdso]") != IdentityOf(*own)))
    return entry->second;
  Store({0, ImageKind::kVdso, "[vdso]", IdentityOf(*own), own->size()}, own->Read(0, own->size()));
  return entry->second = own;
}

// perf notes build ids only for files that hold a sample, and not at all in a pipe.
std::shared_ptr<FileSource> RecordedFiles::Find(const std::string& path) {
  const std::string build_id = IdentityOfMissing(path);
  if (!build_id.empty()) return store_.Find({0, ImageKind::kFile, path, build_id}).file;
  std::vector<fs::path> candidates;
  for (const fs::path& directory : store_.paths().binaries) candidates.push_back(directory / BaseName(path));
  if (!store_.paths().sysroot.empty())
    candidates.push_back(store_.paths().sysroot / fs::path(path).relative_path());
  if (is_from_here_) candidates.emplace_back(path);
  for (const fs::path& candidate : candidates) {
    auto file = FileSource::Open(candidate);
    if (!file || ArchitectureName(ReadElfLayout(*file).machine) != recording_.machine.architecture) continue;
    unverified_.insert(BaseName(path));
    return file;
  }
  return nullptr;
}

void RecordedFiles::Store(const ImageRecord& image, const std::string& bytes) {
  UniqueFd file = AnonymousFile();
  if (WriteAll(file.get(), bytes))
    store_.AddPulled(image, std::make_shared<FileSource>(std::move(file), bytes.size()));
}

}  // namespace xprof
