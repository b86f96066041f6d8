#include "target/inject/client/forks.h"

#include <gtest/gtest.h>
#include <sys/wait.h>
#include <unistd.h>

namespace xprof::tracer {
namespace {

struct FreshInEachProcess {
  int value = 0;
};

struct SeesItsParent {
  explicit SeesItsParent(ParentProcess<SeesItsParent> parent)
      : value(parent.state != nullptr ? parent.state->value + 1 : 0) {}
  int value;
};

template <typename State>
int ValueInForkedChild() {
  const pid_t child = fork();
  if (child == 0) _exit(PerProcess<State>().value);
  int status = 0;
  waitpid(child, &status, 0);
  return WEXITSTATUS(status);
}

TEST(TracerStateAcrossForks, AChildStartsAfresh) {
  PerProcess<FreshInEachProcess>().value = 7;
  EXPECT_EQ(ValueInForkedChild<FreshInEachProcess>(), 0);
  EXPECT_EQ(PerProcess<FreshInEachProcess>().value, 7);
}

TEST(TracerStateAcrossForks, AChildMayAskForItsParentsState) {
  PerProcess<SeesItsParent>().value = 7;
  EXPECT_EQ(ValueInForkedChild<SeesItsParent>(), 8);
}

}  // namespace
}  // namespace xprof::tracer
