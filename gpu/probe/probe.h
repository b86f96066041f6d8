#pragma once

namespace xprof {

// How many times each device runs the self-test's kernel.
constexpr int kProbeLaunches = 5;

// Reads a TrialRequest from stdin. Writes a TrialLetter to stdout before it builds, and one if it survives.
int RunTrial();

// Each runs a kernel on every device, and tells the agent what it measured itself.
void ExerciseOpenCl();
void ExerciseLevelZero();

}  // namespace xprof
