#include "formats/plans/micro_plan.h"

#include <numeric>

#include "core/bytes.h"
#include "core/error.h"

namespace plumb::formats {
namespace {

struct MicroPlanHeader {
  std::uint32_t version;  // tflite-micro ignores the first two.
  std::uint32_t subgraphs;
  std::uint32_t tensors;
};

static_assert(FilePlan::kUnplaced == -1, "as the table spells it");

}  // namespace

Result<FilePlan> decode_micro_plan(std::span<const std::byte> bytes, const Graph& graph,
                                   std::size_t file_tensors) {
  if (bytes.size() < sizeof(MicroPlanHeader)) return invalid("it is truncated in its header");
  const std::uint32_t count = load<MicroPlanHeader>(bytes.data()).tensors;
  const std::span<const std::byte> offsets = bytes.subspan(sizeof(MicroPlanHeader));
  if (count != file_tensors) {
    return invalid("it is for ", count, " tensors, but the model has ", file_tensors);
  }
  if (offsets.size() / sizeof(std::int32_t) < count) {
    return invalid("it is truncated after ", offsets.size() / sizeof(std::int32_t), " offsets");
  }

  FilePlan plan;
  plan.order.resize(graph.nodes.size());
  std::iota(plan.order.begin(), plan.order.end(), 0);
  plan.scratch_offsets.assign(graph.nodes.size(), FilePlan::kUnplaced);
  for (TensorId id = 0; id < std::ssize(graph.tensors); ++id) {
    const auto offset = load<std::int32_t>(offsets.data(), id);
    if (offset < FilePlan::kUnplaced) return invalid("it puts tensor ", id, " at offset ", offset);
    plan.tensor_offsets.push_back(graph.tensors[id].is_constant() ? FilePlan::kUnplaced : offset);
  }
  return plan;
}

std::vector<std::byte> encode_micro_plan(const FilePlan& plan, std::span<const TensorId> tensors) {
  std::vector<std::byte> bytes(sizeof(MicroPlanHeader) + tensors.size() * sizeof(std::int32_t));
  store(bytes.data(), 0, MicroPlanHeader{0, 1, static_cast<std::uint32_t>(tensors.size())});
  for (std::ptrdiff_t i = 0; i < std::ssize(tensors); ++i) {
    store(bytes.data() + sizeof(MicroPlanHeader), i,
          static_cast<std::int32_t>(tensors[i] == kAbsent ? FilePlan::kUnplaced
                                                          : plan.tensor_offsets[tensors[i]]));
  }
  return bytes;
}

}  // namespace plumb::formats
