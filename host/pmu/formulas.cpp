// docs/hardware-events.md names the source of each formula and threshold.
#include "host/pmu/formulas.h"

namespace xprof {
namespace {

constexpr unsigned kAll = 0xffff;
constexpr unsigned kKnc = kKnightsCorner;
constexpr unsigned kCore = kSkylake | kIceLake;
constexpr unsigned kAmd = kZen | kZen4;
constexpr unsigned kRest = kOtherIntel | kOtherCpu;

constexpr Formula::Display kNumber = Formula::Display::kNumber;
constexpr Formula::Display kPercent = Formula::Display::kPercent;

constexpr Threshold kStarvedFrontEnd{
    Threshold::Side::kAbove, 15,
    "The core waits for instructions; try profile-guided optimisation, or less inlining and unrolling."};
constexpr Threshold kWastedWork{
    Threshold::Side::kAbove, 15,
    "Much work is thrown away; look for unpredictable branches in the functions that lead this column."};
constexpr Threshold kStalledBackEnd{
    Threshold::Side::kAbove, 20,
    "Instructions wait for data or execution units; run memory-access to tell which."};
constexpr Threshold kIdleLanes{Threshold::Side::kBelow, 8,
                               "Vector lanes are idle (8 is full for doubles, 16 for floats); read the "
                               "compiler's vectorisation report."};

// clang-format off
constexpr Formula kFormulas[] = {
  {kAll, kCpi, "Clockticks", "cycles"},
  {kAll, kCpi, "Instructions Retired", "instructions"},
  {kAll, kCpi, kCpiTitle, "cycles / instructions"},

  {kSkylake, kTopDown, "Retiring", "UOPS_RETIRED.RETIRE_SLOTS / ( SLOTS * cycles )", kPercent},
  {kIceLake, kTopDown, "Retiring", "UOPS_RETIRED.SLOTS / TOPDOWN.SLOTS_P", kPercent},
  {kSkylake, kTopDown, "Front-End Bound", "IDQ_UOPS_NOT_DELIVERED.CORE / ( SLOTS * cycles )", kPercent, kStarvedFrontEnd},
  {kIceLake, kTopDown, "Front-End Bound", "IDQ_UOPS_NOT_DELIVERED.CORE / TOPDOWN.SLOTS_P", kPercent, kStarvedFrontEnd},
  {kSkylake, kTopDown, "Bad Speculation",
   "( UOPS_ISSUED.ANY - UOPS_RETIRED.RETIRE_SLOTS + SLOTS * INT_MISC.RECOVERY_CYCLES ) / ( SLOTS * cycles )", kPercent, kWastedWork},
  {kIceLake, kTopDown, "Bad Speculation",
   "( UOPS_ISSUED.ANY - UOPS_RETIRED.SLOTS + SLOTS * INT_MISC.RECOVERY_CYCLES ) / TOPDOWN.SLOTS_P", kPercent, kWastedWork},
  {kSkylake, kTopDown, "Back-End Bound",
   "1 - ( IDQ_UOPS_NOT_DELIVERED.CORE + UOPS_ISSUED.ANY + SLOTS * INT_MISC.RECOVERY_CYCLES ) / ( SLOTS * cycles )", kPercent, kStalledBackEnd},
  {kIceLake, kTopDown, "Back-End Bound",
   "1 - ( IDQ_UOPS_NOT_DELIVERED.CORE + UOPS_ISSUED.ANY + SLOTS * INT_MISC.RECOVERY_CYCLES ) / TOPDOWN.SLOTS_P", kPercent, kStalledBackEnd},
  {kZen4, kTopDown, "Retiring", "RETIRED_OPS / ( SLOTS * cycles )", kPercent},
  {kZen4, kTopDown, "Front-End Bound", "DISPATCH_STALLS_1.FE_NO_OPS / ( SLOTS * cycles )", kPercent},
  {kZen4, kTopDown, "Bad Speculation",
   "( OPS_SOURCE_DISPATCHED_FROM_DECODER.DECODER.OPCACHE.LOOP_BUFFER - RETIRED_OPS ) / ( SLOTS * cycles )", kPercent},
  {kZen4, kTopDown, "Back-End Bound", "DISPATCH_STALLS_1.BE_STALLS / ( SLOTS * cycles )", kPercent},
  {kArm, kTopDown, "Retiring", "op_retired / op_spec * ( 1 - stall_slot / ( SLOTS * cycles ) )", kPercent},
  {kArm, kTopDown, "Front-End Bound", "stall_slot_frontend / ( SLOTS * cycles )", kPercent},
  {kArm, kTopDown, "Bad Speculation", "( 1 - op_retired / op_spec ) * ( 1 - stall_slot / ( SLOTS * cycles ) )", kPercent},
  {kArm, kTopDown, "Back-End Bound", "stall_slot_backend / ( SLOTS * cycles )", kPercent},

  {kCore, kMemoryTraffic, "Loads", "MEM_INST_RETIRED.ALL_LOADS"},
  {kCore, kMemoryTraffic, "Stores", "MEM_INST_RETIRED.ALL_STORES"},
  {kCore, kMemoryTraffic, "LLC Miss Count", "MEM_LOAD_RETIRED.L3_MISS"},
  {kAmd, kMemoryTraffic, "Loads", "LS_DISPATCH.LD_DISPATCH"},
  {kAmd, kMemoryTraffic, "Stores", "LS_DISPATCH.STORE_DISPATCH"},
  {kAmd, kMemoryTraffic, "L2 Miss Count", "cache-misses"},
  {kKnc, kMemoryTraffic, "Loads", "DATA_READ"},
  {kKnc, kMemoryTraffic, "Stores", "DATA_WRITE"},
  {kKnc, kMemoryTraffic, "LLC Miss Count", "L2_DATA_READ_MISS_MEM_FILL"},
  {kArm, kMemoryTraffic, "Memory Accesses", "mem_access"},
  {kArm, kMemoryTraffic, "LLC Miss Count", "ll_cache_miss_rd"},
  {kRest, kMemoryTraffic, "Loads", "L1-dcache-loads"},
  {kRest, kMemoryTraffic, "Stores", "L1-dcache-stores"},
  {kRest, kMemoryTraffic, "LLC Miss Count", "LLC-load-misses"},

  {kCore, kCaches, "L1 Miss Ratio", "MEM_LOAD_RETIRED.L1_MISS / MEM_INST_RETIRED.ALL_LOADS"},
  {kAmd | kRest, kCaches, "L1 Miss Ratio", "L1-dcache-load-misses / L1-dcache-loads"},
  {kArm, kCaches, "L1 Miss Ratio", "l1d_cache_refill / l1d_cache"},
  {kArm, kCaches, "L2 Miss Ratio", "l2d_cache_refill / l2d_cache"},
  {kCore | kAmd | kRest, kCaches, "Cache Miss Ratio", "cache-misses / cache-references"},
  {kKnc, kCaches, "L1 Misses", "DATA_READ_MISS_OR_WRITE_MISS + L1_DATA_HIT_INFLIGHT_PF1"},
  {kKnc, kCaches, "L1 Hit Ratio", "1 - ( DATA_READ_MISS_OR_WRITE_MISS + L1_DATA_HIT_INFLIGHT_PF1 ) / DATA_READ_OR_WRITE"},
  {kKnc, kCaches, "Estimated Latency Impact", "( cycles - EXEC_STAGE_CYCLES - DATA_READ_OR_WRITE ) / DATA_READ_MISS_OR_WRITE_MISS"},

  {kKnc, kVectors, "Vectorization Intensity", "VPU_ELEMENTS_ACTIVE / VPU_INSTRUCTIONS_EXECUTED", kNumber, kIdleLanes},
  {kKnc, kVectors, "L1 Compute to Data Access Ratio", "VPU_ELEMENTS_ACTIVE / DATA_READ_OR_WRITE"},
  {kKnc, kVectors, "L2 Compute to Data Access Ratio", "VPU_ELEMENTS_ACTIVE / DATA_READ_MISS_OR_WRITE_MISS"},

  {kKnc, kBandwidth, "Estimated Memory Reads (MB)",
   "( L2_DATA_READ_MISS_MEM_FILL + L2_DATA_WRITE_MISS_MEM_FILL + HWP_L2MISS ) * 64 / 1000000"},
  {kKnc, kBandwidth, "Estimated Memory Writes (MB)", "( L2_VICTIM_REQ_WITH_DATA + SNP_HITM_L2 ) * 64 / 1000000"},
  {kKnc, kBandwidth, "Estimated Bytes per Clocktick",
   "( L2_DATA_READ_MISS_MEM_FILL + L2_DATA_WRITE_MISS_MEM_FILL + HWP_L2MISS + L2_VICTIM_REQ_WITH_DATA + SNP_HITM_L2 ) * 64 / cycles"},

  {kCore, kBranches, "Branch Misprediction Ratio", "BR_MISP_RETIRED.ALL_BRANCHES / BR_INST_RETIRED.ALL_BRANCHES"},
  {kAmd, kBranches, "Branch Misprediction Ratio", "RETIRED_BRANCH_INSTRUCTIONS_MISPREDICTED / RETIRED_BRANCH_INSTRUCTIONS"},
  {kKnc, kBranches, "Branch Misprediction Ratio", "BRANCHES_MISPREDICTED / BRANCHES"},
  {kArm, kBranches, "Branch Misprediction Ratio", "br_mis_pred_retired / br_retired"},
  {kRest, kBranches, "Branch Misprediction Ratio", "branch-misses / branches"},

  {kCore, kTlb, "DTLB Miss Ratio", "DTLB_LOAD_MISSES.WALK_COMPLETED / MEM_INST_RETIRED.ALL_LOADS"},
  {kAmd | kRest, kTlb, "DTLB Miss Ratio", "dTLB-load-misses / L1-dcache-loads"},
  {kArm, kTlb, "DTLB Miss Ratio", "dtlb_walk / l1d_tlb"},
  {kKnc, kTlb, "L1 TLB Miss Ratio", "DATA_PAGE_WALK / DATA_READ_OR_WRITE"},
  {kKnc, kTlb, "L2 TLB Miss Ratio", "LONG_DATA_PAGE_WALK / DATA_READ_OR_WRITE"},
  {kKnc, kTlb, "L1 TLB misses per L2 TLB miss", "DATA_PAGE_WALK / LONG_DATA_PAGE_WALK"},
};
// clang-format on

}  // namespace

std::span<const Formula> Formulas() { return kFormulas; }

NoteRecord BandwidthNote(CpuFamily family) {
  if (family != kKnightsCorner) {
    return {Severity::kWarning,
            "Memory bandwidth cannot be measured: xprof does not read the memory controllers' counters, and "
            "has an "
            "estimate from core events only for Knights Corner. -collect memory-access counts this CPU's "
            "cache misses."};
  }
  return {Severity::kNote,
          "Memory bandwidth cannot be measured, since perf_event lacks the counters of the card's memory "
          "controllers. "
          "The estimates count the cache lines that the cores fetch and evict, and leave out streaming "
          "stores and "
          "transfers over PCIe. Divide them by the elapsed time for a bandwidth."};
}

std::string_view NativeEventName(std::string_view name, CpuFamily family) {
  if (family == kKnightsCorner) {
    if (name == "cycles") return "CPU_CLK_UNHALTED";
    if (name == "instructions") return "INSTRUCTIONS_EXECUTED";
  } else if (HasIntelFixedCounters(family)) {
    if (name == "cycles") return "CPU_CLK_UNHALTED.THREAD";
    if (name == "instructions") return "INST_RETIRED.ANY";
  }
  return name;
}

}  // namespace xprof
