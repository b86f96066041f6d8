#include "gpu/level_zero/timeline.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <string>
#include <vector>

#include "gpu/level_zero/devices.h"
#include "target/base/posix.h"
#include "tests/tools/scripted_level_zero.h"

namespace xprof::tracer {
namespace {

namespace scripted = scripted_level_zero;
using testing::ElementsAre;
using testing::IsEmpty;
using testing::UnorderedElementsAre;

constexpr uint64_t kNsPerGroup = 100000;

LevelZeroCalls ScriptedCalls() {
  LevelZeroCalls ze;
  ze.zeDriverGet = scripted::DriverGet;
  ze.zeDeviceGet = scripted::DeviceGet;
  ze.zeDeviceGetProperties = scripted::DeviceGetProperties;
  ze.zeDevicePciGetPropertiesExt = scripted::DevicePciGetPropertiesExt;
  ze.zeDeviceGetGlobalTimestamps = scripted::DeviceGetGlobalTimestamps;
  ze.zeMemAllocHost = scripted::MemAllocHost;
  ze.zeMemFree = scripted::MemFree;
  ze.zeEventPoolCreate = scripted::EventPoolCreate;
  ze.zeEventPoolDestroy = scripted::Destroy;
  ze.zeEventCreate = scripted::EventCreate;
  ze.zeEventDestroy = scripted::Destroy;
  ze.zeEventHostReset = scripted::EventHostReset;
  ze.zeEventHostSynchronize = scripted::EventHostSynchronize;
  ze.zeEventQueryKernelTimestamp = scripted::EventQueryKernelTimestamp;
  ze.zeCommandListAppendBarrier = scripted::AppendBarrier;
  ze.zeCommandListAppendQueryKernelTimestamps = scripted::AppendQueryKernelTimestamps;
  ze.zeCommandListAppendWriteGlobalTimestamp = scripted::AppendWriteGlobalTimestamp;
  ze.zeDeviceGetCommandQueueGroupProperties = scripted::DeviceGetCommandQueueGroupProperties;
  return ze;
}

// Its methods are the app's calls, each with what the tracer's callbacks do around it. A kernel is known by
// its number of groups, which sets its time.
class LevelZeroTimeline : public testing::Test, private CommandSink {
 protected:
  LevelZeroTimeline() {
    scripted::driver = &driver_;
    driver_.on_violation = [](const char* rule) { ADD_FAILURE() << rule; };
    scripted::Make(&context_);
  }

  // Whatever the test has done, the tracer must leave nothing in the context.
  ~LevelZeroTimeline() override {
    timeline_.BeforeContextDestroy(context_);
    EXPECT_EQ(scripted::Use(context_).child_count, 0);
    EXPECT_EQ(pending_count_, 0);
    scripted::driver = nullptr;
  }

  ze_device_handle_t Device(size_t index) {
    return reinterpret_cast<ze_device_handle_t>(&driver_.devices[index]);
  }

  CommandList& CreateList(ListKind kind) { return CreateList({.kind = kind}); }

  CommandList& CreateList(ListTraits traits) {
    ze_command_list_handle_t handle = nullptr;
    scripted::Object& list = scripted::Make(&handle);
    list.is_immediate = traits.kind == ListKind::kImmediate;
    list.is_on_copy_engine = !traits.runs_kernels;
    return timeline_.AfterListCreate(handle, traits, context_, Device(0));
  }

  ze_event_handle_t CreateEvent(ze_event_pool_flags_t flags = kTimestampPoolFlags) {
    return CreateEvent(flags,
                       flags == kTimestampPoolFlags ? EventTimestamps::kAddedByUs : EventTimestamps::kNone);
  }

  ze_event_handle_t CreateEvent(ze_event_pool_flags_t flags, EventTimestamps timestamps) {
    ze_event_pool_handle_t pool = nullptr;
    ze_event_handle_t event = nullptr;
    scripted::Make(&pool).pool_flags = flags;
    scripted::Make(&event, pool);
    timeline_.AfterEventCreate(event, {.timestamps = timestamps});
    return event;
  }

