// Describes an Arc B580 to the runtime.
#include <algorithm>
#include <cerrno>
#include <initializer_list>
#include <string>

#include "driver.h"
#include "stall_stream.h"
#include "stand_in.h"

namespace xe_stand_in {
namespace {

constexpr uint32_t kCoreCount = 20;
constexpr uint64_t kGibibyte = uint64_t{1} << 30;
constexpr uint32_t kSystemPageBytes = 4096;
constexpr uint32_t kCardPageBytes = 65536;
// The numbers of the two regions of memory.
constexpr uint16_t kSystemMemory = 0;
constexpr uint16_t kCardMemory = 1;

template <typename... Values>
std::string BytesOf(const Values&... values) {
  std::string bytes;
  (bytes.append(reinterpret_cast<const char*>(&values), sizeof values), ...);
  return bytes;
}

// Most answers are a count, padded to 64 bits, and that many items.
template <typename Item>
std::string CountedList(std::initializer_list<Item> items) {
  std::string bytes = BytesOf(uint64_t{items.size()});
  for (const Item& item : items) bytes += BytesOf(item);
  return bytes;
}

std::string Configuration() {
  constexpr uint64_t kDeviceId = 0xe20b;
  constexpr uint64_t kAddressBits = 48;
  constexpr uint64_t kHighestPriority = 2;
  return CountedList<uint64_t>(
      {kDeviceId, DRM_XE_QUERY_CONFIG_FLAG_HAS_VRAM, kCardPageBytes, kAddressBits, kHighestPriority});
}

std::string Engines() {
  const auto engine_of = [](uint16_t engine_class) {
    drm_xe_engine engine{};
    engine.instance.engine_class = engine_class;
    return engine;
  };
  return CountedList({engine_of(DRM_XE_ENGINE_CLASS_RENDER), engine_of(DRM_XE_ENGINE_CLASS_COPY),
                      engine_of(DRM_XE_ENGINE_CLASS_COMPUTE)});
}

std::string MemoryRegions() {
  drm_xe_mem_region system{};
  system.mem_class = DRM_XE_MEM_REGION_CLASS_SYSMEM;
  system.instance = kSystemMemory;
  system.min_page_size = kSystemPageBytes;
  system.total_size = 16 * kGibibyte;

  drm_xe_mem_region card{};
  card.mem_class = DRM_XE_MEM_REGION_CLASS_VRAM;
  card.instance = kCardMemory;
  card.min_page_size = kCardPageBytes;
  card.total_size = 12 * kGibibyte;
  card.cpu_visible_size = card.total_size;
  return CountedList({system, card});
}

std::string GraphicsUnits() {
  drm_xe_gt unit{};
  unit.reference_clock = kTicksPerSecond;
  unit.near_mem_regions = 1 << kCardMemory;
  unit.far_mem_regions = 1 << kSystemMemory;
  unit.ip_ver_major = 20;
  unit.ip_ver_minor = 1;
  return CountedList({unit});
}

// The firmware's table has a key, a length in words, and a value in each entry.
std::string FirmwareTable() {
  enum Key : uint8_t {
    kSlices = 1,
    kDualSubslices = 2,
    kUnitsPerDualSubslice = 3,
    kThreadsPerUnit = 15,
    kCacheBankKibibytes = 64,
    kLocalMemoryKibibytes = 65,
    kSubslices = 70,
    kUnitsPerSubslice = 71,
    kLocalMemoryPerSubslice = 73,
  };
  const auto entry = [](Key key, uint32_t value) { return BytesOf(uint32_t{key}, uint32_t{1}, value); };
  return entry(kSlices, 5) + entry(kDualSubslices, kCoreCount) + entry(kUnitsPerDualSubslice, 8) +
         entry(kThreadsPerUnit, 8) + entry(kCacheBankKibibytes, 256) + entry(kLocalMemoryKibibytes, 128) +
         entry(kSubslices, kCoreCount) + entry(kUnitsPerSubslice, 8) + entry(kLocalMemoryPerSubslice, 128);
}

std::string Topology() {
  const auto mask_of = [](uint16_t type, unsigned count) {
    constexpr uint16_t kGraphicsUnit = 0;
    const uint64_t mask = (uint64_t{1} << count) - 1;
    return BytesOf(kGraphicsUnit, type, uint32_t{sizeof mask}, mask);
  };
  return mask_of(DRM_XE_TOPO_DSS_GEOMETRY, kCoreCount) + mask_of(DRM_XE_TOPO_DSS_COMPUTE, kCoreCount) +
         mask_of(DRM_XE_TOPO_L3_BANK, 8) + mask_of(DRM_XE_TOPO_SIMD16_EU_PER_DSS, 8);
}

std::string Clocks() {
  drm_xe_query_engine_cycles clocks{};
  clocks.clockid = CLOCK_MONOTONIC_RAW;
  clocks.width = 64;
  clocks.cpu_timestamp = NowNs();
  clocks.engine_cycles = TicksAt(clocks.cpu_timestamp);
  return BytesOf(clocks);
}

// The rates are in cycles.
std::string StallSampling() {
  constexpr uint64_t kRateCount = 7;
  constexpr uint64_t kRateStep = 251;
  drm_xe_query_eu_stall sampling{};
  sampling.capabilities = DRM_XE_EU_STALL_CAPS_BASE;
  sampling.record_size = StallStream::kRecordBytes;
  sampling.per_xecore_buf_size = 512 << 10;
  sampling.num_sampling_rates = kRateCount;

  std::string bytes = BytesOf(sampling);
  for (uint64_t rate = 1; rate <= kRateCount; ++rate) bytes += BytesOf(rate * kRateStep);
  return bytes;
}

// Empty for a query that this driver does not know.
std::string AnswerTo(uint32_t query) {
  switch (query) {
    case DRM_XE_DEVICE_QUERY_CONFIG:
      return Configuration();
    case DRM_XE_DEVICE_QUERY_ENGINES:
      return Engines();
    case DRM_XE_DEVICE_QUERY_MEM_REGIONS:
      return MemoryRegions();
    case DRM_XE_DEVICE_QUERY_GT_LIST:
      return GraphicsUnits();
    case DRM_XE_DEVICE_QUERY_HWCONFIG:
      return FirmwareTable();
    case DRM_XE_DEVICE_QUERY_GT_TOPOLOGY:
      return Topology();
    case DRM_XE_DEVICE_QUERY_ENGINE_CYCLES:
      return Clocks();
    case DRM_XE_DEVICE_QUERY_EU_STALL:
      return Setting("XE_STAND_IN_STALLS") == "absent" ? "" : StallSampling();
    default:
      return "";
  }
}

}  // namespace

// The runtime first asks with a size of zero, to learn how much room it needs.
int AnswerQuery(drm_xe_device_query& query) {
  const std::string answer = AnswerTo(query.query);
  if (answer.empty()) return -EINVAL;

  // NOLINTNEXTLINE(performance-no-int-to-ptr): the kernel's interface has numbers for pointers.
  auto* room = reinterpret_cast<char*>(query.data);
  std::copy_n(answer.data(), std::min<size_t>(query.size, answer.size()), room);
  query.size = answer.size();
  return 0;
}

}  // namespace xe_stand_in
