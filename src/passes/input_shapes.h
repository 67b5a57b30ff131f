// Gives a graph's inputs other shapes than the file's.
//
// Every operator then does what the file says, as it would in TFLite. But converters write some
// shapes into operators as constants, and two kinds are rewritten where they no longer suit their
// input: a RESHAPE follows a new batch size, and a TRANSPOSE_CONV follows a new picture size.
//
// A tensor's "original" shape is the one that inference gives it at the file's own input shapes.
// The shape that the file declares cannot serve, because converters store 1 for each dimension that
// they left open.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "ir/graph.h"
#include "passes/refusal.h"
#include "plumb/model.h"

namespace plumb::passes {

// Every other shape is stale until the graph is resolved.
Status set_input_shapes(Graph& graph, std::span<const InputShape> shapes);

// A tensor before the inputs were resized.
struct Original {
  std::optional<Shape> shape = {};  // Nothing if it is not known.
  bool is_stored = false;           // The file holds its value.
};

// If the node is a TRANSPOSE_CONV whose stored output size was made for its original input, gives
// it the size for its present input. It would otherwise crop or pad its result to the old size.
// The node has passed `ops::check_support`, and `originals` is indexed by TensorId.
void follow_picture_size(Graph& graph, Node& node, std::span<const Original> originals);

// Rewrites the fixed shapes of a graph whose inputs have been resized, as its nodes are inferred.
class ShapeFollower {
 public:
  ShapeFollower(Graph& graph, std::vector<Original> originals);

  // Infers the node's output shapes, and rewrites it first if it must and may follow its input.
  Status infer(Node& node);

  // A RESHAPE that follows the batch takes it to be so many independent runs of the model. Once
  // every node is inferred, this refuses a graph in which that does not hold.
  void check_batch(Refusal& refusal) const;

 private:
  // The size of the inputs' first axis, in the file and now.
  struct Batch {
    std::int64_t before = 0;
    std::int64_t after = 0;
  };

  [[nodiscard]] std::optional<Shape> rebatched_output(const Node& reshape) const;
  [[nodiscard]] bool leads_with_batch(TensorId id) const;
  [[nodiscard]] bool keeps_items_apart(const Node& node, TensorId output) const;

  Graph& graph_;
  std::vector<Original> originals_;        // By TensorId.
  std::optional<Batch> batch_;             // Nothing unless the inputs agree on one change.
  std::optional<std::int32_t> rebatched_;  // Node::file_index of the first RESHAPE that followed.
};

// Writes out the -1 in each new shape of a RESHAPE that was computed from a SHAPE and then folded.
// In a written file, the rest of that shape would no longer follow the input, and the -1 would make
// up for the difference without a word. For a resolved graph that still has its folded nodes.
void spell_out_computed_shapes(Graph& graph);

}  // namespace plumb::passes
