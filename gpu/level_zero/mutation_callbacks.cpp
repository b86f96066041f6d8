// The callbacks for the calls that change a launch in a closed list. From then on the launch has its new
// kernel and sizes, and the stack of the call that changed it.
#include "gpu/level_zero/hooks.h"
#include "gpu/level_zero/newer_api.h"

namespace xprof::tracer {
namespace {

template <typename Arguments>
void AfterGetNextCommandId(LevelZeroState& state, Arguments& given) {
  CommandList* list = state.timeline.FindList(*given.phCommandList);
  if (list != nullptr) list->next_command_id = **given.ppCommandId;
}

// `change` gets the MutableLaunch.
template <typename Change>
void ChangeLaunch(LevelZeroState& state, ze_command_list_handle_t handle, uint64_t id, Change change) {
  CommandList* list = state.timeline.FindList(handle);
  if (list == nullptr) return;
  const auto found = list->mutable_launches.find(id);
  if (found == list->mutable_launches.end()) return;

  state.timeline.ReadFinished();  // The last run was of the launch as it was.
  MutableLaunch& launch = found->second;
  change(launch);
  launch.command->trace = BeginLaunchEvent(state, *list, launch.call, launch.shape);
}

void AfterUpdateCommands(LevelZeroState& state, newer::UpdateCommands& given) {
  for (const newer::Extension* change = (*given.pdesc)->pNext; change != nullptr; change = change->pNext) {
    if (change->stype == newer::MutableGroupCount::kType) {
      const auto& count = static_cast<const newer::MutableGroupCount&>(*change);
      const ze_group_count_t& groups = *count.pGroupCount;
      ChangeLaunch(state, *given.phCommandList, count.commandId, [&](MutableLaunch& launch) {
        launch.shape.group_count = {groups.groupCountX, groups.groupCountY, groups.groupCountZ};
      });
    } else if (change->stype == newer::MutableGroupSize::kType) {
      const auto& size = static_cast<const newer::MutableGroupSize&>(*change);
      ChangeLaunch(state, *given.phCommandList, size.commandId, [&](MutableLaunch& launch) {
        launch.shape.group_size = {size.groupSizeX, size.groupSizeY, size.groupSizeZ};
      });
    }
  }
}

void AfterUpdateKernels(LevelZeroState& state, newer::UpdateKernels& given) {
  for (uint32_t index = 0; index < *given.pnumKernels; ++index) {
    ze_kernel_handle_t kernel = (*given.pphKernels)[index];
    ChangeLaunch(state, *given.phCommandList, (*given.ppCommandId)[index],
                 [kernel](MutableLaunch& launch) { launch.shape.kernel = kernel; });
  }
}

void AfterUpdateSignalEvent(LevelZeroState& state, newer::UpdateSignalEvent& given) {
  ChangeLaunch(state, *given.phCommandList, *given.pcommandId,
               [&](MutableLaunch& launch) { launch.command->apps_event = *given.phSignalEvent; });
}

}  // namespace

void AddMutationHooks(LevelZeroHooks& hooks) {
  const auto after = [&hooks](const char* call, LevelZeroCallback epilogue) {
    hooks.push_back({call, nullptr, epilogue});
  };
  after("zeCommandListGetNextCommandIdExp", OnSuccess<AfterGetNextCommandId<newer::GetNextCommandId>>);
  after("zeCommandListGetNextCommandIdWithKernelsExp",
        OnSuccess<AfterGetNextCommandId<newer::GetNextCommandIdWithKernels>>);
  after("zeCommandListUpdateMutableCommandsExp", OnSuccess<AfterUpdateCommands>);
  after("zeCommandListUpdateMutableCommandKernelsExp", OnSuccess<AfterUpdateKernels>);
  after("zeCommandListUpdateMutableCommandSignalEventExp", OnSuccess<AfterUpdateSignalEvent>);
}

}  // namespace xprof::tracer
