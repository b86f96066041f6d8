// How each runtime is made to emit line tables for kernels that run on the CPU.
#pragma once

#include <string>
#include <vector>

#include "gpu/opencl/layer.h"

namespace xprof {

struct LineRecipe {
  std::string options;  // Empty when there are to be no lines.
  std::string why_not;  // For the user.
  cl_device_id device = nullptr;
};

LineRecipe RecipeFor(const std::vector<cl_device_id>& devices);

// Builds the trial's source in another process. Returns a warning that says why the app's own build must do
// without lines, or nothing.
std::string TryBuildElsewhere(const LineRecipe& recipe, TrialRequest trial);
// `verb` is what the compiler does.
std::string CompilerTrouble(const std::string& verb);

// Has the agent look for code that the device's runtime has just generated.
void AnnounceGeneratedCode(cl_device_id device);

bool IsCpu(cl_device_id device);

}  // namespace xprof
