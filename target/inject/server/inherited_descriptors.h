// For a fork of the agent that lives on without an exec.
//
// A file stays open until every copy of its descriptor is closed. With a copy in such a fork, an event that
// the agent closes would go on sampling, and a pipe that it closes would not end.
#pragma once

#include <initializer_list>

namespace xprof {

// It allocates no memory, and needs one free descriptor.
void CloseDescriptorsExcept(std::initializer_list<int> kept);

}  // namespace xprof
