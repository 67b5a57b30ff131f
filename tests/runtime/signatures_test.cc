// State, signatures and loops, as a user of Model and Session sees them.
#include <gmock/gmock.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <cstdint>
#include <limits>
#include <string>
#include <thread>
#include <vector>

#include "platform/aligned_bytes.h"
#include "plumb/model.h"

namespace plumb::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using Pair = std::array<float, 2>;

// Its total starts at {10, 20}. make_tally.py, beside it, defines its signatures.
Result<Model, LoadError> load_tally(const ModelOptions& options = {}) {
  return Model::load(PLUMB_SOURCE_DIR "/examples/tally/tally.tflite", options);
}

Pair call_with_pair(Session& session, const char* key, const Pair& input) {
  Pair output = {};
  EXPECT_TRUE(session.choose_signature(key));
  EXPECT_TRUE(session.run({input}, {output}));
  return output;
}

// The quotient and the remainder, or the error.
std::string divide(Session& session, std::int32_t dividend, std::int32_t divisor) {
  std::int32_t quotient[1];
  std::int32_t remainder[1];
  EXPECT_TRUE(session.choose_signature("divide"));
  const Status status =
      session.run({std::array{dividend}, std::array{divisor}}, {quotient, remainder});
  if (!status) return status.error().message();
  return std::to_string(quotient[0]) + " and " + std::to_string(remainder[0]);
}

TEST(Signatures, AreAllListedWithTheFirstSubgraphAsTheDefault) {
  const Model model = *load_tally();
  std::vector<std::string> keys;
  for (const SignatureInfo& signature : model.signatures()) {
    keys.push_back(signature.key);
    EXPECT_EQ(signature.refusal.has_value(), signature.key == "erf");
  }
  EXPECT_THAT(keys, ElementsAre("add", "divide", "erf", "scale"));
  EXPECT_EQ(model.find_input("amount"), 0);
  EXPECT_EQ(model.find_input("add_amount:0"), 0);
  EXPECT_EQ(model.signatures()[1].find_output("remainder"), 1);
}

TEST(Signatures, AreRefusedOnlyWhenChosen) {
  Session session = *load_tally()->session();
  EXPECT_THAT(session.choose_signature("erf").error().message(), HasSubstr("custom Erf"));
  EXPECT_THAT(session.choose_signature("sum").error().message(), HasSubstr("'add', 'divide'"));
  EXPECT_EQ(session.signature().key, "add");
  EXPECT_THAT(load_tally({.signatures = {"add", "erf"}}).error().message(), HasSubstr("'erf'"));
  EXPECT_THAT(load_tally({.signatures = {"add", ""}}).error().message(), HasSubstr("twice"));
}

TEST(Signatures, CanBeCompiledAloneAndResizedByTheirOwnNames) {
  const Model alone = *load_tally({.shapes = {{"factors", {3, 2}}}, .signatures = {"scale"}});
  EXPECT_EQ(alone.signatures().size(), 1);
  EXPECT_EQ(alone.outputs()[0].shape, (Shape{3, 2}));
  const Model all = *load_tally({.shapes = {{"factors", {5, 2}, "scale"}}});
  EXPECT_EQ(all.signatures()[3].outputs[0].shape, (Shape{5, 2}));
  EXPECT_EQ(all.saved_state_bytes(), alone.saved_state_bytes());
}

TEST(State, IsSharedBySignaturesAndNotBySessions) {
  const Model model = *load_tally();
  Session session = *model.session();
  Session other = *model.session();
  EXPECT_THAT(call_with_pair(session, "add", {1, 2}), ElementsAre(11, 22));
  EXPECT_THAT(call_with_pair(session, "scale", {2, 3}), ElementsAre(22, 66));
  EXPECT_THAT(call_with_pair(other, "scale", {2, 3}), ElementsAre(20, 60));
  session.reset();
  EXPECT_THAT(call_with_pair(session, "add", {0, 0}), ElementsAre(10, 20));
}

TEST(State, IsSavedForAnyTarget) {
  Session session = *load_tally()->session();
  Session other = *load_tally({.target = Target::reference})->session();
  call_with_pair(session, "add", {1, 2});
  Pair saved = {};
  ASSERT_TRUE(session.save_state(saved));
  ASSERT_TRUE(other.restore_state(saved));
  std::array<float, 3> too_long = {};
  EXPECT_THAT(session.save_state(too_long).error().message(), HasSubstr("takes 8 bytes"));
  EXPECT_THAT(other.restore_state(too_long).error().message(), HasSubstr("has 12"));
  EXPECT_THAT(call_with_pair(other, "add", {1, 1}), ElementsAre(12, 23));
}

TEST(State, MayLieInTheCallersMemory) {
  const Model model = *load_tally();
  const platform::AlignedBytes arena = *platform::AlignedBytes::allocate(model.arena_bytes());
  const platform::AlignedBytes state = *platform::AlignedBytes::allocate(model.state_bytes());
  EXPECT_THAT(model.session(arena, {state.data(), 1}).error().message(), HasSubstr("state has 1"));
  EXPECT_THAT(model.session(arena, arena).error().message(), HasSubstr("overlaps the arena"));
  Session session = *model.session(arena, state);
  call_with_pair(session, "add", {1, 2});
  const std::vector<std::byte> after_one(state.data(), state.data() + state.size());
  EXPECT_THAT(call_with_pair(session, "add", {1, 2}), ElementsAre(12, 24));
  EXPECT_FALSE(std::ranges::equal(after_one, std::span(state.data(), state.size())));
  EXPECT_THAT(session.run({Pair{}}, {Buffer(state.data(), sizeof(Pair))}).error().message(),
              HasSubstr("overlaps the state"));
}

TEST(Loops, StopAtTheLimit) {
  Session session = *load_tally({.max_loop_iterations = 5})->session();
  EXPECT_EQ(divide(session, 17, 3), "5 and 2");
  EXPECT_THAT(divide(session, 18, 3), HasSubstr("limit of 5 loop iterations"));
  EXPECT_EQ(divide(session, 7, 3), "2 and 1");
  EXPECT_THAT(load_tally({.max_loop_iterations = 0}).error().message(), HasSubstr("at least 1"));
}

TEST(Loops, AreInterruptedFromAnotherThread) {
  Session session =
      *load_tally({.max_loop_iterations = std::numeric_limits<std::int64_t>::max()})->session();
  {
    const std::jthread other([&] {
      std::this_thread::sleep_for(std::chrono::milliseconds(20));
      session.interrupt();
    });
    EXPECT_THAT(divide(session, 1, 0), HasSubstr("interrupted"));
  }
  EXPECT_EQ(divide(session, 7, 3), "2 and 1");
  session.interrupt();
  EXPECT_THAT(divide(session, 7, 3), HasSubstr("interrupted"));
}

}  // namespace
}  // namespace plumb::test
