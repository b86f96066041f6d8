#include "host/pmu/cpu_family.h"

#include <algorithm>
#include <cstdlib>
#include <vector>

#include "target/base/text.h"

namespace xprof {
namespace {

// The values of "cpu family" in /proc/cpuinfo.
constexpr long kIntelCoreFamily = 6;
constexpr long kKnightsCornerFamily = 11;
constexpr long kZen1And2Family = 0x17;
constexpr long kZen3And4Family = 0x19;

struct IntelModels {
  std::vector<long> numbers;
  CpuModel model;
};

// The value in the first line of the form "name : value", or else an empty string.
std::string CpuinfoField(const std::string& cpuinfo, const std::string& name) {
  for (const std::string& line : Split(cpuinfo, '\n')) {
    const size_t colon = line.find(':');
    if (Trim(line.substr(0, colon)) == name) return Trim(line.substr(colon + 1));
  }
  return {};
}

long CpuinfoNumber(const std::string& cpuinfo, const std::string& name) {
  return std::strtol(CpuinfoField(cpuinfo, name).c_str(), nullptr, 10);
}

CpuModel IntelModel(long family, long number) {
  if (family == kKnightsCornerFamily) return {kKnightsCorner, "knc"};
  if (family != kIntelCoreFamily) return {kOtherIntel};

  static const IntelModels rows[] = {
      {{0x1a, 0x1e, 0x1f}, {kOtherIntel, "nhm"}},
      {{0x25}, {kOtherIntel, "wsm"}},
      {{0x2c, 0x2f}, {kOtherIntel, "wsm_dp"}},
      {{0x2a}, {kOtherIntel, "snb"}},
      {{0x2d}, {kOtherIntel, "snb_ep"}},
      {{0x3a}, {kOtherIntel, "ivb"}},
      {{0x3e}, {kOtherIntel, "ivb_ep"}},
      {{0x3c, 0x45, 0x46}, {kOtherIntel, "hsw"}},
      {{0x3f}, {kOtherIntel, "hsw_ep"}},
      {{0x3d, 0x47}, {kOtherIntel, "bdw"}},
      {{0x4f, 0x56}, {kOtherIntel, "bdw_ep"}},
      {{0x57}, {kOtherIntel, "knl"}},
      {{0x85}, {kOtherIntel, "knm"}},
      {{0x4e, 0x5e, 0x8e, 0x9e, 0xa5, 0xa6}, {kSkylake, "skl", 4}},
      {{0x55}, {kSkylake, "skx", 4}},
      {{0x7d, 0x7e, 0x8c, 0x8d, 0xa7}, {kIceLake, "icl", 5}},
      {{0x6a, 0x6c}, {kIceLake, "icx", 5}},
      // Alder Lake's performance cores are those of Sapphire Rapids.
      {{0x8f, 0xcf, 0x97, 0x9a, 0xbf}, {kIceLake, "spr", 6}},
  };
  for (const IntelModels& row : rows) {
    if (std::ranges::count(row.numbers, number) > 0) return row.model;
  }
  return {kOtherIntel};
}

CpuModel AmdModel(long family, long number) {
  if (family == kZen1And2Family) {
    const bool is_zen2 = number >= 0x30;
    return {kZen, is_zen2 ? "amd64_fam17h_zen2" : "amd64_fam17h_zen1"};
  }
  if (family != kZen3And4Family) return {};

  const bool is_zen4 = number >= 0x60 || (number >= 0x10 && number < 0x20);
  if (is_zen4) return {kZen4, "amd64_fam19h_zen4", /*slots=*/6};
  return {kZen, "amd64_fam19h_zen3"};
}

// sysfs names the events of an Arm core, and tells its issue width. With several types of core, no one width
// holds for all.
CpuModel ArmModel(const std::vector<CorePmu>& pmus) {
  return {.family = kArm, .slots = pmus.size() == 1 ? pmus.front().slots : 0};
}

}  // namespace

CpuModel IdentifyCpu(const TargetInfo& target) {
  const std::string vendor = CpuinfoField(target.cpuinfo, "vendor_id");
  const long family = CpuinfoNumber(target.cpuinfo, "cpu family");
  const long number = CpuinfoNumber(target.cpuinfo, "model");

  if (vendor == "GenuineIntel") return IntelModel(family, number);
  if (vendor == "AuthenticAMD") return AmdModel(family, number);
  if (!CpuinfoField(target.cpuinfo, "CPU implementer").empty()) return ArmModel(target.core_pmus);
  return {};
}

}  // namespace xprof
