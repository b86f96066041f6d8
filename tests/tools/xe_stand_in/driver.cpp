#include "driver.h"

#include <sys/prctl.h>

#include <cerrno>
#include <condition_variable>
#include <cstring>
#include <deque>
#include <span>
#include <thread>
#include <vector>

#include "commands.h"
#include "stall_stream.h"

namespace xe_stand_in {
namespace {

// The kernel's interface has numbers for pointers.
template <typename Value>
Value* PointerTo(uint64_t address) {
  return reinterpret_cast<Value*>(address);  // NOLINT(performance-no-int-to-ptr)
}

// Runs the batches that are submitted to it, in order, on a thread of its own. It is never destroyed.
class Queue {
 public:
  Queue(int gpu, uint32_t space) : engine_(gpu, space) {}

  void Submit(uint64_t address, std::span<const drm_xe_sync> fences) {
    const std::scoped_lock lock(mutex_);
    jobs_.push_back({address, {fences.begin(), fences.end()}});
    has_jobs_.notify_one();

    // The runtime makes many queues that it never uses.
    if (has_thread_) return;
    has_thread_ = true;
    std::thread([this] { Serve(); }).detach();
  }

 private:
  struct Job {
    uint64_t address;
    std::vector<drm_xe_sync> fences;
  };

  Job AwaitJob() {
    std::unique_lock lock(mutex_);
    has_jobs_.wait(lock, [this] { return !jobs_.empty(); });
    Job job = std::move(jobs_.front());
    jobs_.pop_front();
    return job;
  }

  [[noreturn]] void Serve() {
    constexpr unsigned long kTimerSlackNs = 1000;
    prctl(PR_SET_NAME, "xe-stand-in");
    prctl(PR_SET_TIMERSLACK, kTimerSlackNs);
    while (true) {
      const Job job = AwaitJob();
      RunBatch(engine_, job.address);
      for (const drm_xe_sync& fence : job.fences) {
        volatile uint64_t* value = engine_.Find<uint64_t>(fence.addr);
        if (value != nullptr) *value = fence.timeline_value;
      }
    }
  }

  EngineState engine_;
  std::mutex mutex_;  // Guards the rest.
  std::condition_variable has_jobs_;
  std::deque<Job> jobs_;
  bool has_thread_ = false;
};

// A queue's id is its index plus one.
struct Queues {
  std::mutex mutex;
  std::deque<Queue> all;
};

Queues& AllQueues() {
  static auto* queues = new Queues();
  return *queues;
}

int CreateQueue(int gpu, drm_xe_exec_queue_create& request) {
  const std::scoped_lock lock(AllQueues().mutex);
  AllQueues().all.emplace_back(gpu, request.vm_id);
  request.exec_queue_id = AllQueues().all.size();
  return 0;
}

int Execute(const drm_xe_exec& request) {
  const std::scoped_lock lock(AllQueues().mutex);
  Queue& queue = AllQueues().all.at(request.exec_queue_id - 1);
  queue.Submit(request.address, {PointerTo<drm_xe_sync>(request.syncs), request.num_syncs});
  return 0;
}

int AwaitFence(const drm_xe_wait_user_fence& request) {
  constexpr useconds_t kPollMicroseconds = 20;
  const uint64_t start_ns = NowNs();
  while (true) {
    const uint64_t seen = *PointerTo<volatile uint64_t>(request.addr) & request.mask;
    const uint64_t wanted = request.value & request.mask;
    const bool outcomes[] = {seen == wanted, seen != wanted, seen > wanted,
                             seen >= wanted, seen < wanted,  seen <= wanted};
    if (outcomes[request.op]) return 0;

    const bool has_limit = request.timeout >= 0;
    if (has_limit && NowNs() - start_ns > static_cast<uint64_t>(request.timeout)) return -ETIME;
    usleep(kPollMicroseconds);
  }
}

// Without page faults, the runtime binds all that a kernel uses beforehand.
int CreateSpace(drm_xe_vm_create& request) {
  if ((request.flags & DRM_XE_VM_CREATE_FLAG_FAULT_MODE) != 0) return -EINVAL;
  request.vm_id = Memory::Instance().CreateSpace();
  return 0;
}

int Bind(const drm_xe_vm_bind& request) {
  Memory& memory = Memory::Instance();
  const drm_xe_vm_bind_op* first =
      request.num_binds == 1 ? &request.bind : PointerTo<drm_xe_vm_bind_op>(request.vector_of_binds);
  for (const drm_xe_vm_bind_op& step : std::span(first, request.num_binds)) {
    if (step.op == DRM_XE_VM_BIND_OP_UNMAP) {
      memory.Unbind(request.vm_id, step.addr, step.range);
    } else if (step.op == DRM_XE_VM_BIND_OP_MAP_USERPTR) {
      memory.BindHostMemory(request.vm_id, step.addr, step.range, PointerTo<char>(step.userptr));
    } else if (step.op == DRM_XE_VM_BIND_OP_MAP && step.obj != 0) {
      memory.BindBuffer(request.vm_id, step.addr, step.range, step.obj, step.obj_offset);
    }
  }

  // Unlike a batch's fences, these are at addresses of the host.
  for (const drm_xe_sync& fence : std::span(PointerTo<drm_xe_sync>(request.syncs), request.num_syncs)) {
    *PointerTo<volatile uint64_t>(fence.addr) = fence.timeline_value;
  }
  return 0;
}

int TellName(drm_version& request) {
  constexpr std::string_view kName = "xe";
  if (request.name != nullptr) kName.copy(request.name, request.name_len);
  request.name_len = kName.size();
  return 0;
}

int CreateBuffer(drm_xe_gem_create& request) {
  request.handle = Memory::Instance().CreateBuffer(request.size);
  return 0;
}

int CloseBuffer(const drm_gem_close& request) {
  Memory::Instance().CloseBuffer(request.handle);
  return 0;
}

int TellFileOffset(drm_xe_gem_mmap_offset& request) {
  request.offset = Memory::Instance().FileOffsetOf(request.handle);
  return 0;
}

int ExportBuffer(drm_prime_handle& request) {
  request.fd = Memory::Instance().Export(request.handle);
  return 0;
}

int ImportBuffer(drm_prime_handle& request) {
  request.handle = Memory::Instance().Import(request.fd);
  return request.handle != 0 ? 0 : -EINVAL;
}

// The only property is whether the queue has been banned for hanging.
int TellQueueProperty(drm_xe_exec_queue_get_property& request) {
  request.value = 0;
  return 0;
}

int Observe(int gpu, const drm_xe_observation_param& request) {
  if (request.observation_type != DRM_XE_OBSERVATION_TYPE_EU_STALL) return -ENODEV;
  return StallStream::Of(gpu).Open();
}

// A request's number implies the type of its argument.
class Argument {
 public:
  explicit Argument(void* argument) : argument_(argument) {}

