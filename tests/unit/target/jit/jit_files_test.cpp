#include "target/jit/jit_files.h"

#include <gmock/gmock.h>
#include <unistd.h>

#include <filesystem>
#include <fstream>

#include "tests/unit/target/record/held_up_thread.h"

namespace xprof {
namespace {

using testing::ElementsAre;

// This process stands for the app, so the map is at its own path in /tmp.
class JitFilesTest : public testing::Test, public JitSink {
 protected:
  ~JitFilesTest() override { unlink(map_path_.c_str()); }

  void AppendToMap(const std::string& lines) const { std::ofstream(map_path_, std::ios::app) << lines; }

  std::vector<JitHint> TakeJitHints() override { return std::exchange(hints_, {}); }
  void AddGeneratedFunction(const GeneratedFunctionRecord& function) override {
    before_function_();
    names_.push_back(function.name);
  }
  void AddGeneratedObject(uint64_t /*time_ns*/, uint32_t /*pid*/,
                          std::shared_ptr<const ByteSource> /*object*/) override {}
  void OnTopicalNote(const NoteRecord& /*note*/) override {}

  const std::string map_path_ = "/tmp/perf-" + std::to_string(getpid()) + ".map";
  std::vector<JitHint> hints_ = {{static_cast<uint32_t>(getpid()), ""}};
  std::function<void()> before_function_ = [] {};
  std::vector<std::string> names_;
  JitFiles files_{*this};
};

TEST_F(JitFilesTest, AMapIsFollowedFromBeforeItExistsAndReadOnce) {
  files_.Finish();
  AppendToMap("10 1 first\n");
  files_.Finish();
  hints_ = {{static_cast<uint32_t>(getpid()), ""}};
  AppendToMap("20 1 second\n");
  files_.Finish();
  EXPECT_THAT(names_, ElementsAre("first", "second"));
}

TEST_F(JitFilesTest, NothingIsReadWithoutAHint) {
  hints_.clear();
  AppendToMap("10 1 first\n");
  files_.Tick(files_.Tick(0));
  files_.Finish();
  EXPECT_THAT(names_, ElementsAre());
}

TEST_F(JitFilesTest, TheMapOfAnEarlierProcessIsIgnored) {
  AppendToMap("10 1 stale\n");
  std::filesystem::last_write_time(map_path_,
                                   std::filesystem::last_write_time(map_path_) - std::chrono::minutes(1));
  files_.Finish();
  EXPECT_THAT(names_, ElementsAre());
}

TEST_F(JitFilesTest, ATickNeverWaitsForAReading) {
  AppendToMap("10 1 first\n");
  HeldUpThread held;
  before_function_ = [&] { held.HoldHere(); };
  std::promise<uint64_t> next_tick_ns;
  held.Run([&] { next_tick_ns.set_value(files_.Tick(files_.Tick(0))); },
           [&] {
             const uint64_t due_ns = next_tick_ns.get_future().get();
             EXPECT_GT(files_.Tick(due_ns), due_ns);
           });
  AppendToMap("20 1 second\n");
  files_.Finish();
  EXPECT_THAT(names_, ElementsAre("first", "second"));
}

}  // namespace
}  // namespace xprof
