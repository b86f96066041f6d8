// A function's flow of control together with its loops.
#pragma once

#include <utility>
#include <vector>

#include "host/code/function_flow.h"
#include "host/code/loop_forest.h"

namespace xprof {

struct AnalyzedFunction {
  AnalyzedFunction(InstructionDecoder& decoder, std::vector<DecodedPart> parts)
      : flow(decoder, std::move(parts)), loops(flow) {}

  FunctionFlow flow;
  LoopForest loops;
};

}  // namespace xprof
