// What the planner makes of variables, slices, branches and loops.
#include <gmock/gmock.h>

#include <algorithm>
#include <functional>
#include <string>
#include <vector>

#include "program/checker.h"
#include "support/running.h"

namespace plumb::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

const ModelOptions kScalar = {.target = Target::portable};

std::vector<Op> layers_of(const SharedModel& model) {
  std::vector<Op> layers;
  for (const Layer& layer : model->program.layers) layers.push_back(layer.op);
  return layers;
}

enum class Reader : std::uint8_t { by_rows, in_one_piece };

// A pointwise layer makes frames of 8 bytes a row, which another layer reads after their history.
Graph streaming_graph(std::int32_t history, std::int32_t frame, Reader reader, bool keeps_all) {
  GraphBuilder b(DType::int8);
  const TensorId x = b.conv(b.input({1, frame, 1, 4}), {8});
  const TensorId handle = b.handle("history");
  TensorId past = b.read(handle, b.activation({1, history + (keeps_all ? frame : 0), 1, 8}));
  if (keeps_all) past = b.rows(past, frame, history);
  const TensorId window = b.add(Op::concatenation, {past, x}, ConcatenationOptions{.axis = 1});
  b.assign(handle, keeps_all ? window : b.rows(window, frame, history));
  if (reader == Reader::by_rows) return b.finish({b.conv(window, {.filter = 3})});
  return b.finish({b.add(Op::mean, {window, b.integers({1}, {1})})});
}

TEST(StateWindows, AWindowThatIsReadByRowsIsARingAndNothingIsCopied) {
  for (const bool keeps_all : {false, true}) {
    const SharedModel model = compiled(streaming_graph(31, 2, Reader::by_rows, keeps_all), kScalar);
    EXPECT_THAT(layers_of(model), ElementsAre(Op::conv_2d, Op::depthwise_conv_2d));
    EXPECT_EQ(model->program.state_bytes, 34 * 8 + sizeof(RingCursor));
  }
}

TEST(StateWindows, AWindowThatIsReadInOnePieceMovesOnce) {
  for (const bool keeps_all : {false, true}) {
    const SharedModel model =
        compiled(streaming_graph(31, 2, Reader::in_one_piece, keeps_all), kScalar);
    EXPECT_THAT(layers_of(model), ElementsAre(Op::concatenation, Op::conv_2d, Op::mean));
    EXPECT_EQ(model->program.state_bytes, 33 * 8);
  }
}

TEST(StateWindows, ALongFrameStaysOutOfTheState) {
  const SharedModel model = compiled(streaming_graph(2, 100, Reader::by_rows, false), kScalar);
  EXPECT_EQ(model->program.state_bytes, 2 * 8);
  EXPECT_EQ(std::ranges::count(layers_of(model), Op::concatenation), 1);
}

TEST(SliceViews, SplitsAndSlicesOfAnOuterAxisAreFree) {
  GraphBuilder b(DType::float32);
  const std::vector<TensorId> halves = b.split(b.conv(b.input({1, 16, 4, 4}), {8}), 1);
  const Graph graph =
      b.finish({b.add(Op::mul, {b.rows(halves[0], 1, 5), b.rows(halves[1], 3, 5)})});
  for (const Preference prefer : {Preference::speed, Preference::memory}) {
    const SharedModel model = compiled(graph, {.prefer = prefer});
    EXPECT_THAT(layers_of(model), ElementsAre(Op::conv_2d, Op::mul));
    expect_outputs(model, graph, unplanned_outputs(graph));
  }
}

TEST(SliceViews, ASmallSliceIsCopiedRatherThanKeepItsSourceAlive) {
  GraphBuilder b(DType::float32);
  const TensorId wide = b.conv(b.input({1, 16, 4, 1}), {64});
  const TensorId row = b.rows(wide, 3, 1);
  const TensorId later = b.conv(b.conv(b.conv(wide, {1}), {64}), {64, 3});
  const SharedModel model = compiled(b.finish({b.add(Op::add, {later, row})}), kScalar);
  EXPECT_EQ(std::ranges::count(layers_of(model), Op::slice), 1);
  EXPECT_LT(model->program.arena_bytes, 3 * 16 * 4 * 64 * sizeof(float));
}

