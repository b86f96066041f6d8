// Serves the host: probes and uploads, then at most one run, and then files until the link closes.
#pragma once

#include "target/agent/inherited_state.h"
#include "target/agent/process_tree.h"
#include "target/agent/scratch.h"
#include "target/link/link.h"

namespace xprof {

// For the worker's main thread. Returns once the link is down.
void ServeHost(Link& link, const InheritedState& inherited, ProcessTree& tree, const Scratch& scratch);

}  // namespace xprof
