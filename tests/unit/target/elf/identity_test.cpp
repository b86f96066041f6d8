#include "target/elf/identity.h"

#include <gmock/gmock.h>

#include <cstring>

#include "target/base/content_hash.h"
#include "tests/unit/target/elf/made_elf.h"

namespace xprof {
namespace {

template <typename Class>
MemorySource FileWithBuildId() {
  MadeElfFile<Class> elf;
  elf.AddSection(".note.gnu.build-id", MadeNote("GNU", NT_GNU_BUILD_ID, "\x12\xab"));
  return MemorySource(elf.Bytes());
}

// A gibibyte of zeros, but for its last byte.
class HugeFile final : public ByteSource {
 public:
  explicit HugeFile(char last_byte) : last_byte_(last_byte) {}

  uint64_t size() const override { return uint64_t{1} << 30; }

  bool ReadAt(uint64_t offset, void* data, size_t count) const override {
    bytes_read += count;
    std::memset(data, 0, count);
    if (offset + count == size()) static_cast<char*>(data)[count - 1] = last_byte_;
    return Holds(offset, count);
  }

  mutable uint64_t bytes_read = 0;

 private:
  char last_byte_;
};

TEST(FileIdentity, IsTheBuildId) { EXPECT_EQ(IdentityOf(FileWithBuildId<Elf64Class>()), "12ab"); }

TEST(FileIdentity, IsOtherwiseAHash) {
  const MemorySource file(MadeElfFile<>().Bytes());
  EXPECT_EQ(IdentityOf(file), "h" + ContentHash(file));
}

// Stored results name such files so.
TEST(FileIdentity, OfA32BitFileIsAHashDespiteItsBuildId) {
  const MemorySource file = FileWithBuildId<Elf32Class>();
  EXPECT_EQ(IdentityOf(file), "h" + ContentHash(file));
}

TEST(FileIdentity, OfAHugeFileComesFromExcerptsThatReachItsEnd) {
  const HugeFile file('a');
  const std::string identity = IdentityOf(file);
  EXPECT_THAT(identity, testing::StartsWith("hh"));
  EXPECT_EQ(file.bytes_read >> 20, 64U);
  EXPECT_NE(identity, IdentityOf(HugeFile('b')));
}

}  // namespace
}  // namespace xprof