// Ten times, a loop updates row i of a carried tensor from a tensor that it only reads.
Graph row_by_row_loop() {
  const Shape shape = {1, 10, 4, 8};
  GraphBuilder condition(DType::float32);
  GraphBuilder body(DType::float32);
  std::vector<TensorId> arguments;
  for (GraphBuilder* b : {&condition, &body}) {
    arguments = {b->input(Tensor{.type = DType::int32}), b->input(shape), b->input({1, 1, 4, 8})};
  }
  const TensorId goes_on =
      condition.compute(Op::less, {arguments[0], condition.integers({}, {10})}, DType::boolean);
  const TensorId start =
      body.compute(Op::mul, {arguments[0], body.integers({4}, {0, 1, 0, 0})}, DType::int32);
  const TensorId row = body.conv(body.conv(arguments[2], {8}), {8});
  const TensorId updated = body.add(Op::dynamic_update_slice, {arguments[1], row, start});
  const TensorId next = body.compute(Op::add, {arguments[0], body.integers({}, {1})}, DType::int32);

  GraphBuilder b(DType::float32);
  const TensorId x = b.conv(b.input({1, 1, 4, 8}), {8});
  const std::vector<TensorId> last = b.append(
      {.op = Op::while_loop,
       .inputs = {b.integers({}, {0}), b.constant(shape), x},
       .bodies = {condition.finish({goes_on}), body.finish({next, updated, arguments[2]})}},
      {{.type = DType::int32}, b.activation(shape), b.activation({1, 1, 4, 8})});
  return b.finish({last[1]});
}

TEST(Loops, CarryTheirValuesInPlace) {
  const SharedModel model = compiled(row_by_row_loop(), kScalar);
  // Two copies of first values, and two jumps.
  EXPECT_EQ(std::ranges::count(layers_of(model), Op::while_loop), 4);
  EXPECT_LT(model->program.arena_bytes, 2 * 10 * 4 * 8 * sizeof(float));
}

// What the checker says of a sound Program after `damage`.
std::string verdict_on(const Graph& graph, const std::function<void(Program&)>& damage) {
  auto model = runtime::compile_graph(graph, {}, kScalar);
  EXPECT_TRUE(check_program(model->program));
  damage(model->program);
  const Status status = check_program(model->program);
  return status ? "" : status.error().message();
}

Layer& nth_layer(Program& program, Op op, int n) {
  return *std::ranges::find_if(program.layers,
                               [&](const Layer& layer) { return layer.op == op && n-- == 0; });
}

TEST(Checker, CatchesALoopThatOverwritesWhatItsNextIterationReads) {
  const auto reuse_invariant = [](Program& p) {
    const Operand invariant = nth_layer(p, Op::conv_2d, 0).outputs[0];
    nth_layer(p, Op::conv_2d, 2).outputs[0] = invariant;
    nth_layer(p, Op::dynamic_update_slice, 0).inputs[1] = invariant;
  };
  EXPECT_THAT(verdict_on(row_by_row_loop(), reuse_invariant), HasSubstr("is needed, but tensor"));
  EXPECT_THAT(verdict_on(row_by_row_loop(), [](Program& p) { p.layers.back().handovers.clear(); }),
              HasSubstr("is needed, but tensor"));
  EXPECT_THAT(verdict_on(row_by_row_loop(), [](Program& p) { p.steps.back().jump.distance = 2; }),
              HasSubstr("is malformed"));
}

TEST(Checker, CatchesBadState) {
  const Graph ring = streaming_graph(5, 1, Reader::by_rows, false);
  EXPECT_THAT(verdict_on(ring, [](Program& p) { p.state_bytes -= 16; }),
              HasSubstr("outside a state"));
  EXPECT_THAT(verdict_on(ring, [](Program& p) { p.entry_points[0].rings.clear(); }),
              HasSubstr("never advanced"));
  EXPECT_THAT(verdict_on(ring, [](Program& p) { p.layers[0].outputs[0].offset += 8; }),
              HasSubstr("outside the newest frame"));
  const Graph moving = streaming_graph(5, 1, Reader::in_one_piece, false);
  EXPECT_THAT(verdict_on(moving, [](Program& p) { std::swap(p.layers[0], p.layers[1]); }),
              HasSubstr("is needed, but tensor"));
}

}  // namespace
}  // namespace plumb::test
