// This process stands for the app.
#include "drivers/files/target_files.h"

#include <fcntl.h>
#include <gtest/gtest.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include <fstream>

#include "host/base/files.h"
#include "tests/unit/drivers/files/small_library.h"

namespace xprof {
namespace {

class OwnProcess : public testing::Test {
 protected:
  static constexpr uint64_t kAreaBytes = 1 << 16;

  ~OwnProcess() override { munmap(area_, kAreaBytes); }

  // Writes the file, and maps it over the area.
  Mapping MapFile(const std::string& bytes) {
    std::ofstream(path_) << bytes;
    const UniqueFd file(open(path_.c_str(), O_RDONLY | O_CLOEXEC));
    struct stat status {};
    EXPECT_EQ(fstat(file.get(), &status), 0);
    EXPECT_EQ(mmap(area_, kAreaBytes, PROT_READ, MAP_PRIVATE | MAP_FIXED, file.get(), 0), area_);
    return {.start = start_, .end = start_ + kAreaBytes, .inode = status.st_ino, .path = path_};
  }

  // Puts the library into the anonymous area, and searches for its code.
  FoundCode LoadAndSearch() {
    const std::string loaded = small_library::Loaded();
    loaded.copy(static_cast<char*>(area_), loaded.size());
    const Mapping mapping{.start = start_, .end = start_ + kAreaBytes, .path = "//anon"};
    FoundCode found;
    EXPECT_TRUE(files_.SearchCode(kAsOfNow, task_, mapping, start_ + small_library::kCode, found));
    return found;
  }

  const TemporaryDirectory directory_{{fs::current_path()}};
  const std::string path_ = directory_.path() / "library";
  const TaskId task_{static_cast<uint32_t>(getpid()), static_cast<uint32_t>(getpid())};
  void* const area_ = mmap(nullptr, kAreaBytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  const uint64_t start_ = reinterpret_cast<uintptr_t>(area_);
  TargetFiles files_{{.descriptors = 4, .copied_bytes = 1 << 20}};
};

TEST_F(OwnProcess, OneVersionOfAFileIsOneObject) {
  const Mapping mapping = MapFile(small_library::File());
  const auto bytes = files_.OpenMapped(task_, mapping);
  ASSERT_NE(bytes, nullptr);
  EXPECT_EQ(files_.OpenMapped(task_, mapping), bytes);
  EXPECT_EQ(files_.Vdso(), files_.Vdso());
}

TEST_F(OwnProcess, AFileThatChangedAfterTheMappingIsTakenOnlyIfMemoryMatchesIt) {
  constexpr uint64_t kLongAgoNs = 1;
  Mapping mapping = MapFile(small_library::File());
  mapping.inode = 0;  // So only the path is tried.
  EXPECT_EQ(files_.OpenAsOf(kLongAgoNs, task_, mapping).loss, FileLoss::kNone);
  fs::remove(path_);
  std::ofstream(path_) << small_library::File({.code_byte = 'x'});
  EXPECT_EQ(files_.OpenAsOf(kLongAgoNs, task_, mapping).loss, FileLoss::kGone);
}

TEST_F(OwnProcess, ADeletedFileIsFoundAmongTheDescriptorsOfItsProcess) {
  const Mapping mapping = MapFile(small_library::File());
  const UniqueFd file(open(path_.c_str(), O_RDONLY | O_CLOEXEC));
  fs::remove(path_);
  const MappedImage image = files_.OpenAsOf(kAsOfNow, task_, mapping);
  ASSERT_NE(image.bytes, nullptr);
  EXPECT_EQ(image.bytes->Read(0, image.bytes->size()), small_library::File());
}

TEST_F(OwnProcess, ALibraryInABundleIsNamedByItsOffset) {
  const Mapping mapping = MapFile(std::string(0x2000, 'z') + small_library::File());
  EXPECT_EQ(files_.OpenAsOf(kAsOfNow, task_, mapping).loss, FileLoss::kNotElf);
  FoundCode found;
  ASSERT_TRUE(files_.SearchCode(kAsOfNow, task_, mapping, mapping.start + 0x3000, found));
  EXPECT_EQ(found.mapping.path, path_ + "@0x2000");
  EXPECT_EQ(found.image.bytes->size(), small_library::kFileBytes);
}

TEST_F(OwnProcess, ALibraryInAnonymousMemoryIsRebuiltAndItsOverwritingIsNoticed) {
  const FoundCode found = LoadAndSearch();
  EXPECT_EQ(found.mapping.path, "libsmall.so");
  EXPECT_TRUE(found.image.is_rebuilt);
  EXPECT_TRUE(found.is_writable);
  EXPECT_EQ(files_.CompareWithMemory(task_, found.excerpts), MemoryMatch::kSame);
  static_cast<char*>(area_)[small_library::kCode] = 'x';
  EXPECT_EQ(files_.CompareWithMemory(task_, found.excerpts), MemoryMatch::kChanged);
}

TEST_F(OwnProcess, AnOpenFileThatMatchesIsPreferredToMemory) {
  std::ofstream(path_) << small_library::File();
  const UniqueFd file(open(path_.c_str(), O_RDONLY | O_CLOEXEC));
  const FoundCode found = LoadAndSearch();
  EXPECT_EQ(found.mapping.path, path_);
  EXPECT_FALSE(found.image.is_rebuilt);
}

}  // namespace
}  // namespace xprof
