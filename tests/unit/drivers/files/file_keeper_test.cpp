#include "drivers/files/file_keeper.h"

#include <elf.h>
#include <gtest/gtest.h>

#include <fstream>

#include "host/base/files.h"
#include "tests/unit/target/record/held_up_thread.h"
#include "tests/unit/target/record/scripted_files.h"

namespace xprof {
namespace {

constexpr uint64_t kLargeBytes = uint64_t{100} << 20;

TEST(PlanKeeping, CopiesWhatTheJobHasJustBuilt) {
  const KeepingPlan plan =
      PlanKeeping({.size = 1 << 20, .is_changed_in_run = true, .is_on_fixed_mount = true});
  EXPECT_TRUE(plan.copies);
  EXPECT_TRUE(plan.is_transient);
}

TEST(PlanKeeping, TrustsTheSystemsLibraries) {
  const KeepingPlan plan = PlanKeeping({.size = 1000, .is_installed = true, .is_on_fixed_mount = true});
  EXPECT_FALSE(plan.copies);
  EXPECT_FALSE(plan.is_transient);
}

TEST(PlanKeeping, NeverKeepsBusyADiskThatTheAppMayUnmount) {
  EXPECT_FALSE(PlanKeeping({.size = kLargeBytes, .is_on_new_mount = true}).holds);
  EXPECT_FALSE(PlanKeeping({.size = kLargeBytes, .is_installed = true, .is_on_new_mount = true}).holds);
  EXPECT_FALSE(PlanKeeping({.size = kLargeBytes}).holds);
}

TEST(PlanKeeping, HoldsADeletedFileThatIsTooLargeToCopy) {
  const KeepingPlan plan = PlanKeeping({.size = kLargeBytes, .is_deleted = true});
  EXPECT_FALSE(plan.copies);
  EXPECT_TRUE(plan.holds);
}

TEST(PlanKeeping, TheLikelierAFileIsToVanishTheLargerItsCopyMayBe) {
  constexpr uint64_t kMiB = 1 << 20;
  EXPECT_TRUE(PlanKeeping({.size = 64 * kMiB, .is_deleted = true}).copies);
  EXPECT_TRUE(PlanKeeping({.size = 64 * kMiB, .is_recent = true}).copies);
  EXPECT_TRUE(PlanKeeping({.size = 16 * kMiB, .is_recent = true, .is_on_fixed_mount = true}).copies);
  EXPECT_FALSE(PlanKeeping({.size = 17 * kMiB, .is_recent = true, .is_on_fixed_mount = true}).copies);
  EXPECT_TRUE(PlanKeeping({.size = 16 * kMiB, .is_on_new_mount = true}).copies);
  EXPECT_FALSE(PlanKeeping({.size = kMiB}).copies);
}

TEST(KeeperLimits, AreAsTheManualSays) {
  constexpr uint64_t kMiB = 1 << 20;
  EXPECT_EQ(KeeperLimits::For(/*descriptor_limit=*/256, /*memory_bytes=*/0, /*cores=*/1).descriptors, 33U);
  EXPECT_EQ(KeeperLimits::For(/*descriptor_limit=*/1 << 20, /*memory_bytes=*/0, /*cores=*/1).descriptors,
            256U);
  const auto copied_mib = [](uint64_t memory_mib, uint64_t cores) {
    return KeeperLimits::For(/*descriptor_limit=*/0, memory_mib * kMiB, cores).copied_bytes / kMiB;
  };
  EXPECT_EQ(copied_mib(8192, 16), 64U);
  EXPECT_EQ(copied_mib(8192, 244), 32U);
  EXPECT_EQ(copied_mib(8192, 1), 256U);
  EXPECT_EQ(copied_mib(128, 1), 16U);
}

// In the working directory, whose disk the keeper may hold files on.
class FreshFiles : public testing::Test {
 protected:
  static constexpr uint64_t kFileBytes = 65536;

  static std::string ElfFilledWith(char filler) {
    Elf64_Ehdr header{
        {ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, ELFCLASS64, ELFDATA2LSB, EV_CURRENT}, ET_DYN, EM_X86_64};
    std::string bytes(kFileBytes, filler);
    std::memcpy(bytes.data(), &header, sizeof header);
    return bytes;
  }

  fs::path PathOf(char name) const { return directory_.path() / std::string(1, name); }

  MappedImage WriteAndKeep(FileKeeper& keeper, char name) const {
    std::ofstream(PathOf(name)) << ElfFilledWith(name);
    FileOrigin origin;
    EXPECT_TRUE(FindOriginAt(PathOf(name), origin));
    const auto pid = static_cast<uint32_t>(getpid());
    return keeper.Keep({pid, pid}, PathOf(name), origin);
  }

  static std::string BytesOf(const MappedImage& image) { return image.bytes->Read(0, kFileBytes); }

  static size_t CountDescriptors() {
    return static_cast<size_t>(std::distance(fs::directory_iterator("/proc/self/fd"), {}));
  }