  // On a copy engine it stands for a copy of that length.
  void Launch(CommandList& list, uint32_t group_count, ze_event_handle_t event = nullptr) {
    const std::optional<ListedCommand> command = timeline_.BeforeAppend(list, event, WaitList());
    const ze_group_count_t groups{group_count, 1, 1};
    const ze_result_t status = scripted::AppendLaunchKernel(list.handle, nullptr, &groups, event, 0, nullptr);
    if (!command) return;

    if (status == ZE_RESULT_SUCCESS) {
      timeline_.AfterAppend(list, *command);
    } else {
      timeline_.AfterFailedAppend(list, *command);
    }
  }

  void AppendReset(CommandList& list, ze_event_handle_t event) {
    timeline_.BeforeOtherAppend(list, event, WaitList());
    scripted::AppendEventReset(list.handle, event);
  }

  // Each query of the tracer runs one command, so after these the next ones are sure to be unfinished.
  void KeepDeviceBusy() {
    for (int command = 0; command < 100; ++command) driver_.pending.emplace_back([] {});
  }

  void AwaitRest(const CommandList& list) {
    while (!timeline_.IsAtRest(list.handle)) ASSERT_LT(++query_count_, 10000);
  }

  static uint64_t TicksSeenByApp(ze_event_handle_t event) {
    const ze_kernel_timestamp_data_t& ticks = scripted::Use(event).timestamps.global;
    return (ticks.kernelEnd - ticks.kernelStart) & UINT32_MAX;
  }

  void HostReset(ze_event_handle_t event) {
    timeline_.BeforeEventHostReset(event);
    scripted::EventHostReset(event);
  }

  void Close(CommandList& list) {
    timeline_.BeforeListClose(list);
    scripted::CommandListClose(list.handle);
  }

  void Execute(CommandList& list, uint64_t call_start_ns = 1) {
    AwaitRest(list);
    timeline_.BeforeExecute(list, {.call_start_ns = call_start_ns});
    scripted::CommandQueueExecuteCommandLists(nullptr, 1, &list.handle, nullptr);
    timeline_.AfterExecute(list, /*has_succeeded=*/true);
  }

  void WaitForDevice() {
    scripted::CommandQueueSynchronize(nullptr, UINT64_MAX);
    timeline_.ReadFinished();
  }

  std::vector<uint64_t> TimedGroups() const {
    std::vector<uint64_t> groups;
    for (const TraceEvent& event : timed_) {
      EXPECT_EQ(event.device_duration_ns % kNsPerGroup, 0u);
      groups.push_back(event.device_duration_ns / kNsPerGroup);
    }
    return groups;
  }

  scripted::Driver driver_;
  LevelZeroCalls ze_ = ScriptedCalls();
  ze_context_handle_t context_ = nullptr;
  std::vector<TraceEvent> timed_;
  std::vector<std::string> failures_;
  int lost_count_ = 0;
  int query_count_ = 0;
  int64_t pending_count_ = 0;
  CommandTimeline timeline_{ze_, *this};

