// plumb.h's signatures, state, loops and custom operators.
#include <gmock/gmock.h>

#include <array>
#include <cstdint>
#include <cstring>

#include "platform/aligned_bytes.h"
#include "plumb/plumb.h"

namespace plumb {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using Pair = std::array<float, 2>;

class CTally : public testing::Test {
 protected:
  ~CTally() override {
    plumb_session_free(session);
    plumb_model_free(model);
  }

  plumb_status load(plumb_model_options options = {}) {
    options.size = sizeof options;
    return plumb_model_load(PLUMB_SOURCE_DIR "/examples/tally/tally.tflite", &options, &model,
                            &error);
  }

  void start(const plumb_model_options& options = {}) {
    ASSERT_EQ(load(options), PLUMB_OK) << error.message;
    ASSERT_EQ(plumb_session_create(model, &session, nullptr), PLUMB_OK);
  }

  // A failure is left in `error`.
  Pair call(const char* key, const Pair& values) {
    Pair result = {};
    const plumb_const_buffer input = {values.data(), sizeof values};
    const plumb_buffer output = {result.data(), sizeof result};
    EXPECT_EQ(plumb_session_choose_signature(session, key, nullptr), PLUMB_OK);
    plumb_session_run_buffers(session, &input, 1, &output, 1, &error);
    return result;
  }

  plumb_model* model = nullptr;
  plumb_session* session = nullptr;
  plumb_error error = {};
};

TEST_F(CTally, ListsItsSignatures) {
  start();
  ASSERT_EQ(plumb_model_signature_count(model), 4);
  const plumb_signature_info& divide = *plumb_model_signature(model, 1);
  EXPECT_STREQ(divide.key, "divide");
  EXPECT_EQ(divide.refusal, nullptr);
  EXPECT_STREQ(divide.inputs[1]->signature_name, "divisor");
  EXPECT_STREQ(divide.outputs[divide.output_count - 1]->signature_name, "remainder");
  EXPECT_THAT(plumb_model_signature(model, 2)->refusal, HasSubstr("custom Erf"));
  EXPECT_EQ(plumb_model_signature(model, 4), nullptr);
  EXPECT_EQ(plumb_session_choose_signature(session, "erf", nullptr), PLUMB_UNSUPPORTED);
  EXPECT_EQ(plumb_session_choose_signature(session, nullptr, nullptr), PLUMB_INVALID);
}

TEST_F(CTally, CompilesAndResizesTheSignaturesThatItIsGiven) {
  const char* const keys[] = {"divide", "scale"};
  const std::int32_t dims[] = {3, 2};
  const plumb_input_shape shape = {"factors", dims, 2};
  start({.shapes = &shape,
         .shape_count = 1,
         .signatures = keys,
         .signature_count = 2,
         .shape_signatures = &keys[1]});
  EXPECT_EQ(plumb_model_input_count(model), 2);
  EXPECT_EQ(plumb_model_signature(model, 1)->outputs[0]->shape[0], 3);
}

TEST_F(CTally, KeepsSavesAndResetsStateInTheCallersMemory) {
  ASSERT_EQ(load(), PLUMB_OK);
  const auto arena = *platform::AlignedBytes::allocate(plumb_model_arena_bytes(model));
  const auto state = *platform::AlignedBytes::allocate(plumb_model_state_bytes(model));
  ASSERT_EQ(plumb_session_create_with_state(model, arena.data(), arena.size(), state.data(),
                                            state.size(), &session, nullptr),
            PLUMB_OK);
  call("add", {1, 2});
  Pair saved = {};
  ASSERT_EQ(plumb_model_saved_state_bytes(model), sizeof saved);
  EXPECT_EQ(plumb_session_save_state(session, saved.data(), sizeof saved, nullptr), PLUMB_OK);
  plumb_session_reset(session);
  EXPECT_THAT(call("scale", {1, 1}), ElementsAre(10, 20));
  EXPECT_EQ(plumb_session_restore_state(session, saved.data(), 4, nullptr), PLUMB_INVALID);
  EXPECT_EQ(plumb_session_restore_state(session, saved.data(), sizeof saved, nullptr), PLUMB_OK);
  EXPECT_THAT(call("scale", {1, 1}), ElementsAre(11, 22));
}

TEST_F(CTally, EndsALoopAtTheLimitOrWhenInterrupted) {
  start({.max_loop_iterations = 100});
  ASSERT_EQ(plumb_session_choose_signature(session, "divide", nullptr), PLUMB_OK);
  for (const std::size_t k : {0, 1})
    std::memset(plumb_session_input(session, k), 0, sizeof(std::int32_t));
  plumb_session_interrupt(session);
  EXPECT_EQ(plumb_session_run(session, nullptr), PLUMB_SYSTEM);
  EXPECT_EQ(plumb_session_run(session, &error), PLUMB_UNSUPPORTED);
  EXPECT_THAT(error.message, HasSubstr("limit of 100"));
}

int ask_for_scratch(plumb_custom_call* call) {
  call->scratch_bytes = call->inputs[0].bytes;
  return 0;
}

// It adds the float at `user_data`, and refuses negative inputs.
int add_offset(plumb_custom_call* call) {
  std::memcpy(call->scratch, call->inputs[0].data, call->scratch_bytes);
  const auto* const x = static_cast<const float*>(call->scratch);
  for (std::int32_t i = 0; i < call->outputs[0].shape[0]; ++i) {
    static_cast<float*>(call->outputs[0].data)[i] = x[i] + *static_cast<float*>(call->user_data);
  }
  call->message = "it is negative";
  return x[0] < 0 ? 1 : 0;
}

TEST_F(CTally, CallsACustomOperator) {
  float offset = 100;
  const plumb_custom_operator custom = {"Erf", add_offset, ask_for_scratch, 0, &offset};
  start({.custom_operators = &custom, .custom_operator_count = 1});
  EXPECT_THAT(call("erf", {1, 2}), ElementsAre(101, 102));
  call("erf", {-1, 2});
  EXPECT_STREQ(error.message, "the custom operator Erf failed: it is negative");
}

TEST_F(CTally, TakesNullEverywhere) {
  plumb_session_reset(nullptr);
  plumb_session_interrupt(nullptr);
  EXPECT_EQ(plumb_session_choose_signature(nullptr, "", nullptr), PLUMB_INVALID);
  EXPECT_EQ(plumb_session_save_state(nullptr, nullptr, 0, nullptr), PLUMB_INVALID);
  EXPECT_EQ(plumb_session_restore_state(nullptr, nullptr, 0, nullptr), PLUMB_INVALID);
  EXPECT_EQ(plumb_model_signature(nullptr, 0), nullptr);
  EXPECT_EQ(plumb_model_state_bytes(nullptr) + plumb_model_saved_state_bytes(nullptr), 0);
  EXPECT_EQ(load({.custom_operator_count = 1}), PLUMB_INVALID);
  EXPECT_EQ(load({.signature_count = 1}), PLUMB_INVALID);
}

}  // namespace
}  // namespace plumb
