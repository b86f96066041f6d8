#include "host/pmu/cpu_family.h"

#include <algorithm>
#include <cstdlib>
#include <initializer_list>

#include "target/base/text.h"

namespace xprof {
namespace {

struct IntelModels {
  std::vector<long> numbers;
  CpuModel model;
};

std::string Field(const std::string& cpuinfo, const std::string& name) {
  for (const std::string& line : Split(cpuinfo, '\n')) {
    if (Trim(line.substr(0, line.find(':'))) == name) return Trim(line.substr(line.find(':') + 1));
  }
  return {};
}

CpuModel IntelModel(long number) {
  static const IntelModels kModels[] = {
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
  for (const IntelModels& row : kModels) {
    if (std::ranges::count(row.numbers, number) > 0) return row.model;
  }
  return {kOtherIntel};
}

CpuModel AmdModel(long family, long number) {
  if (family == 0x17) return {kZen, number >= 0x30 ? "amd64_fam17h_zen2" : "amd64_fam17h_zen1"};
  if (family != 0x19) return {};
  const bool is_zen4 = number >= 0x60 || (number >= 0x10 && number < 0x20);
  return is_zen4 ? CpuModel{kZen4, "amd64_fam19h_zen4", 6} : CpuModel{kZen, "amd64_fam19h_zen3"};
}

}  // namespace

CpuModel IdentifyCpu(const TargetInfo& target) {
  const std::string vendor = Field(target.cpuinfo, "vendor_id");
  const long family = std::strtol(Field(target.cpuinfo, "cpu family").c_str(), nullptr, 10);
  const long number = std::strtol(Field(target.cpuinfo, "model").c_str(), nullptr, 10);
  if (vendor == "GenuineIntel" && family == 11) return {kKnightsCorner, "knc"};
  if (vendor == "GenuineIntel") return family == 6 ? IntelModel(number) : CpuModel{kOtherIntel};
  if (vendor == "AuthenticAMD") return AmdModel(family, number);
  if (Field(target.cpuinfo, "CPU implementer").empty()) return {};
  return {kArm, "", target.core_pmus.size() == 1 ? target.core_pmus[0].slots : 0};
}

}  // namespace xprof
