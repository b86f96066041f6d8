#include "host/symbols/store/cache.h"

#include <fcntl.h>
#include <lzma.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <optional>
#include <thread>
#include <utility>

#include "host/base/values.h"

namespace xprof {
namespace {

// In the order of CacheShelf.
constexpr std::array kCacheShelfNames{"images", "debug", "unwind", "kernels"};
constexpr uint64_t kCacheBlockBytes = 128 << 10;

// It follows the entry's bytes, where no reader of ELF looks.
struct CacheTrailer {
  uint64_t size = 0;
  uint64_t checksum = 0;
};

struct ShelvedFile {
  fs::path path;
  uint64_t size = 0;
  uint64_t used_ns = 0;
  bool is_pinned = false;      // A lease has a link to it.
  bool is_unfinished = false;  // The hidden file of an AtomicFile, on a file system that needs one.
};

std::optional<uint64_t> ChecksumOfStart(const ByteSource& file, uint64_t size) {
  std::vector<uint8_t> block(std::min(size, kCacheBlockBytes));
  uint64_t checksum = 0;
  for (uint64_t offset = 0; offset < size; offset += kCacheBlockBytes) {
    const uint64_t count = std::min(kCacheBlockBytes, size - offset);
    if (!file.ReadAt(offset, block.data(), count)) return std::nullopt;
    checksum = lzma_crc64(block.data(), count, checksum);
  }
  return ~checksum;  // Or a file of zeros would pass for an empty entry.
}

std::shared_ptr<FileSource> WithoutTrailer(const FileSource& file, const CacheTrailer& trailer) {
  UniqueFd fd(fcntl(file.fd(), F_DUPFD_CLOEXEC, 0));
  return fd ? std::make_shared<FileSource>(std::move(fd), trailer.size) : nullptr;
}

std::shared_ptr<FileSource> OpenIfSound(const fs::path& path) {
  const auto file = FileSource::Open(path);
  CacheTrailer trailer;
  if (!file || file->size() < sizeof trailer) return nullptr;
  const uint64_t size = file->size() - sizeof trailer;
  if (!file->ReadAt(size, &trailer, sizeof trailer) || trailer.size != size) return nullptr;
  if (ChecksumOfStart(*file, size) != trailer.checksum) return nullptr;
  return WithoutTrailer(*file, trailer);
}

// Appends the trailer to what was written, and returns the entry.
std::shared_ptr<FileSource> SealEntry(const AtomicFile& entry) {
  const auto written = FileSource::Open(entry.temporary_path());
  if (!written) return nullptr;
  const std::optional<uint64_t> checksum = ChecksumOfStart(*written, written->size());
  if (!checksum) return nullptr;
  const CacheTrailer trailer{written->size(), *checksum};
  if (lseek(entry.fd(), 0, SEEK_END) < 0) return nullptr;
  if (!WriteAll(entry.fd(), &trailer, sizeof trailer)) return nullptr;
  return WithoutTrailer(*written, trailer);
}

// The time of the last write serves as that of the last use, since few file systems keep access times.
void MarkAsUsed(const FileSource& entry) {
  const timespec now = ToTimespec(NowNs(CLOCK_REALTIME));
  const timespec times[] = {now, now};
  futimens(entry.fd(), times);
}

void AppendShelvedFiles(const fs::path& directory, std::vector<ShelvedFile>& files) {
  for (const fs::path& path : ListDirectory(directory)) {
    struct stat status {};
    if (lstat(path.c_str(), &status) != 0 || !S_ISREG(status.st_mode)) continue;
    files.push_back({.path = path,
                     .size = static_cast<uint64_t>(status.st_size),
                     .used_ns = status.st_mtim.tv_sec * kSecond + status.st_mtim.tv_nsec,
                     .is_pinned = status.st_nlink > 1,
                     .is_unfinished = path.filename().string().starts_with('.')});
  }
}

}  // namespace

CacheLimits CacheLimits::FromEnvironment() {
  CacheLimits limits;
  const std::string setting = Environment("XPROF_CACHE_MB");
  if (setting.empty()) return limits;
  limits.bytes = std::min(ParseCount(setting, "XPROF_CACHE_MB"), UINT64_MAX / kMebibyte) * kMebibyte;
  // Whoever raises the bound wants to keep more, be it large files or small ones.
  limits.entries *= std::max<uint64_t>(1, limits.bytes / CacheLimits().bytes);
  return limits;
}

Cache::Cache(fs::path root, const CacheLimits& limits) : root_(std::move(root)), limits_(limits) {}

Cache::~Cache() {
  lease_.reset();
  if (untrimmed_bytes_ > 0) Trim();
}

fs::path Cache::PathOf(CacheShelf shelf, const std::string& name) const {
  return root_ / kCacheShelfNames[static_cast<size_t>(shelf)] / name;
}

std::shared_ptr<FileSource> Cache::Open(CacheShelf shelf, const std::string& name) const {
  auto entry = Peek(shelf, name);
  if (entry) MarkAsUsed(*entry);
  return entry;
}

std::shared_ptr<FileSource> Cache::Peek(CacheShelf shelf, const std::string& name) const {
  const fs::path path = PathOf(shelf, name);
  if (auto entry = OpenIfSound(path)) return entry;
  // Another process may have chosen it for eviction just before it was pinned.
  const std::lock_guard lock(lease_mutex_);
  return lease_ ? OpenIfSound(lease_->LinkTo(path)) : nullptr;
}

std::vector<CacheEntry> Cache::List(CacheShelf shelf) const {
  std::vector<ShelvedFile> files;
  AppendShelvedFiles(PathOf(shelf, ""), files);
  std::ranges::sort(files, std::greater(), &ShelvedFile::used_ns);
  std::vector<CacheEntry> entries;
  for (const ShelvedFile& file : files) {
    if (file.is_unfinished || file.size < sizeof(CacheTrailer)) continue;
    entries.push_back({file.path.filename(), file.size - sizeof(CacheTrailer)});
  }
  return entries;
}

std::shared_ptr<FileSource> Cache::Store(CacheShelf shelf, const std::string& name,
                                         const std::function<bool(int fd)>& write) {
  constexpr uint64_t kTrimsPerLimit = 8;
  const fs::path path = PathOf(shelf, name);
  if (!MakePrivateDirectory(path.parent_path())) return nullptr;

  // A long run must not wait for its end to evict what others have left. One that has outgrown the limit by
  // itself trims ever more rarely, since its own entries are pinned.
  const uint64_t bytes_between_trims = std::max(limits_.bytes, added_bytes_.load()) / kTrimsPerLimit;
  if (untrimmed_bytes_ > bytes_between_trims) Trim();

  std::shared_ptr<FileSource> entry;
  try {
    AtomicFile file(path);
    if (!write(file.fd())) return nullptr;
    entry = SealEntry(file);
    if (!entry) return nullptr;
    MarkAsUsed(*entry);
    file.Commit();
  } catch (const Error&) {
    return nullptr;
  }
  added_bytes_ += entry->size();
  untrimmed_bytes_ += entry->size() + sizeof(CacheTrailer);
  return entry;
}

std::shared_ptr<FileSource> Cache::Store(CacheShelf shelf, const std::string& name, const ByteSource& bytes) {
  return Store(shelf, name, [&](int fd) {
    if (!HasRoomFor(bytes.size())) {
      errno = ENOSPC;
      return false;
    }
    for (uint64_t offset = 0; offset < bytes.size(); offset += kCacheBlockBytes) {
      const std::string block = bytes.Read(offset, std::min(kCacheBlockBytes, bytes.size() - offset));
      if (block.empty() || !WriteAll(fd, block)) return false;
    }
    return true;
  });
}

bool Cache::HasRoomFor(uint64_t bytes) const {
  std::error_code error;
  const fs::space_info space = fs::space(root_, error);
  if (error || space.capacity == 0) return true;  // A disk in memory may have no stated size.
  if (bytes > space.available) return false;
  return added_bytes_ + bytes <= space.available - bytes;
}

// The ranks of a job all want the same binary at the same moment, and often share one home directory.
UniqueFd Cache::Claim(const std::string& name) const {
  constexpr uint64_t kLongestWaitNs = 10 * kSecond;
  constexpr auto kPause = std::chrono::milliseconds(10);
  // F_OFD_SETLK, which glibc 2.17 does not name. A kernel before 3.15 refuses it, and then each rank fetches
  // the binary for itself.
  constexpr int kSetOpenFileLock = 37;
  std::error_code ignored;
  fs::create_directories(root_, ignored);
  UniqueFd claims(open((root_ / "claims").c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0600));

  // Each name has one byte of that file to lock.
  struct flock byte {};
  byte.l_type = F_WRLCK;
  byte.l_start = static_cast<off_t>(std::hash<std::string>()(name) % INT32_MAX);
  byte.l_len = 1;
  const uint64_t deadline_ns = NowNs() + kLongestWaitNs;
  while (true) {
    const bool is_held_by_another = fcntl(claims.get(), kSetOpenFileLock, &byte) != 0 && errno == EAGAIN;
    if (!is_held_by_another || NowNs() >= deadline_ns) break;
    std::this_thread::sleep_for(kPause);
  }
  return claims;
}

void Cache::Pin(CacheShelf shelf, const std::string& name) {
  const std::lock_guard lock(lease_mutex_);
  if (!lease_) lease_ = std::make_unique<CacheLease>(root_);
  lease_->Pin(PathOf(shelf, name));
}

bool Cache::Trim() {
  constexpr uint64_t kLongestWriteNs = 3600 * kSecond;  // After that, its writer must have been killed.
  untrimmed_bytes_ = 0;
  CacheLease::RemoveAbandoned(root_);
  std::vector<ShelvedFile> files;
  for (const char* shelf : kCacheShelfNames) AppendShelvedFiles(root_ / shelf, files);
  std::ranges::sort(files, {}, &ShelvedFile::used_ns);

  uint64_t bytes = 0;
  for (const ShelvedFile& file : files) bytes += file.size;
  size_t count = files.size();
  const auto is_within_limits = [&] { return bytes <= limits_.bytes && count <= limits_.entries; };
  const uint64_t now_ns = NowNs(CLOCK_REALTIME);
  for (const ShelvedFile& file : files) {
    const bool is_abandoned = file.is_unfinished && file.used_ns + kLongestWriteNs < now_ns;
    const bool is_in_use = file.is_pinned || file.is_unfinished;
    const bool must_make_room = !is_in_use && !is_within_limits();
    if (!is_abandoned && !must_make_room) continue;
    unlink(file.path.c_str());
    bytes -= file.size;
    --count;
  }
  return is_within_limits();
}

}  // namespace xprof
