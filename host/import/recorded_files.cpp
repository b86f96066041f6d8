#include "host/import/recorded_files.h"

#include <fmt/format.h>
#include <sys/utsname.h>

#include <filesystem>
#include <tuple>
#include <vector>

#include "drivers/files/running_kernel.h"
#include "drivers/files/target_files.h"
#include "target/arch/arch.h"
#include "target/base/text.h"
#include "target/elf/elf_layout.h"
#include "target/elf/identity.h"

namespace xprof {
namespace {

bool IsFromThisMachine(const RecordingDescription& recording) {
  utsname here{};
  uname(&here);
  return recording.machine().host == here.nodename && recording.kernel_release() == here.release;
}

}  // namespace

RecordedFiles::RecordedFiles(const RecordingDescription& recording, ImageStore& store)
    : recording_(recording),
      store_(store),
      is_from_here_(IsFromThisMachine(recording)),
      build_ids_(recording.build_ids()) {}

// The kernel's addresses change with each boot, so its symbols serve only if this one is still in its place.
void RecordedFiles::AddKernelSymbol(const std::string& name, uint64_t address) {
  if (!is_from_here_ || address == 0 || !kernel_identity_.empty()) return;
  const std::string symbols = ReadKernelSymbols();
  if (!Contains(symbols, fmt::format("{:x} T {}\n", address, name))) return;

  kernel_identity_ = ReadKernelIdentity();
  KeepForSymbols({.kind = ImageKind::kKernel, .path = "vmlinux", .identity = kernel_identity_},
                 MemorySource(symbols));
}

std::shared_ptr<const ByteSource> RecordedFiles::OpenMapped(TaskId /*task*/, const Mapping& mapping) {
  const auto [entry, is_new] = files_.try_emplace(mapping.path + BuildIdOf(mapping.path));
  if (is_new) entry->second = FindFile(mapping.path);
  return entry->second;
}

std::shared_ptr<const ByteSource> RecordedFiles::Vdso() {
  if (!vdso_) vdso_ = FindVdso();
  return *vdso_;
}

std::string RecordedFiles::BuildIdOf(const std::string& path) const {
  const auto found = build_ids_.find(path);
  return found != build_ids_.end() ? found->second : "";
}

// perf notes build ids only for files that hold a sample, and not at all in a pipe.
std::shared_ptr<const ByteSource> RecordedFiles::FindFile(const std::string& path) {
  const std::string build_id = BuildIdOf(path);
  if (build_id.empty()) return FindByName(path);
  return store_.Find({.kind = ImageKind::kFile, .path = path, .identity = build_id}).file;
}

// Another machine's path may lead to another build here, so it counts only in the places that the user named.
std::shared_ptr<const ByteSource> RecordedFiles::FindByName(const std::string& path) {
  const SearchPaths& places = store_.paths();
  std::vector<fs::path> candidates;
  candidates.reserve(places.binaries.size());
  for (const fs::path& directory : places.binaries) candidates.push_back(directory / BaseName(path));
  if (!places.sysroot.empty()) candidates.push_back(places.sysroot / fs::path(path).relative_path());
  if (is_from_here_) candidates.emplace_back(path);

  for (const fs::path& candidate : candidates) {
    auto file = FileSource::Open(candidate);
    if (!file || ArchitectureName(ReadElfLayout(*file).machine) != recording_.machine().architecture)
      continue;
    unverified_.insert(BaseName(path));
    return file;
  }
  return nullptr;
}

// A recording does not hold its vDSO, but ours may be the same.
std::shared_ptr<const ByteSource> RecordedFiles::FindVdso() {
  const std::string path = "[vdso]";
  std::shared_ptr<const ByteSource> own = CopyOwnVdso();
  if (!own) return nullptr;
  const std::string identity = IdentityOf(*own);
  if (!is_from_here_ && BuildIdOf(path) != identity) return nullptr;

  KeepForSymbols({.kind = ImageKind::kVdso, .path = path, .identity = identity, .size = own->size()}, *own);
  return own;
}

// Without the copy the image's functions have no names, which the summary then says.
void RecordedFiles::KeepForSymbols(const ImageRecord& image, const ByteSource& bytes) {
  std::ignore = store_.KeepCopy(image, bytes);
}

}  // namespace xprof
