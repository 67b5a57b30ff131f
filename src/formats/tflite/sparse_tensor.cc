#include "formats/tflite/sparse_tensor.h"

#include <algorithm>
#include <cstring>
#include <utility>
#include <vector>

#include "core/bytes.h"
#include "core/error.h"
#include "formats/tflite/codes.h"
#include "formats/tflite/unknown_fields.h"

namespace plumb::formats {
namespace {

// Once dense, a file's sparse tensors may take this many times its size, which is as if 99% of its
// weights were zero, and this many bytes besides.
constexpr std::int64_t kMaxDenseGrowth = 100;
constexpr std::int64_t kSpareDenseBytes = 64 << 20;

// Empty if the list is absent.
std::vector<std::int32_t> read_index_list(schema::IndexList kind, const void* list) {
  const auto widened = [](const auto* typed) {
    const auto values = values_of(typed == nullptr ? nullptr : typed->values());
    return std::vector<std::int32_t>(values.begin(), values.end());
  };
  if (kind == schema::IndexList::Int32List)
    return widened(static_cast<const schema::Int32List*>(list));
  if (kind == schema::IndexList::Uint16List)
    return widened(static_cast<const schema::Uint16List*>(list));
  if (kind == schema::IndexList::Uint8List)
    return widened(static_cast<const schema::Uint8List*>(list));
  return {};
}

// What a level walks along.
struct LevelAxis {
  std::int32_t size = 1;
  std::int32_t stride = 1;  // In elements of the dense tensor.
};

// For each level. The file numbers the tensor's own axes first, and then those within blocks.
Result<std::vector<LevelAxis>> level_axes(const schema::Sparsity& sparsity, const Shape& shape) {
  const std::span<const std::int32_t> order = values_of(sparsity.level_axes());
  const std::span<const std::int32_t> blocked = values_of(sparsity.blocked_axes());
  const std::size_t count = shape.rank() + blocked.size();
  if (std::ssize(blocked) > shape.rank() || order.size() != count ||
      length_of(sparsity.levels()) != count) {
    return invalid("its sparse format does not have one level for each axis");
  }
  std::vector<LevelAxis> axes(shape.rank());
  for (std::int32_t axis = shape.rank() - 1, stride = 1; axis >= 0; stride *= shape[axis--]) {
    axes[axis] = {shape[axis], stride};
  }
  std::vector<LevelAxis> levels(count);
  // The blocks come first, since they change the axes that they cut.
  for (std::size_t axis = count; axis-- > 0;) {
    const auto level = static_cast<std::size_t>(
        std::ranges::find(order, static_cast<std::int32_t>(axis)) - order.begin());
    if (level == count) return invalid("its sparse format has no level for axis ", axis);
    if (axis < axes.size()) {
      levels[level] = axes[axis];
      continue;
    }
    const std::int32_t cut = blocked[axis - axes.size()];
    const std::int32_t size = sparsity.levels()->Get(level)->size();
    if (cut < 0 || cut >= shape.rank() || std::ranges::count(blocked, cut) > 1 || size < 1 ||
        shape[cut] % size != 0) {
      return invalid("its blocks of ", size, " do not divide axis ", cut, " of shape ", shape);
    }
    levels[level] = {size, axes[cut].stride};
    axes[cut] = {shape[cut] / size, axes[cut].stride * size};
  }
  return levels;
}

// Both take the dense index of each node of one level, and give those of the next level's nodes.
using NodeIndices = std::vector<std::int32_t>;

Result<NodeIndices> dense_children(const NodeIndices& parents, const schema::SparseLevel& level,
                                   LevelAxis axis) {
  if (level.size() != axis.size)
    return invalid("a dense level has ", level.size(), " positions for an axis of ", axis.size);
  NodeIndices children;
  children.reserve(parents.size() * axis.size);
  for (const std::int32_t parent : parents) {
    for (std::int32_t position = 0; position < axis.size; ++position)
      children.push_back(parent + position * axis.stride);
  }
  return children;
}

Result<NodeIndices> compressed_children(const NodeIndices& parents,
                                        const schema::SparseLevel& level, LevelAxis axis) {
  const std::vector<std::int32_t> segments =
      read_index_list(level.segments_type(), level.segments());
  NodeIndices children = read_index_list(level.positions_type(), level.positions());
  if (segments.size() != parents.size() + 1 || segments.front() != 0 ||
      segments.back() != std::ssize(children) || !std::ranges::is_sorted(segments)) {
    return invalid("the segments of a compressed level do not divide its ", children.size(),
                   " positions among ", parents.size(), " nodes");
  }
  for (std::size_t n = 0; n < parents.size(); ++n) {
    const std::span siblings(children.data() + segments[n], children.data() + segments[n + 1]);
    // More would repeat a position, and would let the tree outgrow the dense tensor.
    if (std::ssize(siblings) > axis.size)
      return invalid("a compressed level has ", siblings.size(), " positions for an axis of ",
                     axis.size);
    for (std::int32_t& child : siblings) {
      if (child < 0 || child >= axis.size)
        return invalid("a compressed level has the position ", child, " on an axis of ", axis.size);
      child = parents[n] + child * axis.stride;
    }
  }
  return children;
}

}  // namespace

Result<SharedBytes> densify(const schema::Sparsity& sparsity, const Tensor& tensor,
                            std::span<const std::byte> values) {
  if (tensor.bytes() == 0) return share({});
  PLUMB_TRY_VALUE(axes, level_axes(sparsity, tensor.shape));
  NodeIndices nodes = {0};
  for (std::uint32_t k = 0; k < axes.size(); ++k) {
    const schema::SparseLevel& level = *sparsity.levels()->Get(k);
    const bool is_dense = level.format() == schema::LevelFormat::dense;
    if (unknown_slot(sparsity) || unknown_slot(level) ||
        (!is_dense && level.format() != schema::LevelFormat::compressed)) {
      return unsupported("it has a sparse format that Plumb does not know");
    }
    PLUMB_TRY_VALUE(children,
                    (is_dense ? dense_children : compressed_children)(nodes, level, axes[k]));
    nodes = std::move(children);
  }

  const std::size_t size = size_of(tensor.type);
  if (values.size() != nodes.size() * size) {
    return invalid("it has ", values.size(), " bytes of data, but its ", nodes.size(),
                   " sparse values need ", nodes.size() * size);
  }
  std::vector<std::byte> dense(tensor.bytes());
  for (std::size_t k = 0; k < nodes.size(); ++k)
    std::memcpy(&dense[nodes[k] * size], &values[k * size], size);
  return share(std::move(dense));
}

DenseBudget::DenseBudget(const VerifiedFile& file)
    : max_bytes_(std::min(kSpareDenseBytes + kMaxDenseGrowth * std::ssize(file.bytes().bytes),
                          kMaxBytes)) {}

Status DenseBudget::charge(const schema::Subgraph& subgraph) {
  for (const schema::Tensor* tensor : tables_of(subgraph.tensors())) {
    const std::optional<DType> type = decode_type(tensor->type());
    const std::span<const std::int32_t> dims = values_of(tensor->shape());
    if (tensor->sparsity() == nullptr || !type || dims.size() > Shape::kMaxRank) continue;
    auto bytes = static_cast<std::int64_t>(size_of(*type));
    for (const std::int32_t dim : dims) bytes = capped_product(bytes, std::max(dim, 1));
    bytes_ += bytes;
  }
  if (bytes_ <= max_bytes_) return {};
  return unsupported("the model's sparse tensors expand to more than the limit of ", max_bytes_,
                     " bytes for a file of its size");
}

}  // namespace plumb::formats
