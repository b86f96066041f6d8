// Runs what the runtime submits to an engine.
#pragma once

#include <cstdint>

#include "engine_state.h"

namespace xe_stand_in {

// Returns at the end of the batch buffer that starts there. The runtime may keep one running for ever.
void RunBatch(EngineState& engine, uint64_t address);

// The command MI_MATH, with this many instructions for the engine's arithmetic unit.
void RunArithmetic(EngineState& engine, const uint32_t* instructions, uint32_t count);

// The command COMPUTE_WALKER, which launches a kernel.
void RunLaunch(EngineState& engine, const uint32_t* command);

}  // namespace xe_stand_in
