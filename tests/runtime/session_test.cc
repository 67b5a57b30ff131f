// Model and Session, as a user sees them.
#include <gmock/gmock.h>

#include <atomic>
#include <chrono>
#include <cstdlib>
#include <ctime>
#include <thread>

#include "formats/tflite/writer.h"
#include "plumb/model.h"
#include "support/running.h"

namespace {
std::atomic<int> allocations = 0;
}  // namespace

// Replaces only the form that containers use, and takes memory from one that it leaves alone.
constexpr std::align_val_t kPlainAlignment{alignof(std::max_align_t)};
void* operator new(std::size_t bytes) {
  ++allocations;
  return operator new(bytes, kPlainAlignment);
}
void* operator new(std::size_t bytes, const std::nothrow_t& tag) noexcept {
  ++allocations;
  return operator new(bytes, kPlainAlignment, tag);
}
void operator delete(void* memory) noexcept { operator delete(memory, kPlainAlignment); }
void operator delete(void* memory, std::size_t) noexcept { operator delete(memory); }

namespace plumb::test {
namespace {

using testing::HasSubstr;

class SessionTest : public testing::Test {
 protected:
  static Graph make_graph() {
    GraphBuilder b(DType::float32);
    return b.finish({b.residual(b.input({1, 48, 32, 8}), 4)});
  }

  [[nodiscard]] Model load_with(const ModelOptions& options) const {
    return *Model::from_bytes(file_, options);
  }

  [[nodiscard]] Bytes output_of(Session& session) const {
    Bytes output(input_.size());
    EXPECT_TRUE(session.run({input_}, {output}));
    return output;
  }

  Graph graph_ = make_graph();
  Bytes file_ = *formats::write_model(module_of(graph_), {});
  Bytes input_ = random_inputs(graph_)[0];
};

TEST_F(SessionTest, DescribesItsTensors) {
  const Model model = load_with({});
  EXPECT_EQ(model.inputs()[0].shape, (Shape{1, 48, 32, 8}));
  EXPECT_EQ(model.outputs()[0].bytes, input_.size());
  EXPECT_EQ(model.find_input("t0"), 0);
  EXPECT_EQ(model.find_output("t0"), std::nullopt);
  EXPECT_NE(model.target(), Target::host);
  EXPECT_TRUE(model.session()->input(1).empty());
}

TEST_F(SessionTest, GivesTheSameBytesAtAnyThreadCountWithoutAllocating) {
  for (const Preference prefer : {Preference::speed, Preference::memory}) {
    Session serial = *load_with({.prefer = prefer}).session();
    const Bytes expected = output_of(serial);
    for (const int threads : {1, 2, 3, 16}) {
      Session session = *load_with({.threads = threads, .prefer = prefer}).session();
      Bytes output(input_.size());
      const int before = allocations;
      const Status status =
          session.run(std::array{ConstBuffer(input_)}, std::array{Buffer(output)});
      EXPECT_EQ(allocations, before);
      EXPECT_TRUE(status && output == expected) << threads << " threads";
    }
  }
}

TEST_F(SessionTest, SessionsOfOneModelRunOnTwoThreadsAtOnce) {
  const Model model = load_with({.threads = 2});
  Session first = *model.session();
  Session second = *model.session();
  const Bytes expected = output_of(first);
  const auto repeat = [&](Session& session) {
    for (int run = 0; run < 20; ++run) EXPECT_TRUE(output_of(session) == expected);
  };
  const std::jthread other(repeat, std::ref(second));
  repeat(first);
}

TEST_F(SessionTest, IdleThreadsSleep) {
  Session session = *load_with({.threads = 2}).session();
  const Bytes expected = output_of(session);
  const std::clock_t before = std::clock();
  std::this_thread::sleep_for(std::chrono::milliseconds(200));
  EXPECT_LT(std::clock() - before, CLOCKS_PER_SEC / 20);
  EXPECT_TRUE(output_of(session) == expected);
}

TEST_F(SessionTest, RefusesBadBuffersAndArenas) {
  const Model model = load_with({});
  const platform::AlignedBytes arena = *platform::AlignedBytes::allocate(model.arena_bytes() + 1);
  EXPECT_THAT(model.session({arena.data(), model.arena_bytes() - 1}).error().message(),
              HasSubstr("are needed"));
  EXPECT_THAT(model.session({arena.data() + 1, model.arena_bytes()}).error().message(),
              HasSubstr("not aligned"));

  Session session = *model.session(arena);
  const std::array inputs = {ConstBuffer(input_)};
  Bytes tiny(3);
  EXPECT_THAT(session.run(inputs, {}).error().message(), HasSubstr("0 were given"));
  EXPECT_THAT(session.run(inputs, std::array{Buffer(tiny)}).error().message(), HasSubstr("has 3"));
  EXPECT_THAT(session.run(inputs, std::array{Buffer(input_)}).error().message(),
              HasSubstr("overlap"));
}

TEST(Session, RefusesBuffersThatARunWouldOverwrite) {
  GraphBuilder b(DType::int8);
  const TensorId first = b.conv(b.input({1, 8, 8, 4}), {4, 3});
  const Bytes file = *formats::write_model(module_of(b.finish({first, b.conv(first, {4, 3})})), {});
  Session session = *Model::from_bytes(file, {.keep_inputs = true})->session();
  Bytes one(256);
  Bytes other(256);
  const auto verdict = [&](ConstBuffer input, Buffer output_0, Buffer output_1) {
    const Status status = session.run(std::array{input}, std::array{output_0, output_1});
    return std::string(status ? "" : status.error().message());
  };
  EXPECT_EQ(verdict(session.input(0), one, other), "");
  EXPECT_THAT(verdict(session.output(1), one, other), HasSubstr("input 0 overlaps the arena"));
  EXPECT_THAT(verdict(one, other, session.input(0)), HasSubstr("output 1 overlaps the arena"));
  EXPECT_THAT(verdict(one, other, other), HasSubstr("outputs 0 and 1 overlap"));
}

TEST_F(SessionTest, RefusesBadOptionsFilesAndTargets) {
  EXPECT_THAT(Model::from_bytes(file_, {.threads = 0}).error().message(),
              HasSubstr("thread count"));
  EXPECT_EQ(Model::load("no such file").error().code(), ErrorCode::system);
  EXPECT_THAT(load_with({.target = Target::cortex_m4}).session().error().message(),
              HasSubstr("cortex-m4"));
}

}  // namespace
}  // namespace plumb::test
