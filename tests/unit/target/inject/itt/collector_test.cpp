#include "target/inject/itt/collector.h"

#include <gtest/gtest.h>

#include <cstddef>
#include <string>

namespace xprof::tracer {
namespace {

class IttCollector : public testing::Test {
 protected:
  IttCollector() { stub_.functions = functions_; }

  char fallback_ = 0;
  void* create_domain_ = nullptr;
  void* begin_frame_ = nullptr;
  const IttFunction functions_[3] = {
      {.name = "__itt_domain_create", .pointer = &create_domain_, .fallback = &fallback_},
      {.name = "__itt_frame_begin_v3", .pointer = &begin_frame_, .fallback = &fallback_},
      {}};
  IttStub stub_{};
};

// In ittnotify_config.h, the list comes after 8 bytes, six longs, a mutex and three pointers.
TEST_F(IttCollector, TheStubHasIntelsLayout) {
  EXPECT_EQ(offsetof(IttStub, functions), 8 + 6 * sizeof(long) + sizeof(pthread_mutex_t) + 3 * sizeof(void*));
  EXPECT_EQ(offsetof(IttFunction, fallback), 3 * sizeof(void*));
  EXPECT_EQ(sizeof(IttFunction), 5 * sizeof(void*));
}

TEST_F(IttCollector, AFunctionThatWeLackGetsItsFallback) {
  ConnectIttStub(stub_);
  EXPECT_EQ(begin_frame_, &fallback_);
  EXPECT_NE(create_domain_, &fallback_);

  DisconnectIttStub(stub_);
  EXPECT_EQ(create_domain_, &fallback_);
}

TEST_F(IttCollector, ADomainIsMadeOnceAndKeepsACopyOfItsName) {
  ConnectIttStub(stub_);
  const auto create = reinterpret_cast<IttDomain* (*)(const char*)>(create_domain_);
  std::string name = "solver";
  const IttDomain* domain = create(name.c_str());
  name[0] = 'S';

  EXPECT_STREQ(domain->name, "solver");
  EXPECT_NE(domain->is_enabled, 0);
  EXPECT_EQ(create("solver"), domain);
  EXPECT_NE(create("Solver"), domain);
  EXPECT_EQ(create(nullptr), nullptr);
}

}  // namespace
}  // namespace xprof::tracer
