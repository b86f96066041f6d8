// Lets a test look at the Error that some code throws.
#pragma once

#include <gtest/gtest.h>

#include <functional>

#include "host/base/error.h"

namespace xprof {

// Fails the test if `action` throws nothing.
inline Error ErrorThrownBy(const std::function<void()>& action) {
  try {
    action();
  } catch (const Error& error) {
    return error;
  }
  ADD_FAILURE() << "no Error was thrown";
  return {"", "", ExitStatus::kOk};
}

}  // namespace xprof
