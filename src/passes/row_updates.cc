#include "passes/row_updates.h"

#include <algorithm>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <utility>

#include "core/bytes.h"

namespace plumb::passes {
namespace {

// The table of starts has an entry for each row, and is stored with the model.
constexpr std::int32_t kMaxUpdatedRows = 1 << 16;
// Converters wrap an index in two or three views. A bound keeps the search linear in any graph.
constexpr int kMaxIndexViews = 8;

// A vector of one value for each axis, of which only the first is computed.
struct RowVector {
  TensorId first = kAbsent;  // It has one element.
  std::vector<std::int64_t> rest = {};
};

struct RowUpdate {
  TensorId array = kAbsent;
  TensorId index = kAbsent;
};

class RowUpdateMatcher {
 public:
  RowUpdateMatcher(const Graph& graph, const Dataflow& flow) : graph_(graph), flow_(flow) {}

  [[nodiscard]] std::optional<RowUpdate> match(const Node& head, const Node& join,
                                               const Node& tail) const {
    const Tensor& array = graph_.tensors[head.inputs[0]];
    const Shape& shape = array.shape;
    if (!joins_rows(array, join)) return std::nullopt;
    const std::int32_t rows = graph_.tensors[join.inputs[1]].shape[0];
    const auto head_begin = integers(head.inputs[1]);
    const auto head_size = row_vector(head.inputs[2]);
    const auto tail_begin = row_vector(tail.inputs[1]);
    const auto tail_size = integers(tail.inputs[2]);
    if (!head_size || !tail_begin || !tail_size) return std::nullopt;

    const std::vector<std::int64_t> zeros(shape.rank());
    const auto spans_other_axes = [&](std::span<const std::int64_t> sizes) {
      return std::ranges::equal(
          sizes, std::span(shape.begin() + 1, shape.end()),
          [](std::int64_t size, int dim) { return size == -1 || size == dim; });
    };
    const bool fits = head_begin == zeros && spans_other_axes(head_size->rest) &&
                      std::ranges::equal(tail_begin->rest, std::span(zeros).subspan(1)) &&
                      !tail_size->empty() && tail_size->front() == -1 &&
                      spans_other_axes(std::span(*tail_size).subspan(1)) &&
                      is_sum(tail_begin->first, head_size->first, rows);
    return fits ? std::optional(RowUpdate{head.inputs[0], head_size->first}) : std::nullopt;
  }

 private:
  // Whether `join` puts whole rows of `array` between its two slices, and changes no value.
  [[nodiscard]] bool joins_rows(const Tensor& array, const Node& join) const {
    const auto is_like_array = [&](TensorId id) {
      const Tensor& tensor = graph_.tensors[id];
      return same_encoding(tensor, array) && tensor.unsupported.empty();
    };
    const Shape& shape = array.shape;
    const Shape& update = graph_.tensors[join.inputs[1]].shape;
    const std::int32_t axis = join.options_as<ConcatenationOptions>().axis;
    return shape.rank() > 0 && update.rank() == shape.rank() &&
           (axis == 0 || axis == -shape.rank()) && update[0] > 0 && update[0] <= shape[0] &&
           shape[0] <= kMaxUpdatedRows &&
           std::equal(update.begin() + 1, update.end(), shape.begin() + 1) &&
           std::ranges::all_of(join.inputs, is_like_array) && is_like_array(join.outputs[0]);
  }

  // Null unless a node computes the tensor as it is, with no activation.
  [[nodiscard]] const Node* plain_producer(TensorId id) const {
    const Node* const node = flow_.producer(id);
    const bool is_plain = node != nullptr && node->activation == Activation::none() &&
                          !node->inputs.empty() && std::ranges::count(node->inputs, kAbsent) == 0;
    return is_plain ? node : nullptr;
  }

  [[nodiscard]] bool is_index_type(TensorId id) const {
    const Tensor& tensor = graph_.tensors[id];
    return (tensor.type == DType::int32 || tensor.type == DType::int64) &&
           !tensor.quant.states_scale();
  }

  // The values of a constant that has at most one for each axis.
  [[nodiscard]] std::optional<std::vector<std::int64_t>> integers(TensorId id) const {
    const Tensor& tensor = graph_.tensors[id];
    if (!tensor.is_constant() || !is_index_type(id) || tensor.shape.elements() > Shape::kMaxRank) {
      return std::nullopt;
    }
    std::vector<std::int64_t> values(tensor.shape.elements());
    const std::byte* const data = tensor.data.bytes.data();
    for (std::ptrdiff_t i = 0; i < std::ssize(values); ++i) {
      values[i] =
          tensor.type == DType::int32 ? load<std::int32_t>(data, i) : load<std::int64_t>(data, i);
    }
    return values;
  }

  [[nodiscard]] TensorId without_views(TensorId id) const {
    for (int views = 0; views < kMaxIndexViews; ++views) {
      const Node* const node = plain_producer(id);
      if (node == nullptr || (node->op != Op::reshape && node->op != Op::expand_dims &&
                              (node->op != Op::pack || node->inputs.size() != 1))) {
        break;
      }
      id = node->inputs[0];
    }
    return id;
  }

