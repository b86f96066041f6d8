// Gives the failures that any part of the host or the agent can meet a cause and a remedy.
#pragma once

#include <exception>
#include <string>

#include "target/base/problem.h"

namespace xprof {

// Whether this is the error with which the kernel refuses another thread or process.
bool IsOutOfTasks(const std::exception& error);
Problem OutOfTasks();

// For an exception in the agent.
Problem ExplainException(const std::exception& error);

}  // namespace xprof
