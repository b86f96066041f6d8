#include "target/base/check.h"

#include <unistd.h>

#include <cstdio>
#include <cstdlib>

namespace xprof {

void FailCheck(const char* condition, const char* file, int line) {
  dprintf(STDERR_FILENO,
          "xprof: internal error at %s:%d: '%s' does not hold\n"
          "xprof: this is a bug in xprof; please report it with the command that led to it\n",
          file, line, condition);
  std::abort();
}

}  // namespace xprof