 private:
  void OnTimed(const TraceEvent& command) override { timed_.push_back(command); }
  void OnUntimed(const TraceEvent& /*command*/) override { ++lost_count_; }
  void OnPendingChange(int64_t change) override { pending_count_ += change; }
  void OnFailure(const char* reason) override { failures_.emplace_back(reason); }
};

TEST_F(LevelZeroTimeline, ALaunchWithoutAnEventIsTimedOnceItHasRun) {
  Launch(CreateList(ListKind::kImmediate), 5);
  EXPECT_EQ(pending_count_, 1);
  EXPECT_THAT(timed_, IsEmpty());

  WaitForDevice();
  WaitForDevice();
  EXPECT_THAT(TimedGroups(), ElementsAre(5));
}

TEST_F(LevelZeroTimeline, AKernelStartsAsLongAfterItsCallAsTheDeviceWasBusy) {
  CommandList& list = CreateList(ListKind::kImmediate);
  const uint64_t before_ns = NowNs();
  Launch(list, 10000);
  Launch(list, 1);
  const uint64_t after_ns = NowNs();
  WaitForDevice();

  // The first takes a second, and the seven ticks between the two take 365 ns.
  ASSERT_EQ(timed_.size(), 2u);
  EXPECT_GE(timed_[1].device_start_ns, before_ns + kSecond + 365);
  EXPECT_LE(timed_[1].device_start_ns, after_ns + kSecond + 365);
}

TEST_F(LevelZeroTimeline, OwnEventsAreReused) {
  CommandList& list = CreateList(ListKind::kImmediate);
  for (int launch = 0; launch < 600; ++launch) {
    Launch(list, 1);
    Launch(list, 0);  // The driver refuses it.
    WaitForDevice();
  }
  EXPECT_EQ(timed_.size(), 600u);
  EXPECT_EQ(scripted::Use(context_).child_count, 2);  // One pool, and one block of memory.
}

TEST_F(LevelZeroTimeline, TheAppsEventIsReadBeforeTheHostResetsIt) {
  CommandList& list = CreateList(ListKind::kImmediate);
  ze_event_handle_t event = CreateEvent();
  for (const uint32_t groups : {2, 3}) {
    Launch(list, groups, event);
    scripted::EventHostSynchronize(event, UINT64_MAX);
    HostReset(event);
  }
  EXPECT_THAT(TimedGroups(), ElementsAre(2, 3));
}

TEST_F(LevelZeroTimeline, TimestampsAreCopiedBeforeTheDeviceResetsTheEvent) {
  CommandList& list = CreateList(ListKind::kImmediate);
  ze_event_handle_t event = CreateEvent();
  KeepDeviceBusy();
  Launch(list, 3, event);
  AppendReset(list, event);
  WaitForDevice();
  EXPECT_THAT(TimedGroups(), ElementsAre(3));
  EXPECT_EQ(driver_.timestamp_kernel_count, 1);
}

TEST_F(LevelZeroTimeline, AnEventMayServeSeveralListsWithoutAReset) {
  ze_event_handle_t event = CreateEvent();
  Launch(CreateList(ListKind::kImmediate), 4, event);
  Launch(CreateList(ListKind::kImmediate), 6, event);
  WaitForDevice();
  EXPECT_THAT(TimedGroups(), UnorderedElementsAre(4, 6));
}

TEST_F(LevelZeroTimeline, AnEventThatIsStillSignalledDoesNotEndTheNextLaunch) {
  CommandList& list = CreateList(ListKind::kImmediate);
  ze_event_handle_t event = CreateEvent();
  Launch(list, 4, event);
  WaitForDevice();

  Launch(list, 8, event);
  timeline_.ReadFinished();
  WaitForDevice();
  EXPECT_THAT(TimedGroups(), ElementsAre(4, 8));
}

TEST_F(LevelZeroTimeline, AnEventWithoutTimestampsIsSignalledAfterItsKernel) {
  ze_event_handle_t shared = CreateEvent(ZE_EVENT_POOL_FLAG_HOST_VISIBLE | ZE_EVENT_POOL_FLAG_IPC);
  Launch(CreateList(ListKind::kImmediate), 7, shared);
  EXPECT_FALSE(scripted::Use(shared).is_signalled);

  WaitForDevice();
  EXPECT_TRUE(scripted::Use(shared).is_signalled);
  EXPECT_THAT(TimedGroups(), ElementsAre(7));
}

TEST_F(LevelZeroTimeline, TheRelayDoesNotDependOnOurEvent) {
  ze_event_handle_t shared = CreateEvent(ZE_EVENT_POOL_FLAG_HOST_VISIBLE | ZE_EVENT_POOL_FLAG_IPC);
  Launch(CreateList(ListKind::kImmediate), 7, shared);
  scripted::RunOneCommand();
  timeline_.ReadFinished();
  EXPECT_THAT(TimedGroups(), ElementsAre(7));

  WaitForDevice();  // The driver would say that the device waits for ever.
  EXPECT_TRUE(scripted::Use(shared).is_signalled);
}

TEST_F(LevelZeroTimeline, ACommandWhoseEventIsResetBeforeItRunsIsLost) {
  CommandList& list = CreateList(ListKind::kImmediate);
  ze_event_handle_t event = CreateEvent();
  for (int launch = 0; launch < 100; ++launch) Launch(list, 1);  // Each query of the tracer runs one.
  Launch(list, 2, event);
  HostReset(event);
  WaitForDevice();

  EXPECT_EQ(lost_count_, 1);
  EXPECT_EQ(TimedGroups(), std::vector<uint64_t>(100, 1));
}

TEST_F(LevelZeroTimeline, BlankTimestampsCountAsLost) {
  ze_event_handle_t event = CreateEvent();
  Launch(CreateList(ListKind::kImmediate), 2, event);
  scripted::RunOneCommand();
  scripted::Use(event).timestamps = scripted::kBlankTimestamps;
  WaitForDevice();

  EXPECT_EQ(lost_count_, 1);
  EXPECT_THAT(timed_, IsEmpty());
}

TEST_F(LevelZeroTimeline, EachRunOfARegularListIsTimedEvenWithoutAWaitBetween) {
  CommandList& list = CreateList(ListKind::kRegular);
  ze_event_handle_t inner = CreateEvent();
  Launch(list, 1);
  Launch(list, 2, inner);
  AppendReset(list, inner);
  Launch(list, 3, CreateEvent());
  Close(list);
  EXPECT_EQ(pending_count_, 0);

  Execute(list, /*call_start_ns=*/50);
  Execute(list, /*call_start_ns=*/60);
  timeline_.ReadFinished();
  WaitForDevice();
  EXPECT_THAT(TimedGroups(), ElementsAre(1, 2, 3, 1, 2, 3));
  EXPECT_EQ(timed_.back().call_start_ns, 60u);
  EXPECT_EQ(timed_.back().call_end_ns, 60u);
}

TEST_F(LevelZeroTimeline, AnotherListMayResetTheEventOfARegularOne) {
  CommandList& list = CreateList(ListKind::kRegular);
  ze_event_handle_t event = CreateEvent();
  Launch(list, 2, event);
  Close(list);

  KeepDeviceBusy();
  Execute(list);
  AppendReset(CreateList(ListKind::kImmediate), event);
  WaitForDevice();
  EXPECT_THAT(TimedGroups(), ElementsAre(2));
}

TEST_F(LevelZeroTimeline, EachRunOfARegularListStartsWithOurEventsReset) {
  CommandList& list = CreateList(ListKind::kRegular);
  Launch(list, 2);
  Close(list);
  Execute(list);
  WaitForDevice();

  Execute(list);
  EXPECT_FALSE(scripted::Use(list.commands.front().own_event.handle).is_signalled);
  WaitForDevice();
}

TEST_F(LevelZeroTimeline, TheHostMayResetAnEventInTheMiddleOfARegularList) {
  CommandList& list = CreateList(ListKind::kRegular);
  ze_event_handle_t event = CreateEvent();
  Launch(list, 2, event);
  for (int launch = 0; launch < 3; ++launch) Launch(list, 1);
  Close(list);

  Execute(list);
  scripted::EventHostSynchronize(event, UINT64_MAX);
  HostReset(event);
  WaitForDevice();
  EXPECT_THAT(TimedGroups(), ElementsAre(2, 1, 1, 1));
  EXPECT_EQ(lost_count_, 0);
}

TEST_F(LevelZeroTimeline, AResetListForgetsCommandsThatNeverRan) {
  CommandList& unused = CreateList(ListKind::kRegular);
  ze_command_list_handle_t handle = unused.handle;
  Launch(unused, 1);
  Close(unused);
  timeline_.BeforeListReset(handle);
  scripted::CommandListReset(handle);

  CommandList& list = *timeline_.FindList(handle);
  Launch(list, 9, CreateEvent());
  Close(list);
  Execute(list);
  WaitForDevice();
  EXPECT_THAT(TimedGroups(), ElementsAre(9));
  EXPECT_EQ(lost_count_, 0);
}

TEST_F(LevelZeroTimeline, AListIsReadBeforeItIsDestroyed) {
  CommandList& list = CreateList(ListKind::kImmediate);
  ze_command_list_handle_t handle = list.handle;
  Launch(list, 2);
  Launch(list, 3);
  AwaitRest(list);
  timeline_.BeforeListDestroy(handle);

  EXPECT_THAT(TimedGroups(), ElementsAre(2, 3));
  EXPECT_EQ(timeline_.FindList(handle), nullptr);
}

TEST_F(LevelZeroTimeline, WithoutEventsOfOursTheAppsLaunchIsLeftAlone) {
  ze_.zeEventPoolCreate = [](auto...) { return ZE_RESULT_ERROR_OUT_OF_DEVICE_MEMORY; };
  ze_event_handle_t shared = CreateEvent(ZE_EVENT_POOL_FLAG_IPC);
  Launch(CreateList(ListKind::kImmediate), 1, shared);
  WaitForDevice();

  EXPECT_TRUE(scripted::Use(shared).is_signalled);
  EXPECT_THAT(failures_, ElementsAre("the Level Zero driver gave no more timestamp events"));
}

TEST_F(LevelZeroTimeline, EventsThatTheHostResetsTakeNoKernelOfOurs) {
  CommandList& immediate = CreateList(ListKind::kImmediate);
  CommandList& regular = CreateList(ListKind::kRegular);
  ze_event_handle_t first = CreateEvent();
  ze_event_handle_t second = CreateEvent();
  Launch(regular, 3, second);
  Close(regular);

  for (int round = 0; round < 3; ++round) {
    Launch(immediate, 2, first);
    Execute(regular);
    WaitForDevice();
    HostReset(first);
    HostReset(second);
  }
  EXPECT_THAT(TimedGroups(), UnorderedElementsAre(2, 2, 2, 3, 3, 3));
  EXPECT_EQ(driver_.timestamp_kernel_count, 0);
}

TEST_F(LevelZeroTimeline, ARegularListMayResetTheEventOfAnEarlierOne) {
  CommandList& signalling = CreateList(ListKind::kRegular);
  CommandList& resetting = CreateList(ListKind::kRegular);
  ze_event_handle_t event = CreateEvent();
  Launch(signalling, 4, event);
  Close(signalling);
  AppendReset(resetting, event);
  Close(resetting);

  for (int round = 0; round < 2; ++round) {
    KeepDeviceBusy();
    Execute(signalling);
    Execute(resetting);
    WaitForDevice();
  }
  EXPECT_THAT(TimedGroups(), ElementsAre(4, 4));
}

TEST_F(LevelZeroTimeline, TimestampsThatCannotBeRescuedAreNeverTakenFromALaterCommand) {
  ze_event_handle_t event = CreateEvent();
  KeepDeviceBusy();
  Launch(CreateList(ListKind::kImmediate), 4, event);
  Launch(CreateList({.runs_kernels = false}), 6, event);
  WaitForDevice();
  EXPECT_THAT(TimedGroups(), ElementsAre(6));
  EXPECT_EQ(lost_count_, 1);
}

TEST_F(LevelZeroTimeline, ACopyEngineGetsNoKernelWhateverTheAppDoesWithItsEvent) {
  for (const ListKind kind : {ListKind::kImmediate, ListKind::kRegular}) {
    CommandList& list = CreateList({.kind = kind, .runs_kernels = false});
    ze_event_handle_t event = CreateEvent();
    KeepDeviceBusy();
    Launch(list, 1, event);
    AppendReset(list, event);
    Launch(list, 2, event);
    Launch(list, 3, event);
    if (kind == ListKind::kRegular) {
      Close(list);
      Execute(list);
    }
    WaitForDevice();
    EXPECT_TRUE(scripted::Use(event).is_signalled);
  }
  EXPECT_THAT(TimedGroups(), ElementsAre(1, 2, 3, 1, 2, 3));
}

TEST_F(LevelZeroTimeline, AnEventWhoseTimestampsTheAppMayReadStaysOnItsCommand) {
  for (const EventTimestamps timestamps : {EventTimestamps::kAskedByApp, EventTimestamps::kUnknown}) {
    for (const bool runs_kernels : {true, false}) {
      ze_event_handle_t event = CreateEvent(kTimestampPoolFlags, timestamps);
      Launch(CreateList({.is_in_order = true, .runs_kernels = runs_kernels}), 5, event);
      WaitForDevice();
      EXPECT_EQ(TicksSeenByApp(event), 5 * scripted::kTicksPerGroup);
    }
  }

  // Brackets also hold the seven ticks between two commands.
  ASSERT_EQ(timed_.size(), 4U);
  for (const size_t index : {0, 1}) EXPECT_EQ(timed_[index].device_duration_ns, 5 * kNsPerGroup);
  for (const size_t index : {2, 3}) EXPECT_EQ(timed_[index].device_duration_ns, 5 * kNsPerGroup + 365);
}

TEST_F(LevelZeroTimeline, ACopyWhoseEventIsTakenOverEarlyStillHasItsBrackets) {
  CommandList& list = CreateList({.is_in_order = true, .runs_kernels = false});
  ze_event_handle_t event = CreateEvent(kTimestampPoolFlags, EventTimestamps::kAskedByApp);
  KeepDeviceBusy();
  Launch(list, 3, event);
  Launch(list, 4, event);
  WaitForDevice();

  ASSERT_EQ(timed_.size(), 2U);
  EXPECT_EQ(timed_[0].device_duration_ns, 3 * kNsPerGroup + 365);
  EXPECT_EQ(timed_[1].device_duration_ns, 4 * kNsPerGroup);
}

TEST_F(LevelZeroTimeline, RelayedLaunchesKeepNoEventsOfOurs) {
  CommandList& list = CreateList(ListKind::kImmediate);
  ze_event_handle_t shared = CreateEvent(ZE_EVENT_POOL_FLAG_HOST_VISIBLE | ZE_EVENT_POOL_FLAG_IPC);
  for (int launch = 0; launch < 600; ++launch) {
    Launch(list, 1, shared);
    WaitForDevice();
  }
  EXPECT_EQ(timed_.size(), 600U);
  EXPECT_EQ(scripted::Use(context_).child_count, 2);  // One pool, and one block of memory.
}

TEST_F(LevelZeroTimeline, ARunThatTheDriverRefusesCountsNothing) {
  CommandList& list = CreateList(ListKind::kRegular);
  Launch(list, 2);
  Close(list);
  timeline_.BeforeExecute(list, TraceEvent());
  timeline_.AfterExecute(list, /*has_succeeded=*/false);

  Execute(list);
  WaitForDevice();
  EXPECT_THAT(TimedGroups(), ElementsAre(2));
  EXPECT_EQ(lost_count_, 0);
}

TEST_F(LevelZeroTimeline, ACloneOutlivesItsOriginal) {
  CommandList& original = CreateList(ListKind::kRegular);
  Launch(original, 7);
  Close(original);
  const int clone = 0;
  timeline_.AfterCopyCreate(&clone, original.handle);
  timeline_.BeforeListDestroy(original.handle);

  CommandList& list = *timeline_.FindList(&clone);
  Execute(list);
  WaitForDevice();
  EXPECT_THAT(TimedGroups(), ElementsAre(7));
}

TEST_F(LevelZeroTimeline, OnlyAComputeGroupRunsKernels) {
  EXPECT_TRUE(RunsKernels(ze_, Device(0), 0));
  EXPECT_FALSE(RunsKernels(ze_, Device(0), 1));
  EXPECT_FALSE(RunsKernels(ze_, Device(0), 2));
}

TEST_F(LevelZeroTimeline, ADeviceIsKnownByItsUuidAndBusAddress) {
  driver_.device_count = 2;
  driver_.has_identities = true;
  const DeviceDescription second = DescribeLevelZeroDevice(ze_, Device(1));

  EXPECT_EQ(second.name, "Scripted GPU");
  EXPECT_EQ(second.identity.uuid, "a1000000000000000000000000000000");
  EXPECT_EQ(second.identity.bus_address, "0000:3b:00.0");
  EXPECT_EQ(second.identity.tile, -1);
  EXPECT_EQ(second.identity.index, 0u);
}

TEST_F(LevelZeroTimeline, ADeviceWithNeitherIsKnownByItsPlace) {
  driver_.device_count = 2;
  ze_.zeDevicePciGetPropertiesExt = nullptr;

  EXPECT_EQ(DescribeLevelZeroDevice(ze_, Device(0)).identity.index, 0u);
  EXPECT_EQ(DescribeLevelZeroDevice(ze_, Device(1)).identity.index, 1u);
  EXPECT_EQ(DescribeLevelZeroDevice(ze_, Device(1)).identity.uuid, "");
}

TEST_F(LevelZeroTimeline, ASubDeviceIsATile) {
  ze_.zeDeviceGetProperties = [](ze_device_handle_t, ze_device_properties_t* properties) {
    properties->flags = ZE_DEVICE_PROPERTY_FLAG_SUBDEVICE;
    properties->subdeviceId = 1;
    return ZE_RESULT_SUCCESS;
  };
  EXPECT_EQ(DescribeLevelZeroDevice(ze_, Device(0)).identity.tile, 1);
}

}  // namespace
}  // namespace xprof::tracer