  template <typename Request>
  Request& As() const {
    return *static_cast<Request*>(argument_);
  }

 private:
  void* argument_;
};

}  // namespace

int AnswerRequest(int gpu, uint32_t request, void* argument) {
  const Argument given(argument);
  switch (request) {
    case DRM_IOCTL_VERSION:
      return TellName(given.As<drm_version>());
    case DRM_IOCTL_XE_DEVICE_QUERY:
      return AnswerQuery(given.As<drm_xe_device_query>());
    case DRM_IOCTL_XE_GEM_CREATE:
      return CreateBuffer(given.As<drm_xe_gem_create>());
    case DRM_IOCTL_GEM_CLOSE:
      return CloseBuffer(given.As<drm_gem_close>());
    case DRM_IOCTL_XE_GEM_MMAP_OFFSET:
      return TellFileOffset(given.As<drm_xe_gem_mmap_offset>());
    case DRM_IOCTL_PRIME_HANDLE_TO_FD:
      return ExportBuffer(given.As<drm_prime_handle>());
    case DRM_IOCTL_PRIME_FD_TO_HANDLE:
      return ImportBuffer(given.As<drm_prime_handle>());
    case DRM_IOCTL_XE_VM_CREATE:
      return CreateSpace(given.As<drm_xe_vm_create>());
    case DRM_IOCTL_XE_VM_BIND:
      return Bind(given.As<drm_xe_vm_bind>());
    case DRM_IOCTL_XE_EXEC_QUEUE_CREATE:
      return CreateQueue(gpu, given.As<drm_xe_exec_queue_create>());
    case DRM_IOCTL_XE_EXEC_QUEUE_GET_PROPERTY:
      return TellQueueProperty(given.As<drm_xe_exec_queue_get_property>());
    case DRM_IOCTL_XE_EXEC:
      return Execute(given.As<drm_xe_exec>());
    case DRM_IOCTL_XE_WAIT_USER_FENCE:
      return AwaitFence(given.As<drm_xe_wait_user_fence>());
    case DRM_IOCTL_XE_OBSERVATION:
      return Observe(gpu, given.As<drm_xe_observation_param>());
    case DRM_IOCTL_XE_EXEC_QUEUE_DESTROY:
    case DRM_IOCTL_XE_VM_DESTROY:
      return 0;
    default:
      return -EINVAL;
  }
}

}  // namespace xe_stand_in
