// What the host and the agent say to each other. Both come from one build, so these may change freely as long
// as the number in the banner does. Each message's kType must be unique across the four headers below.
#pragma once

#include "target/link/app_messages.h"
#include "target/link/event_messages.h"
#include "target/link/probe_messages.h"
#include "target/link/run_messages.h"

// The line that an agent prints for --version and before its first frame. It is also how the host recognises
// an agent file that it cannot run.
#define XPROF_AGENT_BANNER_PREFIX "xprof-agent version "
#define XPROF_AGENT_BANNER XPROF_AGENT_BANNER_PREFIX XPROF_VERSION " protocol 3"
// What an agent that cannot start prints in place of the banner, before a line of cause and one of remedy.
#define XPROF_AGENT_REFUSAL "xprof-agent cannot start\n"
