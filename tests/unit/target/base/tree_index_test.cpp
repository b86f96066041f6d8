#include "target/base/tree_index.h"

#include <gtest/gtest.h>

#include <map>
#include <random>
#include <vector>

#include "target/base/flat_map.h"

namespace xprof {
namespace {

TEST(FlatMapModel, AgreesWithAnOrderedMapWhileItGrows) {
  std::mt19937_64 random(1);
  FlatMap<int> map;
  std::map<uint64_t, int> model;
  for (int step = 0; step < 3000; ++step) {
    const uint64_t key = (random() % 1500) << 12;
    const auto [value, is_new] = map.Insert(key);
    ASSERT_EQ(is_new, !model.contains(key));
    ASSERT_EQ(value, model[key]);
    value = step;
    model[key] = step;
  }
  EXPECT_EQ(map.size(), model.size());
  EXPECT_EQ(map.Find(1), nullptr);
  EXPECT_EQ(map.Find(FlatMap<int>::kEmpty), nullptr);
}

TEST(TreeIndexModel, MakesOneNodeForEachParentAndKey) {
  std::mt19937 random(1);
  TreeIndex index;
  std::vector<uint64_t> nodes = {UINT64_MAX};  // The root.
  std::map<uint64_t, uint32_t> model;
  for (int stack = 0; stack < 500; ++stack) {
    uint32_t parent = 0;
    for (int depth = 0; depth < 6; ++depth) {
      const auto key = static_cast<uint32_t>(random() % 3);
      const auto next_id = static_cast<uint32_t>(nodes.size());
      const uint32_t expected = model.emplace(PairKey(parent, key), next_id).first->second;
      const uint32_t child = index.Child(parent, key, next_id, [&](uint32_t node) { return nodes[node]; });
      ASSERT_EQ(child, expected);
      if (child == next_id) nodes.push_back(PairKey(parent, key));
      parent = child;
    }
  }
}

}  // namespace
}  // namespace xprof
