#include "plan/workload/slice_views.h"

#include <algorithm>
#include <map>
#include <span>
#include <utility>
#include <vector>

namespace plumb::plan {
namespace {

// The max number of tasks over which the effect of one view on memory is worked out. It keeps the
// time linear. A source that would outlive that is kept only if its slices need as many bytes.
constexpr std::int32_t kMaxWeighedTasks = 256;

// A task that does nothing but copy a range of its input to all of its output.
struct Slice {
  std::int32_t time = 0;
  TensorId result = kAbsent;
  Part part = {};
};

class SliceViewer {
 public:
  SliceViewer(Workload& work, Preference prefer)
      : work_(work), prefer_(prefer), writes_(work.uses.size()), needed_(live_bytes_during(work)) {
    for (std::int32_t time = 0; time < work.size(); ++time) {
      for (const TensorId id : work.tasks[time].outputs) writes_[work.storage[id]].push_back(time);
    }
    peak_ = std::ranges::max(needed_);
    for (const TensorUse& use : work.uses) last_uses_.push_back(use.last_use);
  }

  // A source comes before its slices, so a slice of a slice finds its true owner.
  void run() && {
    std::map<TensorId, std::vector<Slice>> slices;
    std::vector<TensorId> sources;
    for (std::int32_t time = 0; time < work_.size(); ++time) {
      const std::optional<Slice> slice = slice_at(time);
      if (!slice) continue;
      std::vector<Slice>& siblings = slices[work_.storage[slice->part.whole]];
      if (siblings.empty()) sources.push_back(work_.storage[slice->part.whole]);
      siblings.push_back(*slice);
    }
    for (const TensorId source : sources) consider(owner_of(source), slices[source]);
    make_views(work_, parts_);
    replace_tasks(work_, std::move(removed_));
  }

 private:
  [[nodiscard]] TensorId owner_of(TensorId source) const {
    const auto moved = owners_.find(source);
    return moved == owners_.end() ? source : moved->second;
  }

  [[nodiscard]] std::optional<Slice> slice_at(std::int32_t time) const {
    const ops::Task& task = work_.tasks[time];
    if (task.range_copies.size() != 1) return std::nullopt;
    const TensorId result = task.outputs[0];
    const TensorUse& use = work_.uses[result];
    if (work_.storage[result] != result || use.bytes != task.range_copies[0].bytes ||
        use.output >= 0 || use.first_write != time || use.last_write != time) {
      return std::nullopt;
    }
    return Slice{time, result, {task.inputs[0], task.range_copies[0].from}};
  }

  // A loop's carried value or a variable may be overwritten while a slice of it is still needed.
  [[nodiscard]] bool stays_intact(TensorId owner, const Slice& slice) const {
    const auto next = std::ranges::upper_bound(writes_[owner], slice.time);
    return next == writes_[owner].end() || *next > last_uses_[slice.result];
  }

  void consider(TensorId owner, std::vector<Slice>& slices) {
    std::erase_if(slices, [&](const Slice& slice) { return !stays_intact(owner, slice); });
    if (slices.empty()) return;
    if (!keep_alive(owner, slices)) {
      std::erase_if(
          slices, [&](const Slice& slice) { return last_uses_[slice.result] > last_uses_[owner]; });
    }
    for (const Slice& slice : slices) {
      parts_[slice.result] = slice.part;
      owners_[slice.result] = owner;
      removed_[slice.time] = {};
    }
  }

  // Keeps the owner for as long as any of the slices is needed, if memory allows.
  bool keep_alive(TensorId owner, std::span<const Slice> slices) {
    const auto last_use = [&](const Slice& slice) { return last_uses_[slice.result]; };
    const Slice& longest = *std::ranges::max_element(slices, {}, last_use);
    const Range added = {last_uses_[owner] + 1, last_use(longest) + 1};
    const std::int64_t bytes = work_.uses[owner].bytes;
    if (added.empty() || bytes == 0) return true;

    std::int64_t copied = 0;
    for (const Slice& slice : slices) copied += work_.uses[slice.result].bytes;
    if (added.size() > kMaxWeighedTasks) {
      if (copied < bytes) return false;
    } else {
      // Chains may bring the peak down, so a plan for memory compares with the time of slicing.
      const std::int64_t ceiling =
          prefer_ == Preference::speed ? peak_ : needed_[slices.back().time];
      const auto span = std::span(needed_).subspan(added.begin, added.size());
      std::vector<std::int64_t> with_views(span.begin(), span.end());
      add_source_for_slices(with_views, added, bytes, slices);
      if (std::ranges::max(with_views) > std::max(ceiling, std::ranges::max(span))) return false;
      std::ranges::copy(with_views, span.begin());
    }
    last_uses_[owner] = last_use(longest);
    return true;
  }

  // `needed` has the bytes at `times`. The source takes the place of the slices that are alive.
  void add_source_for_slices(std::span<std::int64_t> needed, Range times, std::int64_t source_bytes,
                             std::span<const Slice> slices) const {
    for (std::int64_t& bytes : needed) bytes += source_bytes;
    for (const Slice& slice : slices) {
      for (std::int32_t time = times.begin; time <= last_uses_[slice.result]; ++time) {
        needed[time - times.begin] -= work_.uses[slice.result].bytes;
      }
    }
  }

  Workload& work_;
  Preference prefer_;
  std::vector<std::vector<std::int32_t>> writes_;  // By owner: the times, in order.
  std::vector<std::int32_t> last_uses_;            // By owner.
  std::vector<std::int64_t> needed_;               // By time: about the bytes that are alive.
  std::int64_t peak_ = 0;
  std::map<TensorId, Part> parts_;
  std::map<TensorId, TensorId> owners_;  // Of the slices that are to be views.
  std::map<std::int32_t, std::vector<ops::Task>> removed_;
};

}  // namespace

void view_slices(Workload& work, Preference prefer) { SliceViewer(work, prefer).run(); }

}  // namespace plumb::plan
