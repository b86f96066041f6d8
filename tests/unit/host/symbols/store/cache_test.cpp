#include "host/symbols/store/cache.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <fstream>

namespace xprof {
namespace {

using testing::ElementsAre;
using testing::UnorderedElementsAre;

class SmallCache : public testing::Test {
 protected:
  static constexpr CacheShelf kShelf = CacheShelf::kImages;
  static constexpr size_t kEntryBytes = 1000;
  static constexpr CacheLimits kRoomForTwo{.bytes = 2500};

  // Stores an entry in a run of its own, which trims at its end.
  void StoreInRun(const std::string& name, const CacheLimits& limits = kRoomForTwo) {
    Cache cache(directory_.path(), limits);
    ASSERT_NE(cache.Store(kShelf, name, MemorySource(contents_)), nullptr);
  }

  std::vector<std::string> Names() const {
    std::vector<std::string> names;
    for (const CacheEntry& entry : cache_.List(kShelf)) names.push_back(entry.name);
    return names;
  }

  const TemporaryDirectory directory_{{"/tmp"}};
  const std::string contents_ = std::string(kEntryBytes, 'x');
  Cache cache_{directory_.path(), kRoomForTwo};
};

TEST_F(SmallCache, GivesBackWhatWasStored) {
  StoreInRun("a");
  const auto entry = cache_.Open(kShelf, "a");
  ASSERT_NE(entry, nullptr);
  EXPECT_EQ(entry->Read(0, entry->size()), contents_);
}

TEST_F(SmallCache, EvictsWhatWasUsedLongestAgo) {
  StoreInRun("a");
  StoreInRun("b");
  cache_.Open(kShelf, "a");
  StoreInRun("c");
  EXPECT_THAT(Names(), ElementsAre("c", "a"));
}

TEST_F(SmallCache, BoundsTheNumberOfEntriesToo) {
  StoreInRun("a", {.entries = 1});
  StoreInRun("b", {.entries = 1});
  EXPECT_THAT(Names(), ElementsAre("b"));
}

TEST_F(SmallCache, SparesWhatAnotherRunHasPinned) {
  StoreInRun("a");
  cache_.Pin(kShelf, "a");
  StoreInRun("b");
  StoreInRun("c");
  EXPECT_THAT(Names(), UnorderedElementsAre("a", "c"));
}

TEST_F(SmallCache, ACutEntryIsMissingUntilItIsStoredAgain) {
  StoreInRun("a");
  fs::resize_file(cache_.PathOf(kShelf, "a"), kEntryBytes / 2);
  EXPECT_EQ(cache_.Open(kShelf, "a"), nullptr);
  StoreInRun("a");
  EXPECT_NE(cache_.Open(kShelf, "a"), nullptr);
}

TEST_F(SmallCache, OneChangedByteIsNoticed) {
  StoreInRun("a");
  std::fstream(cache_.PathOf(kShelf, "a")).seekp(kEntryBytes / 2).put('y');
  EXPECT_EQ(cache_.Open(kShelf, "a"), nullptr);
}

TEST_F(SmallCache, AFileOfZerosIsNoEntry) {
  StoreInRun("a");
  for (const size_t size : {size_t{16}, kEntryBytes}) {
    std::ofstream(cache_.PathOf(kShelf, "a")) << std::string(size, '\0');
    EXPECT_EQ(cache_.Open(kShelf, "a"), nullptr);
  }
}

}  // namespace
}  // namespace xprof