  const TemporaryDirectory directory_{{fs::current_path()}};
};

TEST_F(FreshFiles, ACopyOutlivesItsFile) {
  FileKeeper keeper({.descriptors = 4, .copied_bytes = kFileBytes});
  const MappedImage image = WriteAndKeep(keeper, 'a');
  std::ofstream(PathOf('a')) << ElfFilledWith('z');
  EXPECT_EQ(BytesOf(image), ElfFilledWith('a'));
  EXPECT_FALSE(image.live->state().holds_deleted_file);
}

TEST_F(FreshFiles, TheOldestCopyGivesWayUnlessTheHostAwaitsIt) {
  FileKeeper keeper({.descriptors = 4, .copied_bytes = 2 * kFileBytes});
  const MappedImage awaited = WriteAndKeep(keeper, 'a');
  awaited.live->SetAwaited(true);
  const MappedImage older = WriteAndKeep(keeper, 'b');
  const MappedImage newer = WriteAndKeep(keeper, 'c');
  EXPECT_EQ(awaited.live->state().copied_bytes, kFileBytes);
  EXPECT_EQ(older.live->state().copied_bytes, 0U);
  EXPECT_EQ(newer.live->state().copied_bytes, kFileBytes);
  EXPECT_EQ(BytesOf(older), ElfFilledWith('b'));  // It is still at its path.
}

TEST_F(FreshFiles, DescriptorsAreBounded) {
  FileKeeper keeper({.descriptors = 3, .copied_bytes = 0});
  const size_t before = CountDescriptors();
  std::vector<MappedImage> images;
  for (char name = 'a'; name <= 'z'; ++name) images.push_back(WriteAndKeep(keeper, name));
  EXPECT_EQ(CountDescriptors(), before + 3);
  EXPECT_EQ(BytesOf(images.front()), ElfFilledWith('a'));
}

TEST_F(FreshFiles, AnOverwrittenFileWithoutACopyIsLostAndNeverMisread) {
  FileKeeper keeper({.descriptors = 3, .copied_bytes = 0});
  const MappedImage image = WriteAndKeep(keeper, 'a');
  std::ofstream(PathOf('a')) << ElfFilledWith('z') << "longer";
  EXPECT_EQ(BytesOf(image), "");
  EXPECT_EQ(image.live->state().loss, FileLoss::kNoRoom);
}

TEST_F(FreshFiles, ADeletedFileIsCopiedOnceThereIsRoomAndThenClosed) {
  FileKeeper keeper({.descriptors = 3, .copied_bytes = kFileBytes});
  const MappedImage copied = WriteAndKeep(keeper, 'a');
  copied.live->SetAwaited(true);
  const MappedImage held = WriteAndKeep(keeper, 'b');
  ASSERT_EQ(held.live->state().copied_bytes, 0U);
  const size_t descriptors = CountDescriptors();

  copied.live->SetAwaited(false);
  fs::remove(PathOf('b'));
  keeper.ReleaseDeletedFiles();
  EXPECT_EQ(CountDescriptors(), descriptors - 1);
  EXPECT_EQ(BytesOf(held), ElfFilledWith('b'));
}

TEST_F(FreshFiles, ADeletedFileWithoutRoomForACopyStaysOpen) {
  FileKeeper keeper({.descriptors = 3, .copied_bytes = 0});
  const MappedImage image = WriteAndKeep(keeper, 'a');
  fs::remove(PathOf('a'));
  keeper.ReleaseDeletedFiles();
  EXPECT_TRUE(image.live->state().holds_deleted_file);
  EXPECT_EQ(BytesOf(image), ElfFilledWith('a'));
}

TEST_F(FreshFiles, AHeldFileThatIsOverwrittenIsClosedAndLost) {
  FileKeeper keeper({.descriptors = 3, .copied_bytes = 0});
  const size_t descriptors = CountDescriptors();
  const MappedImage image = WriteAndKeep(keeper, 'a');
  std::ofstream(PathOf('a')) << "shorter";
  keeper.ReleaseDeletedFiles();
  EXPECT_EQ(image.live->state().loss, FileLoss::kNoRoom);
  EXPECT_EQ(CountDescriptors(), descriptors);
}

TEST_F(FreshFiles, SmallReadsByPathAreCachedInPages) {
  FileKeeper keeper({.descriptors = 0, .copied_bytes = 0});
  const MappedImage image = WriteAndKeep(keeper, 'a');
  EXPECT_EQ(image.bytes->Read(4094, 4), "aaaa");
  fs::remove(PathOf('a'));
  EXPECT_EQ(image.bytes->Read(8190, 2), "aa");
  EXPECT_EQ(image.bytes->Read(8190, 4), "");
}

TEST_F(FreshFiles, ASlowCopyHoldsUpNobodyAndYieldsToAnEqualOne) {
  FileKeeper keeper({.descriptors = 3, .copied_bytes = 4 * kFileBytes});
  const std::string bytes = small_program::File(small_program::DebugFrame(), /*build_id_bytes=*/8);
  HeldUpThread held;
  ScriptedFile slow_memory(bytes);
  slow_memory.before_read = [&](uint64_t /*offset*/, size_t count) {
    if (count == bytes.size()) held.HoldHere();
  };

  MappedImage slow;
  MappedImage quick;
  held.Run([&] { slow = keeper.KeepCopyOf(slow_memory); },
           [&] {
             EXPECT_EQ(BytesOf(WriteAndKeep(keeper, 'a')), ElfFilledWith('a'));
             keeper.ReleaseDeletedFiles();
             quick = keeper.KeepCopyOf(MemorySource(bytes));
           });
  ASSERT_NE(slow.bytes, nullptr);
  EXPECT_EQ(slow.bytes, quick.bytes);
}

}  // namespace
}  // namespace xprof
