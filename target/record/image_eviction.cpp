#include "target/record/image_eviction.h"

#include <algorithm>
#include <utility>

namespace xprof {

std::vector<Image*> EvictIdleImages(std::vector<Image*>& idle, const IdleImageLimits& limits,
                                    Released& released) {
  // A test suite runs one large program again and again, with small tools in between.
  constexpr size_t kTransientAlwaysKept = 2;

  const auto is_later = [](const Image* a, const Image* b) { return a->mapped_sweep > b->mapped_sweep; };
  std::sort(idle.begin(), idle.end(), is_later);

  std::vector<Image*> kept;
  std::vector<Image*> evicted;
  size_t transient_count = 0;
  uint64_t transient_bytes = 0;
  uint64_t lasting_bytes = 0;
  for (size_t index = 0; index < idle.size(); ++index) {
    Image& image = *idle[index];
    const LiveFile::State state = image.source.LiveState();
    bool fits = index < limits.count;
    if (state.is_transient) {
      ++transient_count;
      transient_bytes += state.copied_bytes + image.UnwindBytes();
      if (transient_count > kTransientAlwaysKept && transient_bytes > limits.transient_bytes) fits = false;
    } else {
      // The image and its descriptor stay, to notice if the app deletes a file that the host counts on.
      lasting_bytes += image.UnwindBytes();
      if (lasting_bytes > limits.lasting_bytes) image.DropUnwindData(released);
    }

    if (!fits) image.DropUnwindData(released);
    if (fits || image.IsAwaitedByHost()) {
      kept.push_back(&image);
    } else {
      evicted.push_back(&image);
    }
  }
  idle = std::move(kept);
  return evicted;
}

void EvictUnusedUnwindData(const std::vector<Image*>& mapped, uint64_t sweep, uint64_t most_bytes,
                           Released& released) {
  std::vector<Image*> unused;
  for (Image* image : mapped) {
    if (image->unwind_data && sweep - image->used_sweep > kRecentSweeps) unused.push_back(image);
  }
  const auto is_later = [](const Image* a, const Image* b) { return a->used_sweep > b->used_sweep; };
  std::sort(unused.begin(), unused.end(), is_later);

  uint64_t bytes = 0;
  for (Image* image : unused) {
    bytes += image->UnwindBytes();
    if (bytes > most_bytes) image->DropUnwindData(released);
  }
}

}  // namespace xprof
