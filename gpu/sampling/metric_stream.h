// A stream of measurements that a GPU takes of itself, read through Level Zero's tools interface.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "gpu/common/level_zero_calls.h"

namespace xprof::tracer {

// One value for each metric of the group. Whole numbers are exact, since none needs over 53 bits.
using MetricRow = std::vector<double>;
// The rows of each tile of the device.
using TileRows = std::vector<std::vector<MetricRow>>;

enum class StreamObstacle : uint8_t {
  kNotEnabled,  // The driver offers no metrics, and cannot be made to now.
  kNoGroup,     // It offers others.
  kRefused,     // The kernel did not open the stream.
};

struct StreamFailure {
  StreamObstacle obstacle = StreamObstacle::kRefused;
  ze_result_t status = ZE_RESULT_SUCCESS;
  bool can_enable = false;  // The driver can turn metrics on while it runs.
};

// Not thread-safe.
class MetricStream {
 public:
  struct Request {
    ze_context_handle_t context;
    ze_device_handle_t device;
    const char* group;
    uint32_t period_ns;  // The driver rounds it.
  };

  // Null if it fails. `ze` must outlive the stream.
  static std::unique_ptr<MetricStream> Open(const LevelZeroCalls& ze, const Request& request,
                                            StreamFailure& failure);
  MetricStream(const MetricStream&) = delete;
  MetricStream& operator=(const MetricStream&) = delete;
  ~MetricStream();

  const std::vector<std::string>& metric_names() const { return metric_names_; }
  // What has been measured since the last call.
  TileRows Read();
  // The device's buffer has overflowed at some time, or the driver could not decode it.
  bool has_lost_data() const { return has_lost_data_; }

 private:
  MetricStream(const LevelZeroCalls& ze, const Request& request) : ze_(ze), request_(request) {}

  std::optional<StreamFailure> FindGroup();
  std::optional<StreamFailure> Start();
  void Decode(size_t raw_bytes, TileRows& rows);
  bool Check(ze_result_t status);

  const LevelZeroCalls& ze_;
  const Request request_;
  zet_metric_group_handle_t group_ = nullptr;
  zet_metric_streamer_handle_t streamer_ = nullptr;
  std::vector<std::string> metric_names_;
  std::vector<uint8_t> raw_;
  bool is_group_active_ = false;
  bool has_lost_data_ = false;
};

}  // namespace xprof::tracer
