// The titles that more than one report uses. Each title stands on one line of the source: here, beside the
// one report that has it, with its dimension, or with its metric's role. Scripts depend on them all.
#pragma once

#include <string>

#include "host/query/dimensions.h"

namespace xprof::title {

// Columns.
constexpr const char* kAssembly = "Assembly";
constexpr const char* kDepth = "Depth";
constexpr const char* kDevice = "Device";
constexpr const char* kName = "Name";
constexpr const char* kSource = "Source";
constexpr const char* kTime = "Time";

// Columns of computing tasks, which the full table puts behind a prefix.
constexpr const char* kAverageTime = "Average Time";
constexpr const char* kInstanceCount = "Instance Count";
constexpr const char* kTotalTime = "Total Time";
constexpr const char* kWorkSize = "Work Size";

// What trees and comparisons put round the title of a metric.
constexpr const char* kTotalSuffix = ":Total";
constexpr const char* kSelfSuffix = ":Self";
constexpr const char* kFirstResultPrefix = "Result 1:";
constexpr const char* kSecondResultPrefix = "Result 2:";
constexpr const char* kDifferencePrefix = "Difference:";

// Follows the title of a dimension, where a column holds whole stacks of its values.
constexpr const char* kStackSuffix = " Stack";

// Rows of the summary and of -target-info.
constexpr const char* kArchitecture = "Architecture";
constexpr const char* kCollectorType = "Collector Type";
constexpr const char* kComputerName = "Computer Name";
constexpr const char* kCpu = "CPU";
constexpr const char* kCpuCount = "Logical CPU Count";
constexpr const char* kElapsedTime = "Elapsed Time";
constexpr const char* kOperatingSystem = "Operating System";
constexpr const char* kSampleCount = "Sample Count";
constexpr const char* kSamplingInterval = "Sampling Interval";
constexpr const char* kTopHotspots = "Top Hotspots";
constexpr const char* kUnsampledCpuTime = "Unsampled CPU Time";

inline std::string Of(const Dimension& dimension) { return std::string(dimension.header); }
inline std::string Of(DimensionId id) { return Of(GetDimension(id)); }

}  // namespace xprof::title
