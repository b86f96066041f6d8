#include "target/agent/kept_uploads.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <sys/sysinfo.h>
#include <sys/vfs.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <ctime>
#include <tuple>
#include <vector>

#include "target/base/byte_source.h"
#include "target/base/content_hash.h"
#include "target/base/posix.h"
#include "target/base/text.h"
#include "target/system/proc_files.h"

namespace xprof {
namespace {

constexpr const char* kKeptUploadPrefix = "upload-";

struct KeptUpload {
  std::string path;
  uint64_t size;
  timespec last_use;
};

bool WasUsedEarlier(const KeptUpload& one, const KeptUpload& other) {
  return std::tie(one.last_use.tv_sec, one.last_use.tv_nsec) <
         std::tie(other.last_use.tv_sec, other.last_use.tv_nsec);
}

// The one that was used longest ago comes first.
std::vector<KeptUpload> ListKeptUploads(const std::string& directory) {
  std::vector<KeptUpload> uploads;
  for (const std::string& name : ListDirectory(directory)) {
    const std::string path = directory + "/" + name;
    struct stat status {};
    if (!StartsWith(name, kKeptUploadPrefix) || lstat(path.c_str(), &status) != 0) continue;
    uploads.push_back({path, static_cast<uint64_t>(status.st_size), status.st_mtim});
  }
  std::sort(uploads.begin(), uploads.end(), WasUsedEarlier);
  return uploads;
}

uint64_t BytesOfKeptUploads(const std::string& directory) {
  uint64_t bytes = 0;
  for (const KeptUpload& upload : ListKeptUploads(directory)) bytes += upload.size;
  return bytes;
}

void GiveUpOldestUploads(const std::string& directory, uint64_t wanted_bytes) {
  uint64_t freed_bytes = 0;
  for (const KeptUpload& upload : ListKeptUploads(directory)) {
    if (freed_bytes >= wanted_bytes) return;
    unlink(upload.path.c_str());
    freed_bytes += upload.size;
  }
}

StorageRoom MeasureRoom(const std::string& directory) {
  constexpr uint32_t kTmpfsMagic = 0x01021994;
  constexpr uint32_t kRamfsMagic = 0x858458f6;
  StorageRoom room;
  struct statfs file_system {};
  struct sysinfo machine {};
  if (statfs(directory.c_str(), &file_system) != 0 || sysinfo(&machine) != 0) return room;

  room.free_bytes = uint64_t{file_system.f_bavail} * static_cast<uint64_t>(file_system.f_bsize);
  const auto type = static_cast<uint32_t>(file_system.f_type);
  if (type != kTmpfsMagic && type != kRamfsMagic) return room;

  room.memory_bytes = uint64_t{machine.totalram} * machine.mem_unit;
  const bool has_no_limit = file_system.f_blocks == 0;
  if (has_no_limit) room.free_bytes = uint64_t{machine.freeram} * machine.mem_unit;
  return room;
}

bool CopyToNewFile(const FileSource& source, const std::string& path, mode_t mode) {
  constexpr uint64_t kBlockBytes = 256 << 10;
  const UniqueFd file(open(path.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode));
  if (!file) return false;
  for (uint64_t offset = 0; offset < source.size(); offset += kBlockBytes) {
    const std::string block = source.Read(offset, std::min(kBlockBytes, source.size() - offset));
    if (block.empty() || !WriteAll(file.get(), block)) return false;
  }
  return true;
}

bool FileHasHash(const std::string& path, const std::string& hash) {
  const auto file = FileSource::Open(path);
  return file && ContentHash(*file) == hash;
}

}  // namespace

uint64_t UploadBudget(const StorageRoom& room, uint64_t kept_bytes) {
  constexpr uint64_t kMostBytes = uint64_t{1} << 30;
  constexpr uint64_t kPartsOfFreeSpace = 4;
  constexpr uint64_t kPartsOfMemory = 32;  // What the copies take there, the app lacks.
  const uint64_t budget = std::min(kMostBytes, (room.free_bytes + kept_bytes) / kPartsOfFreeSpace);
  return room.memory_bytes == 0 ? budget : std::min(budget, room.memory_bytes / kPartsOfMemory);
}

bool KeptUploads::Restore(const std::string& hash, uint64_t size, const std::string& path) const {
  const std::string kept_path = directory_ + "/" + kKeptUploadPrefix + BaseName(hash);
  if (const auto kept = FileSource::Open(kept_path)) {
    // What is checked is the file that will run.
    if (CopyToNewFile(*kept, path, S_IRWXU) && FileHasHash(path, hash)) {
      futimens(kept->fd(), /*times=*/nullptr);  // The modification time tells the last use.
      return true;
    }
    unlink(path.c_str());
    unlink(kept_path.c_str());
  }

  constexpr uint64_t kSpareBytes = 1 << 20;  // A file takes whole blocks, and a directory entry.
  const uint64_t needed_bytes = size + kSpareBytes;
  const uint64_t free_bytes = MeasureRoom(directory_).free_bytes;
  if (free_bytes < needed_bytes) GiveUpOldestUploads(directory_, needed_bytes - free_bytes);
  return false;
}

void KeptUploads::Keep(const std::string& path) const {
  KeepWithin(path, UploadBudget(MeasureRoom(directory_), BytesOfKeptUploads(directory_)));
}

void KeptUploads::KeepWithin(const std::string& path, uint64_t budget_bytes) const {
  const auto file = FileSource::Open(path);
  if (!file || file->size() > budget_bytes) return;
  const uint64_t needed_bytes = BytesOfKeptUploads(directory_) + file->size();
  if (needed_bytes > budget_bytes) GiveUpOldestUploads(directory_, needed_bytes - budget_bytes);

  // The draft lies beside the file, and so is removed with it if the agent is killed now.
  const std::string draft = path + ".draft";
  const std::string kept_path = directory_ + "/" + kKeptUploadPrefix + ContentHash(*file);
  const bool is_kept =
      CopyToNewFile(*file, draft, S_IRUSR | S_IWUSR) && std::rename(draft.c_str(), kept_path.c_str()) == 0;
  if (!is_kept) unlink(draft.c_str());
}

}  // namespace xprof
