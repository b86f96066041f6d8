#include "target/record/time_sorter.h"

#include <gmock/gmock.h>

#include <string>

namespace xprof {
namespace {

std::string ReleasedBy(TimeSorter<char>& sorter) {
  std::string released;
  sorter.EndPass([&](char item) { released += item; });
  return released;
}

TEST(TimeSorter, ReleasesOnlyWhatIsNoNewerThanThePassBefore) {
  TimeSorter<char> sorter;
  sorter.Add(30, 'c');
  sorter.Add(10, 'a');
  EXPECT_EQ(ReleasedBy(sorter), "");
  sorter.Add(31, 'd');
  sorter.Add(20, 'b');
  EXPECT_EQ(ReleasedBy(sorter), "abc");
  EXPECT_EQ(ReleasedBy(sorter), "d");
  EXPECT_EQ(ReleasedBy(sorter), "");
}

TEST(TimeSorter, ItemsOfOneTimeKeepTheirOrder) {
  const std::string early = "abcdefghijklmnopqrstuvwxyz";
  const std::string late = "ABCDEFGHIJKLMNOPQRSTUVWXYZ";
  TimeSorter<char> sorter;
  for (size_t index = 0; index < early.size(); ++index) {
    sorter.Add(6, late[index]);
    sorter.Add(5, early[index]);
  }
  EXPECT_EQ(ReleasedBy(sorter), "");
  EXPECT_EQ(ReleasedBy(sorter), early + late);
}

}  // namespace
}  // namespace xprof
