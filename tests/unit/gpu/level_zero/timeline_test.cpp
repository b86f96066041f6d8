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
  ze.zeEventQueryStatus = scripted::EventQueryStatus;
  ze.zeEventQueryKernelTimestamp = scripted::EventQueryKernelTimestamp;
  ze.zeCommandListAppendBarrier = scripted::AppendBarrier;
  ze.zeCommandListAppendQueryKernelTimestamps = scripted::AppendQueryKernelTimestamps;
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

  CommandList& CreateList(ListKind kind) {
    ze_command_list_handle_t handle = nullptr;
    scripted::Make(&handle).is_immediate = kind == ListKind::kImmediate;
    timeline_.AfterListCreate(handle, kind, context_, Device(0));
    return *timeline_.FindList(handle);
  }

  ze_event_handle_t CreateEvent(ze_event_pool_flags_t flags = kTimestampPoolFlags) {
    ze_event_pool_handle_t pool = nullptr;
    ze_event_handle_t event = nullptr;
    scripted::Make(&pool).pool_flags = flags;
    scripted::Make(&event, pool);
    timeline_.AfterEventCreate(event, flags == kTimestampPoolFlags);
    return event;
  }

  void Launch(CommandList& list, uint32_t group_count, ze_event_handle_t event = nullptr) {
    const std::optional<ListedCommand> command = timeline_.BeforeAppend(list, event);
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
    timeline_.BeforeAppendedEventChange(list, event);
    scripted::AppendEventReset(list.handle, event);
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
    timeline_.BeforeExecute(list);
    scripted::CommandQueueExecuteCommandLists(nullptr, 1, &list.handle, nullptr);
    timeline_.AfterExecute(list, call_start_ns);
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
  int64_t pending_count_ = 0;
  CommandTimeline timeline_{ze_, *this};

 private:
  void OnTimed(const TraceEvent& command) override { timed_.push_back(command); }
  void OnLost() override { ++lost_count_; }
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
  Launch(list, 10000);
  const uint64_t before_ns = NowNs();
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
  Launch(list, 3, event);
  AppendReset(list, event);
  WaitForDevice();
  EXPECT_THAT(TimedGroups(), ElementsAre(3));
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

TEST_F(LevelZeroTimeline, OurEventStaysSignalledUntilTheRelayHasSeenIt) {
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

TEST_F(LevelZeroTimeline, ARegularListCopiesTheAppsTimestampsAtItsEnd) {
  CommandList& list = CreateList(ListKind::kRegular);
  ze_event_handle_t event = CreateEvent();
  Launch(list, 2, event);
  Close(list);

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
  CommandList& list = CreateList(ListKind::kRegular);
  Launch(list, 1);
  Close(list);
  timeline_.BeforeListReset(list);
  scripted::CommandListReset(list.handle);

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
  timeline_.BeforeListDestroy(list);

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