  [[nodiscard]] std::optional<RowVector> row_vector(TensorId id) const {
    const Tensor& tensor = graph_.tensors[id];
    if (tensor.is_constant() || !is_index_type(id) || tensor.shape.rank() != 1) return std::nullopt;
    if (tensor.shape[0] == 1) return RowVector{without_views(id)};
    const Node* const node = plain_producer(id);
    if (node == nullptr || (node->op != Op::concatenation && node->op != Op::pack) ||
        tensor.shape[0] > Shape::kMaxRank ||
        graph_.tensors[node->inputs[0]].shape.elements() != 1) {
      return std::nullopt;
    }
    RowVector vector = {without_views(node->inputs[0])};
    for (const TensorId part : std::span(node->inputs).subspan(1)) {
      const auto values = integers(part);
      if (!values) return std::nullopt;
      vector.rest.insert(vector.rest.end(), values->begin(), values->end());
    }
    return vector;
  }

  // Whether `sum` is computed as `index` + `addend`.
  [[nodiscard]] bool is_sum(TensorId sum, TensorId index, std::int64_t addend) const {
    const Node* const add = plain_producer(sum);
    if (add == nullptr || add->op != Op::add || add->inputs.size() != 2) return false;
    const auto has_order = [&](int first, int second) {
      return without_views(add->inputs[first]) == index &&
             integers(add->inputs[second]) == std::vector{addend};
    };
    return has_order(0, 1) || has_order(1, 0);
  }

  const Graph& graph_;
  const Dataflow& flow_;
};

// `table` has a row for each place at which an update can start, and a column for each axis.
template <class T>
TensorId add_table_of_starts(Graph& graph, const Tensor& table) {
  std::vector<T> starts(table.shape.elements());
  for (std::int32_t row = 0; row < table.shape[0]; ++row) {
    starts[row * table.shape[1]] = static_cast<T>(row);
  }
  return add_constant<T>(graph, table, starts);
}

}  // namespace

RowUpdates::RowUpdates(Graph& graph, Rewrites rewrites, std::int64_t& bytes_left)
    : graph_(graph), rewrites_(rewrites), bytes_left_(bytes_left), flow_(graph) {
  const auto has_form = [](const Node* node, Op op) {
    return node != nullptr && node->op == op && node->inputs.size() == 3 &&
           node->outputs.size() == 1 && std::ranges::count(node->inputs, kAbsent) == 0 &&
           node->activation == Activation::none() && node->unsupported.empty();
  };
  for (const Node& join : graph.nodes) {
    if (!has_form(&join, Op::concatenation)) continue;
    const Node* const head = flow_.private_producer(join.inputs[0]);
    const Node* const tail = flow_.private_producer(join.inputs[2]);
    if (!has_form(head, Op::slice) || !has_form(tail, Op::slice)) continue;
    if (head->inputs[0] != tail->inputs[0] || graph.tensors[head->inputs[2]].is_constant())
      continue;
    slices_.insert({head, tail});
    joins_.insert(&join);
  }
}

std::vector<Node> RowUpdates::nodes_for(const Node& join) {
  const Node& head = *flow_.producer(join.inputs[0]);
  const Node& tail = *flow_.producer(join.inputs[2]);
  const std::optional<RowUpdate> found = RowUpdateMatcher(graph_, flow_).match(head, join, tail);
  if (!found) return {head, tail, join};

  const std::string name = graph_.tensors[join.outputs[0]].name;
  const Shape array = graph_.tensors[found->array].shape;
  const std::int32_t places = array[0] - graph_.tensors[join.inputs[1]].shape[0] + 1;
  // tflite-micro gathers no int32, so a file has the starts as floats, which hold them exactly.
  const bool has_floats = rewrites_ == Rewrites::expressible;
  const Tensor table = {
      name + "/starts", has_floats ? DType::float32 : DType::int32, {places, array.rank()}};
  bytes_left_ -= static_cast<std::int64_t>(table.bytes());
  if (bytes_left_ < 0) return {head, tail, join};

  std::vector<Node> nodes;
  TensorId index = found->index;
  if (graph_.tensors[index].shape.rank() != 0) {
    index = graph_.add({name + "/row", graph_.tensors[index].type});
    nodes.push_back(derived_node(head, Op::reshape, {found->index}, {index}));
    set_new_shape(graph_, nodes.back(), {});
  }
  const TensorId starts = has_floats ? add_table_of_starts<float>(graph_, table)
                                     : add_table_of_starts<std::int32_t>(graph_, table);
  TensorId start = graph_.add({name + "/start", table.type});
  nodes.push_back(derived_node(head, Op::gather, {starts, index}, {start}));
  if (has_floats) {
    const TensorId integers = graph_.add({name + "/start/int32", DType::int32});
    nodes.push_back(derived_node(head, Op::cast, {std::exchange(start, integers)}, {integers}));
  }
  nodes.push_back(derived_node(join, Op::dynamic_update_slice,
                               {found->array, join.inputs[1], start}, join.outputs));
  return nodes;
}

}  // namespace plumb::passes
